#include "ir/tensor_files.h"

#include <charconv>
#include <filesystem>

#include "ir/folders.h"
#include "ir/mapped_file.h"
#include "ir/numpy/npy.h"
#include "ir/numpy/npz.h"
#include "ir/onnx/datum_protos.h"
#include "ir/transaction.h"
#include "ir/wrong_files.h"
#include "ir/wrong_tensor_files.h"

namespace onnxhone {
namespace {

namespace fs = std::filesystem;

const Type& declared_type(const Value& value) {
  const bool is_declared = value.stored.type && value.stored.type->kind != Type::Kind::unknown;
  return is_declared ? *value.stored.type : value.type();
}

Type type_named(const Values& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, &Value::name);
  return found == values.end() ? Type{} : declared_type(**found);
}

std::string_view name_of(TestData side) { return side == TestData::input ? "input" : "output"; }

std::string test_data_path(const std::string& folder, TestData side, size_t index) {
  return fs::path(folder) / text_of(name_of(side), "_", index, ".pb");
}

}  // namespace

Datum read_datum(const std::string& path, const Type& expected) {
  const auto file = std::make_shared<const MappedFile>(path);
  const std::string_view content = file->text();
  // An empty optional or sequence may have no field set.
  if (!content.empty() || !expected.content) refuse_failed_download(*file, "an array");
  const auto name = [&] { return printable(path); };
  if (content.starts_with(npy_magic))
    return in_context(name, [&] { return decode_npy(content, element_type_within(expected)); });
  try {
    return in_context(name, [&] { return decode_datum(file, expected); });
  } catch (const Error&) {
    refuse_other_tensor_formats(*file);
    require(!content.starts_with("PK\3\4"), name(),
            " is an archive, not a single array. Give it with --inputs.");
    throw;
  }
}

std::string read_datum_name(const std::string& path) { return decode_datum_name(MappedFile(path).text()); }

void write_npy(OutputFile& file, const Tensor& tensor) {
  const auto [header, data] = encode_npy(tensor);
  file.write(header);
  file.write(data.bytes());
}

void write_pb(OutputFile& file, const NamedDatum& named, const Type& type) {
  encode_datum(named, type).for_each_piece([&](std::span<const std::byte> piece) { file.write(piece); });
}

std::vector<NamedDatum> read_npz(const std::string& path, const Values& expected) {
  const NpzFile file(path);
  std::vector<NamedDatum> data;
  for (const std::string& name : file.names())
    data.push_back({name, file.read(data.size(), type_named(expected, name))});
  return data;
}

void write_npz(const std::string& path, std::span<const NamedDatum> data) {
  write_file(path, [&](OutputFile& file) { encode_npz(data, file); });
}

std::vector<NamedDatum> read_test_data(const std::string& folder, TestData side, const Values& values) {
  std::error_code unreadable;
  require(fs::is_directory(folder, unreadable), "the folder ", printable(folder), " does not exist.");
  const std::string surplus = test_data_path(folder, side, values.size());
  require(!is_present(surplus), printable(surplus), " is one too many: the model has ", values.size(), " ",
          name_of(side), values.size() == 1 ? "." : "s.");
  std::vector<NamedDatum> data;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string path = test_data_path(folder, side, i);
    if (is_present(path)) data.push_back({values[i]->name, read_datum(path, declared_type(*values[i]))});
  }
  return data;
}

std::map<size_t, std::string> list_test_data(const std::string& folder, TestData side) {
  std::map<size_t, std::string> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path& path = entry.path();
    const std::string file = path.filename();
    const std::string_view digits = std::string_view(file).substr(file.find('_') + 1);
    size_t position = 0;
    std::from_chars(digits.begin(), digits.end(), position);
    if (path == test_data_path(folder, side, position)) paths[position] = path;
  }
  require(!error, "cannot read the folder ", printable(folder), ": ", error.message(), ".");
  return paths;
}

void write_test_data(Transaction& transaction, const std::string& folder, const Graph& graph,
                     std::span<const NamedDatum> inputs, std::span<const NamedDatum> outputs) {
  const auto write_side = [&](TestData side, std::span<const NamedDatum> data, const Values& values) {
    for (size_t i = 0; i < data.size(); ++i) {
      transaction.write(test_data_path(folder, side, i),
                        [&](OutputFile& file) { write_pb(file, data[i], type_named(values, data[i].name)); });
    }
  };
  transaction.make_folder(folder);
  transaction.lock(test_data_path(folder, TestData::input, 0));
  // In this order no output ever stands beside another run's input, and no input is missing, as the run may
  // have read it from here.
  for (const auto& [position, path] : list_test_data(folder, TestData::output)) transaction.remove(path);
  for (const auto& [position, path] : list_test_data(folder, TestData::input)) {
    if (position >= inputs.size()) transaction.remove(path);
  }
  write_side(TestData::input, inputs, graph.required_inputs());
  write_side(TestData::output, outputs, graph.outputs());
}

}  // namespace onnxhone
