// The input is a TensorProto. It becomes the initializer of a model that has data files within reach, and one
// out of reach.
#include "ir/load.h"
#include "ir/mapped_file.h"
#include "ir/save.h"
#include "tests/fuzz/target.h"

namespace onnxhone::fuzz {
namespace {

constexpr std::string_view forbidden = "not the model's";

struct DataFolder : Folder {
  DataFolder() {
    write("in/w.bin", std::string(4096, '\x01'));
    write("in/sub/empty.bin", "");
    std::filesystem::create_symlink("w.bin", path() / "in/near.bin");
    std::filesystem::create_symlink(write("w.bin", forbidden), path() / "in/far.bin");
    std::filesystem::create_directory_symlink("..", path() / "in/up");
  }
};

// A length-delimited field of a protobuf message.
std::string field(int number, std::string_view payload) {
  std::string bytes{static_cast<char>(number << 3 | 2)};
  size_t size = payload.size();
  for (; size >= 128; size >>= 7) bytes += static_cast<char>(size | 128);
  return bytes + static_cast<char>(size) + std::string(payload);
}

}  // namespace

void try_input(std::string_view input) {
  constexpr int graph = 7, initializer = 5;
  static const DataFolder folder;
  // A field that comes twice is merged.
  static const std::string host = serialize_model(
      parse_model(R"(<ir_version: 9, opset_import: ["" : 18]> g (float x) => (float y) { y = Abs(x) })"));
  const Model model =
      load_model(folder.write("in/model.onnx", host + field(graph, field(initializer, input))));
  for (const auto& file : model.files)
    expect(file->text() != forbidden, "it read outside the model's folder");
  // This reads every element.
  serialize_model(model);
}

}  // namespace onnxhone::fuzz
