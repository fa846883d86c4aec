#include "ir/tensor_files.h"

#include <doctest/doctest.h>
#include <zip.h>

#include "ir/convert.h"
#include "ir/load.h"
#include "ir/transaction.h"
#include "tests/ir/fixtures.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

using namespace std::string_literals;
using enum ElementType;

std::string npy(std::string_view descriptor, std::string_view shape, std::string_view data,
                std::string_view fortran_order = "False", char version = 1) {
  const std::string header =
      text_of("{'descr': ", descriptor, ", 'fortran_order': ", fortran_order, ", 'shape': ", shape, ", }\n");
  std::string file = "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size());
  return text_of(file.append(version == 1 ? 1 : 3, '\0'), header, data);
}

void save_npy(const std::string& path, const Tensor& tensor) {
  write_file(path, [&](OutputFile& file) { write_npy(file, tensor); });
}

std::string reading(std::string_view content, const Type& expected = {}) {
  const Scratch scratch;
  std::string text;
  const std::string result =
      outcome([&] { text = describe(read_datum(scratch.write("f", content), expected)); });
  return text.empty() ? result : text;
}

TEST_CASE(".npy files of every version, byte order and layout are read") {
  for (const char version : {'\1', '\2', '\3'})
    CHECK(reading(npy("'<i2'", "(2,)", "\1\2\xff\xff", "False", version)) == "int16[2] {513,-1}");
  CHECK(reading(npy("'>f4'", "()", "\x3f\xc0\0\0"s)) == "float32[] {1.5}");
  CHECK(reading(npy("'|u1'", "(2, 3)", "\1\2\3\4\5\6", "True")) == "uint8[2,3] {1,3,5,2,4,6}");
  CHECK(reading(npy("'|b1'", "(2L,)", "\0\7"s)) == "bool[2] {0,1}");
  CHECK(reading(npy("'<f8'", "(0, 3)", "", "True")) == "float64[0,3] {}");
  CHECK(reading(npy("'>U2'", "(1,)", "\0\0\0\xe9\0\0\0\0"s)) == "string[1] {é}");
  CHECK(reading(npy("'|S2'", "(2,)", "abc\0"s)) == "string[2] {ab,c}");
  CHECK(reading(npy("'<V2'", "()", "\xc0\x3f"), Type::tensor(bfloat16)) == "bfloat16[] {1.5}");
  // A value that the expected type cannot hold keeps the file's type.
  CHECK(reading(npy("'|i1'", "()", "\x09"), Type::tensor(int4)) == "int8[] {9}");
}

TEST_CASE("a bad tensor file is refused with its fault") {
  CHECK(reading("") == error("is empty"));
  CHECK(reading("version https://git-lfs.github.com/spec/v1\n") == error("Git LFS pointer"));
  CHECK(reading("1, 2, 3") == error("neither a .npy file nor a TensorProto"));
  CHECK(reading("PK\3\4") == error("is an archive"));
  CHECK(reading(npy("'|O'", "()", "")) == error("pickled"));
  CHECK(reading(npy("[('a', '<f4')]", "()", "1234")) == error("structured"));
  CHECK(reading(npy("'<M8[s]'", "()", "12345678")) == error("no counterpart"));
  CHECK(reading(npy("'<f4'", "(-1,)", "")) == error("header is corrupt"));
  CHECK(reading(npy("'<f4'", "(4294967296, 4294967296)", "")) == error("overflow"));
  CHECK(reading(npy("'<U1'", "()", "\0\xd8\0\0"s)) == error("not valid Unicode"));
  const std::string whole = npy("'<f4'", "(2,)", "12345678");
  for (size_t size = 1; size < whole.size(); ++size)
    CHECK(reading(whole.substr(0, size)) == error("truncated"));
}

TEST_CASE("a .npy file is written as NumPy writes it") {
  const Scratch scratch;
  save_npy(scratch.path("a"), Tensor::list<int16_t>({513}));
  std::string header = "\x93NUMPY\1\0\x76\0{'descr': '<i2', 'fortran_order': False, 'shape': (1,), }"s;
  header.resize(127, ' ');
  CHECK(scratch.read("a") == header + "\n\1\2");
}

