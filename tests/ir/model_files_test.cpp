// Loading from files that are wrong or odd, and saving without harm to what is there.
#include <csignal>
#include <utility>

#include <doctest/doctest.h>
#include <sys/resource.h>

#include "ir/load.h"
#include "ir/mapped_file.h"
#include "ir/onnx/wire.h"
#include "ir/output_file.h"
#include "ir/save.h"
#include "tests/ir/fixtures.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

constexpr std::string_view header = R"(<ir_version: 9, opset_import: ["" : 18]>)";
constexpr std::string_view lfs_pointer =
    "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";

std::string text_with(std::string_view nodes, std::string_view declarations = "") {
  return text_of(header, " g (float[2] x) => (float[2] y) <", declarations, "> {", nodes, "}");
}

std::string loading(std::string_view content, const std::string& name = "m.onnx") {
  const Scratch scratch;
  return outcome([&] { load_model(scratch.write(name, content)); });
}

std::string loading_text(std::string_view nodes, std::string_view declarations = "") {
  return loading(text_with(nodes, declarations), "m.onnxtxt");
}

std::string text_with_data_at(std::string_view location, std::string_view more = "") {
  return text_with("y = Abs(x)", text_of(R"(uint8[4] w = ["location" : ")", location, "\"", more, "]"));
}

Tensor weight(int64_t size) { return sample(ElementType::float32, {size}); }

Model model_with_weight(int64_t size) {
  Model model = parse_model(text_with("y = Abs(x)"));
  model.graph->add_initializer("small", weight(3));
  model.graph->add_initializer("w", weight(size));
  return model;
}

const Tensor& last_weight(const Model& model) { return *model.graph->initializers().back()->initializer(); }

bool has_weight(const std::string& path, int64_t size) {
  return identical(last_weight(load_model(path)), weight(size));
}

// Writes beyond `bytes` fail, as on a full disk.
std::string with_file_size_limit(rlim_t bytes, FunctionRef<void()> action) {
  rlimit former{};
  getrlimit(RLIMIT_FSIZE, &former);
  const rlimit limit{bytes, former.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &limit);
  std::string result = outcome(action);
  setrlimit(RLIMIT_FSIZE, &former);
  std::signal(SIGXFSZ, handler);
  return result;
}

TEST_CASE("a file that is no model is called what it is") {
  const Scratch scratch;
  CHECK(outcome([&] { load_model(scratch.path("absent.onnx")); }) == error("absent.onnx: No such file"));
  CHECK(outcome([&] { load_model(scratch.path("")); }) == error("is a folder"));
  CHECK(loading("") == error("m.onnx is empty"));
  CHECK(loading(lfs_pointer) == error("m.onnx is a Git LFS pointer, not a model. Run `git lfs pull`"));
  CHECK(loading(lfs_pointer, "m.onnxtxt") == error("Git LFS pointer"));
  CHECK(loading("\n<!DOCTYPE HTML>\n<html>") == error("HTML page"));
  CHECK(loading("<html lang=en>", "m.onnxtxt") == error("HTML page"));
  CHECK(loading("PK\3\4....archive/data.pkl") == error("PyTorch checkpoint"));
  CHECK(loading("PK\3\4....model.onnx") == error("zip archive"));
  CHECK(loading("\x80\x02}.") == error("pickle"));
  CHECK(loading("\x1c\0\0\0TFL3"s) == error("TensorFlow Lite"));
  CHECK(loading("\x10\0\0\0\0\0\0\0{\"w\":"s) == error("safetensors"));
  CHECK(loading(text_with("y = Abs(x)")) == error("is ONNX text"));
  CHECK(loading(serialize_model(model_with_weight(1)), "m.onnxtxt") == error("not text"));
  CHECK(loading("some notes") == error("is text, not an ONNX model. It begins: some notes"));
  CHECK(loading("\1\2\3") == error("is not an ONNX model"));
}

TEST_CASE("a model that is cut anywhere is refused") {
  Model model = parse_model(R"(<ir_version: 9, opset_import: ["" : 18, "f" : 1], metadata_props: ["a" : "b"]>
    g (float[2] x) => (float[2] y) { y = f.F(x) }
    <domain: "f", opset_import: ["" : 18]> F (a) => (b) { b = Abs(a) })");
  model.graph->add_initializer("w", weight(300));
  const std::string whole = serialize_model(model);
  const Scratch scratch;
  for (size_t size = 1; size < whole.size(); ++size) {
    INFO(size);
    CHECK(outcome([&] { load_model(scratch.write("m.onnx", whole.substr(0, size))); }) == error("truncated"));
  }
}