TEST_CASE("every element type survives every kind of file") {
  const Scratch scratch;
  const std::string path = scratch.path("f");
  for (int code = 1; code < element_type_count; ++code) {
    for (const Shape& shape : {Shape{}, Shape{0, 2}, Shape{3, 5}}) {
      const Tensor tensor = sample(element_type_from_code(code), shape);
      INFO(to_text(tensor));
      save_npy(path, tensor);
      CHECK(identical(read_datum(path, type_of(tensor)).tensor(), tensor));
      write_file(path, [&](OutputFile& file) { write_pb(file, {"x", tensor}); });
      CHECK(identical(read_datum(path).tensor(), tensor));
      Graph graph(nullptr);
      write_npz(path, std::vector<NamedDatum>{{"x", tensor}});
      CHECK(identical(read_npz(path, {&graph.add_input("x", type_of(tensor))}).at(0).datum.tensor(), tensor));
    }
  }
  const Tensor bytes = Tensor::list<std::string>({"\xff", "a\0b"s});
  save_npy(path, bytes);
  CHECK(identical(read_datum(path).tensor(), bytes));
}

TEST_CASE("a .npz archive keeps names and order") {
  const Scratch scratch;
  const std::string path = scratch.path("a.npz");
  const Strings names{"z", "../up", "/layer/0:1", "вес", "\xff", "a.npy"};
  std::vector<NamedDatum> data;
  for (const std::string& name : names) data.push_back({name, sample(float32, {2})});
  write_npz(path, data);
  CHECK(std::ranges::equal(read_npz(path), names, {}, &NamedDatum::name));
  const std::string whole = scratch.read("a.npz");
  CHECK(outcome([&] { read_npz(scratch.write("cut", whole.substr(0, whole.size() / 2))); }) ==
        error("truncated"));

  data.push_back({"list", Sequence{}});
  CHECK(outcome([&] { write_npz(path, data); }) == error("Write to a folder instead"));
  CHECK(scratch.read("a.npz") == whole);
  write_npz(path, {});
  CHECK(read_npz(path).empty());
}

TEST_CASE("a compressed .npz archive is read") {
  const Scratch scratch;
  const std::string array = npy("'|u1'", "(100000,)", std::string(100'000, '\7'));
  zip_t* archive = zip_open(scratch.path("a.npz").c_str(), ZIP_CREATE, nullptr);
  zip_file_add(archive, "x.npy", zip_source_buffer(archive, array.data(), array.size(), 0), 0);
  REQUIRE(zip_close(archive) == 0);
  REQUIRE(scratch.read("a.npz").size() < 1000);
  CHECK(to_ints(read_npz(scratch.path("a.npz")).at(0).datum.tensor()) == Ints(100'000, 7));
}

TEST_CASE("a folder of test data holds sequences, optionals and maps") {
  const Model model =
      parse_model(R"(<ir_version: 9, opset_import: ["" : 18]> g (seq(float[]) list, seq(int8[]) empty,
    optional(float[]) some, optional(seq(float[])) none, map(string, float) table) => () {})");
  const Values& inputs = model.graph->inputs();
  const Tensor pair = Tensor::list<float>({1, 2});
  const std::vector<NamedDatum> data{{"list", Sequence{float32, {pair, Tensor::scalar(3.0F)}}},
                                     {"empty", Sequence{int8}},
                                     {"some", pair},
                                     {"none", {}},
                                     {"table", Map{Tensor::list<std::string>({"a", "b"}), pair}}};
  const Scratch scratch;
  const std::string folder = scratch.path("set");
  const auto save = [&](std::span<const NamedDatum> some) {
    Transaction transaction;
    write_test_data(transaction, folder, *model.graph, some);
    transaction.commit();
  };
  save(data);
  const std::vector<NamedDatum> read = read_test_data(folder, TestData::input, inputs);
  REQUIRE(read.size() == data.size());
  for (size_t i = 0; i < data.size(); ++i) {
    CHECK(read[i].name == data[i].name);
    CHECK(describe(read[i].datum) == describe(data[i].datum));
  }
  CHECK(read[1].datum.sequence().element_type == int8);
  CHECK(identical(read[4].datum.map().values, pair));

  CHECK(outcome([&] { read_test_data(folder, TestData::input, {inputs[0]}); }) ==
        error("input_1.pb is one too many"));
  save(std::span(data).first(1));
  CHECK(scratch.listing() == "set/input_0.pb");
  CHECK(read_test_data(folder, TestData::input, inputs).size() == 1);
}

}  // namespace
}  // namespace onnxhone::testing