TEST_CASE("a graph that is not well formed is refused with its fault") {
  CHECK(loading_text("a = Add(x, y) y = Abs(a)") == error("has a cycle"));
  CHECK(loading_text("y = If(x) <then_branch = a () => (y) {}, else_branch = b () => (x) {}>") ==
        error("cycle"));
  CHECK(loading_text("y = Add(x, ghost)") == error(R"((Add) reads "ghost", which nothing defines)"));
  CHECK(loading_text("y = Sin(x) y = Cos(x)") == error(R"(two nodes have an output named "y")"));
  CHECK(loading_text("y = Abs(x)", "float y = {1}") == error(R"(two values are named "y")"));
  CHECK(loading_text("z = Abs(x)") == error(R"(nothing produces the output "y")"));
  CHECK(loading_text("y = Abs(x, x)") == error("it has 2 inputs"));
  CHECK(loading_text("y = Cast(x)") == error(R"("to" is missing)"));
  CHECK(loading_text("y = other.Abs(x)") == error(R"(no opset is imported for the domain "other")"));
  CHECK(loading_text("y = Abs(x)", "float[3] w = {1}") == error(R"(tensor "w": its data has 4 bytes)"));
  CHECK(loading_text("y = Abs(x)", "float[4611686018427387904,64] w = {1}") == error("overflow"));
}

TEST_CASE("unsorted nodes are sorted, captures included") {
  const Model model =
      parse_model(text_with("y = If(x) <then_branch = p () => (r) { r = Abs(b) }, else_branch = q () => (x) "
                            "{}> b = Cos(a) a = Sin(x)"));
  Strings order;
  for (const Node& node : model.graph->nodes()) order.push_back(node.op_type());
  CHECK(join(order, " ") == "Sin Cos If");
}

TEST_CASE("nesting is limited before it can exhaust the stack") {
  CHECK(loading(text_of(header, " g (", join(Strings(100'000, "seq("), "")), "m.onnxtxt") == error("nested"));
  CHECK(loading_text(text_of("# ", std::string(500, '('), "\n[\"", std::string(500, '{'),
                             "\"] y = Abs(x)")) == "success");
  const std::string deep_type = join(Strings(60, "seq("), "") + "float" + std::string(60, ')');
  CHECK(loading_text("y = Abs(x)", deep_type + " s") == error("types are nested more than 32 deep"));
  WireMessage graph;
  for (int depth = 0; depth < 1000; ++depth) {
    // AttributeProto.g, NodeProto.attribute and GraphProto.node.
    for (const int field : {6, 5, 1}) graph.add_message(field, std::exchange(graph, {}));
  }
  WireMessage model;
  model.add_message(7, graph);
  CHECK(loading(model.to_string()) == error("nested more than 33 deep"));
}

TEST_CASE("text is read as editors save it") {
  const std::string plain = print_model(parse_model(text_with("y = Abs(x)")));
  std::string windows = "\xef\xbb\xbf# A comment.\r\n";
  for (const char letter : plain) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  CHECK(print_model(parse_model(windows)) == plain);
  CHECK(loading("\xff\xfe\x00\xdc<\0"s, "m.onnxtxt") == error("not valid UTF-16"));
  CHECK(loading_text("\n\ny = Abs(x") == error("(line: 3 column: 10): Expected character ) not found."));
  CHECK(loading_text("y = Elu<alpha = 1e99>(x)") == error("too large or too small"));
}

TEST_CASE("external data is found, or the cause is named") {
  const Scratch scratch;
  const auto load = [&](const std::string& text) {
    std::string elements;
    const std::string result =
        outcome([&] { elements = describe(last_weight(load_model(scratch.write("in/m.onnxtxt", text)))); });
    return elements.empty() ? result : elements;
  };
  scratch.write("in/sub/w.bin", "\1\2\3\4\5");
  scratch.write("in/pointer.bin", lfs_pointer);
  const std::string outside = scratch.write("outside.bin", "\1\2\3\4");
  fs::create_symlink(outside, scratch.path("in/link.bin"));
  CHECK(load(text_with_data_at("sub/w.bin", R"(, "offset" : "1")")) == "uint8[4] {2,3,4,5}");
  CHECK(load(text_with_data_at("sub/w.bin", R"(, "offset" : "2")")) == error("is too short"));
  CHECK(load(text_with_data_at("sub/w.bin", R"(, "offset" : "-1")")) == error("not a number of bytes"));
  CHECK(load(text_with_data_at("sub/w.bin", R"(, "length" : "5")")) == error("has 5 bytes"));
  CHECK(load(text_with_data_at("w.bin")) == error(R"(its data file "w.bin" is missing)"));
  CHECK(load(text_with_data_at("pointer.bin")) == error("pointer.bin is a Git LFS pointer"));
  for (const std::string& location : {"../outside.bin"s, outside, "link.bin"s})
    CHECK(load(text_with_data_at(location)) == error("outside the model's folder"));
}

TEST_CASE("a model is read from the Hugging Face cache, and saved there without touching a blob") {
  const Scratch scratch;
  save_model(model_with_weight(1000), scratch.path("m.onnx"), {.external_data = true});
  fs::create_directories(scratch.path("snapshots/1"));
  for (const auto& [name, blob] : {std::pair("m.onnx", "blobs/a"s), {"m.onnx.data", "blobs/b"s}}) {
    scratch.write(blob, scratch.read(name));
    fs::create_symlink("../../" + blob, scratch.path("snapshots/1/") + name);
  }
  const std::string path = scratch.path("snapshots/1/m.onnx");
  Model model = load_model(path);
  CHECK(identical(last_weight(model), weight(1000)));
  model.graph->add_initializer("new", weight(2000));
  save_model(model, path);
  CHECK(has_weight(path, 2000));
  CHECK(scratch.read("blobs/a") == scratch.read("m.onnx"));
  CHECK(scratch.read("blobs/b") == scratch.read("m.onnx.data"));
}

TEST_CASE("weights stay in the file, which may be saved onto") {
  for (const bool external : {false, true}) {
    const Scratch scratch;
    const std::string path = scratch.path("m.onnx");
    const SavedModel saved = save_model(model_with_weight(100'000), path, {.external_data = external});
    CHECK(saved.bytes == fs::file_size(path) + (external ? fs::file_size(saved.data_path) : 0));
    const std::string first = scratch.read("m.onnx");
    const Model model = load_model(path);
    CHECK(model.files.back()->holds(last_weight(model).bytes()));
    // The second time, the path no longer leads to the mapped file.
    for (int i = 0; i < 2; ++i) {
      save_model(model, path);
      CHECK(has_weight(path, 100'000));
      CHECK(scratch.read("m.onnx") == first);
    }
    CHECK(scratch.listing() == (external ? "m.onnx m.onnx.data" : "m.onnx"));
  }
}

TEST_CASE("a file that the input needs is not overwritten") {
  const Scratch scratch;
  save_model(model_with_weight(1000), scratch.path("a.onnx"), {.external_data = true});
  fs::rename(scratch.path("a.onnx"), scratch.path("b.onnx"));
  const Model model = load_model(scratch.path("b.onnx"));
  for (const char* name : {"a.onnx", "a.onnx.data"})
    CHECK(outcome([&] { save_model(model, scratch.path(name)); }) == error("the input needs it"));
  CHECK(scratch.listing() == "a.onnx.data b.onnx");
}

TEST_CASE("a write that fails leaves the older output whole, and nothing else") {
  for (const bool external : {false, true}) {
    const Scratch scratch;
    const std::string path = scratch.path("m.onnx");
    const auto save = [&] { save_model(model_with_weight(100'000), path, {.external_data = external}); };
    CHECK(with_file_size_limit(10'000, save) == error("cannot write"));
    CHECK(scratch.listing() == "");
    save_model(model_with_weight(1000), path, {.external_data = external});
    const std::string before = scratch.listing();
    for (const rlim_t limit : {10, 10'000}) {
      CHECK(with_file_size_limit(limit, save) == error("cannot write"));
      CHECK(has_weight(path, 1000));
      CHECK(scratch.listing() == before);
    }
  }
}

TEST_CASE("pieces of any length, written or copied, arrive in order") {
  const Scratch scratch;
  std::string source;
  for (int i = 0; source.size() < 3'000'000; ++i) source += to_text(i);
  const MappedFile mapped(scratch.write("source", source));
  std::string expected;
  write_file(scratch.path("out"), [&](OutputFile& file) {
    for (const size_t length : {1 << 20, 0, 1, (1 << 19) - 2, 70'000, 2'500'000}) {
      file.write(mapped.bytes().subspan(3, length));
      file.copy(mapped, mapped.bytes().subspan(11, length));
      expected += source.substr(3, length) + source.substr(11, length);
      CHECK(file.size() == expected.size());
    }
  });
  CHECK((scratch.read("out") == expected));
}

TEST_CASE("an output file appears only when complete, with the permissions of the one that it replaces") {
  const Scratch scratch;
  const std::string path = scratch.write("out", "old");
  constexpr fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, private_file);
  CHECK(outcome([&] { write_file(path, [](OutputFile&) { fail("abandoned"); }); }) == error("abandoned"));
  CHECK(scratch.listing() == "out");
  write_file(path, [&](OutputFile& file) {
    file.write("new");
    CHECK(scratch.read("out") == "old");
  });
  CHECK(scratch.read("out") == "new");
  CHECK(fs::status(path).permissions() == private_file);
  CHECK(outcome([&] { write_file(scratch.path("no/out"), ""); }) == error("its folder does not exist"));
  CHECK(outcome([&] { write_file(scratch.path(""), ""); }) == error("it is a folder"));
}

}  // namespace
}  // namespace onnxhone::testing
