// What the operators compute that place elements by indices, conditions or their values.
#include <doctest/doctest.h>

#include "interpreter/interpreter.h"
#include "ir/convert.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

const std::string matrix = "float[2,3] x = {1, 2, 3, 4, 5, 6}, ";
const std::string words = R"(string[2,2] x = {"a", "b", "c", "d"}, )";

// Runs a lone node with `x` in the place of each input of that name.
Tensor run_on(const Model& model, const Tensor& x, int threads) {
  const Node& node = model.graph->nodes().back();
  std::vector<Datum> operands;
  for (const Value* input : node.inputs()) operands.emplace_back(input->name == "x" ? x : *input->constant());
  return Evaluator(model, {}, threads).evaluate(node, std::move(operands))[0].tensor();
}

// Each element depends on its label alone. Numbers lie at an odd address, as they may in a file.
Tensor labelled(ElementType type, const Tensor& labels) {
  if (type == ElementType::string) {
    Strings texts;
    for (const int64_t label : labels.values<int64_t>()) texts.push_back(to_text(label));
    return Tensor::of(labels.shape(), texts);
  }
  const int size = byte_size(type);
  Tensor memory(ElementType::uint8, {labels.size() * size + 1});
  std::byte* const first = memory.writable_bytes().data() + 1;
  for (std::byte* next = first; const int64_t label : labels.values<int64_t>()) {
    for (int i = 0; i < size; ++i) *next++ = static_cast<std::byte>(label % 251 + i);
  }
  return {type, labels.shape(), first, memory.owner()};
}

TEST_CASE("Elements of every size move alike, at any alignment and on several threads") {
  using enum ElementType;
  const Tensor positions = Tensor::of({5, 4099, 3}, count_up(5 * 4099 * 3));
  for (const char* node : {"y = Gather(x, i)", "y = Gather<axis = 2>(x, i)", "y = Transpose(x)",
                           "y = Concat<axis = 2>(x, x)", R"(y = Pad<mode = "reflect">(x, p))"}) {
    const Model model =
        snippet(21, node, "float[] x, int64[3] i = {2, 0, 2}, int64[6] p = {1, 0, 3, 0, -1, 1}");
    const Tensor moved = run_on(model, positions, 1);
    for (const ElementType type : {int4, float16, float32, complex64, complex128, string}) {
      CAPTURE(text_of(node, " on ", type));
      CHECK(identical(run_on(model, labelled(type, positions), 2), labelled(type, moved)));
    }
  }
}

TEST_CASE("Complex numbers are told apart by both their parts") {
  const Tensor parts = Tensor::list<float>({0, 2, 0, 0, 0, 2, 1, 0});
  const Tensor x(ElementType::complex64, {4}, parts.bytes().data(), parts.owner());
  CHECK(to_ints(run_on(snippet(13, "y = NonZero(x)", "float[] x"), x, 1)) == Ints{0, 2, 3});
  CHECK(run_on(snippet(13, "y = Unique(x)", "float[] x"), x, 1).size() == 3);
}

TEST_CASE("Gather replaces an axis by the shape of the indices") {
  CHECK(evaluate(1, "y = Gather(x, i)", matrix + "int32 i = {1}") == "float32[3] {4,5,6}");
  CHECK(evaluate(13, "y = Gather<axis = -1>(x, i)", matrix + "int64[2,1] i = {-1, 0}") ==
        "float32[2,2,1] {3,1,6,4}");
  CHECK(evaluate(13, "y = Gather(x, i)", words + "int64[3] i = {1, 1, 0}") == "string[3,2] {c,d,c,d,a,b}");
  CHECK(evaluate(13, "y = Gather(x, i)", matrix + "int64[0] i = {}") == "float32[0,3] {}");
  CHECK(evaluate(13, "y = Gather(x, i)", matrix + "int64 i = {2}") == error("index 2 is out of range"));
  CHECK(evaluate(13, "y = Gather(x, i)", matrix + "int64 i = {-3}") == error("index -3 is out of range"));
  CHECK(evaluate(13, "y = Gather(x, i)", "float[0] x = {}, int64 i = {0}") == error("out of range"));
}

TEST_CASE("GatherElements replaces one coordinate") {
  CHECK(evaluate(11, "y = GatherElements(x, i)", matrix + "int32[2,2] i = {1, 0, 0, -1}") ==
        "float32[2,2] {4,2,1,5}");
  CHECK(evaluate(13, "y = GatherElements<axis = 1>(x, i)", words + "int64[2,3] i = {1, 1, 0, 0, 1, 0}") ==
        "string[2,3] {b,b,a,c,d,c}");
  CHECK(evaluate(13, "y = GatherElements(x, i)", matrix + "int64[1,1] i = {2}") == error("out of range"));
  CHECK(evaluate(13, "y = GatherElements(x, i)", matrix + "int64[1,4] i = {0, 0, 0, 0}") ==
        error("reach outside"));
  CHECK(evaluate(13, "y = GatherElements(x, i)", matrix + "int64[1] i = {0}") == error("must have rank 2"));
}

TEST_CASE("GatherND reads elements or slices") {
  CHECK(evaluate(11, "y = GatherND(x, i)", matrix + "int64[2,2] i = {1, -1, 0, 1}") == "float32[2] {6,2}");
  CHECK(evaluate(13, "y = GatherND(x, i)", words + "int64[1] i = {1}") == "string[2] {c,d}");
  CHECK(evaluate(12, "y = GatherND<batch_dims = 1>(x, i)", matrix + "int64[2,2,1] i = {2, 0, 1, 1}") ==
        "float32[2,2] {3,1,5,5}");
  CHECK(evaluate(13, "y = GatherND(x, i)", matrix + "int64[2] i = {0, 3}") == error("out of range"));
  CHECK(evaluate(13, "y = GatherND(x, i)", matrix + "int64[3] i = {0, 0, 0}") == error("3 coordinates"));
  CHECK(evaluate(13, "y = GatherND<batch_dims = 1>(x, i)", matrix + "int64[1,1] i = {0}") ==
        error("their batch"));
}

TEST_CASE("ReverseSequence reverses the start of each sequence") {
  CHECK(evaluate(10, "y = ReverseSequence(x, n)", matrix + "int64[3] n = {2, 0, 1}") ==
        "float32[2,3] {4,2,3,1,5,6}");
  CHECK(evaluate(10, "y = ReverseSequence<batch_axis = 0, time_axis = 1>(x, n)",
                 matrix + "int64[2] n = {2, 3}") == "float32[2,3] {2,1,3,6,5,4}");
  CHECK(evaluate(10, "y = ReverseSequence(x, n)", matrix + "int64[3] n = {3, 0, 1}") ==
        error("out of range"));
  CHECK(evaluate(10, "y = ReverseSequence(x, n)", matrix + "int64[1] n = {1}") == error("a batch of 3"));
}

TEST_CASE("ScatterElements writes to a copy of the data") {
  const std::string operands = matrix + "int64[1,2] i = {1, -2}, float[1,2] u = {8, 9}";
  CHECK(evaluate(9, "y = Scatter(x, i, u)", operands) == "float32[2,3] {1,9,3,8,5,6}");
  CHECK(evaluate(13, "s = ScatterElements<axis = 1>(x, i, u) y = Concat<axis = 0>(s, x)", operands) ==
        "float32[4,3] {1,9,3,4,5,6,1,2,3,4,5,6}");
  CHECK(evaluate(13, "t = Transpose(x) y = ScatterElements(t, i, u)", operands) ==
        "float32[3,2] {1,4,8,9,3,6}");
  CHECK(evaluate(13, "y = ScatterElements(x, i, u)",
                 words + R"(int64[1,1] i = {1}, string[1,1] u = {"z"})") == "string[2,2] {a,b,z,d}");
  CHECK(evaluate(13, "y = ScatterElements(x, i, x)", operands) == error("must have the shape [1,2]"));
  CHECK(evaluate(13, "y = ScatterElements(x, i, u)", matrix + "int64[1,1] i = {2}, float[1,1] u = {8}") ==
        error("out of range"));
}

TEST_CASE("A reduction combines all the updates of an element") {
  const auto scatter = [](const std::string& reduction, const std::string& data) {
    return evaluate(18, "y = ScatterElements<reduction = " + quote(reduction) + ">(x, i, u)",
                    data + ", int64[2] i = {0, 0}");
  };
  const std::string bytes = "int8[2] x = {100, 1}, int8[2] u = {-3, 40}";
  CHECK(scatter("add", bytes) == "int8[2] {-119,1}");
  CHECK(scatter("mul", bytes) == "int8[2] {32,1}");
  CHECK(scatter("max", bytes) == "int8[2] {100,1}");
  CHECK(scatter("min", bytes) == "int8[2] {-3,1}");
  CHECK(scatter("add", "bool[2] x = {0, 0}, bool[2] u = {1, 1}") == "bool[2] {1,0}");
  CHECK(scatter("max", "float[2] x = {1, 2}, float[2] u = {nan, 3}") == "float32[2] {nan,2}");
  CHECK(scatter("mean", bytes) == error("the reduction"));
}

TEST_CASE("ScatterND writes elements or slices") {
  CHECK(evaluate(11, "y = ScatterND(x, i, u)", matrix + "int64[2] i = {-1, 0}, float u = {9}") ==
        "float32[2,3] {1,2,3,9,5,6}");
  CHECK(evaluate(16, R"(y = ScatterND<reduction = "add">(x, i, x))", matrix + "int64[2,1] i = {1, 1}") ==
        "float32[2,3] {1,2,3,9,12,15}");
  CHECK(evaluate(13, "y = ScatterND(x, i, u)", matrix + "int64[0,2] i = {}, float[0] u = {}") ==
        "float32[2,3] {1,2,3,4,5,6}");
  CHECK(evaluate(13, "y = ScatterND(x, i, x)", matrix + "int64[2,1] i = {0, 2}") == error("out of range"));
  CHECK(evaluate(13, "y = ScatterND(x, i, x)", matrix + "int64[1,1] i = {0}") == error("the shape [1,3]"));
}

TEST_CASE("TensorScatter writes each sample's update at its own index") {
  const std::string operands = matrix + "float[2,2] u = {-1, -2, -3, -4}, int64[2] i = {1, 5}";
  CHECK(evaluate(24, "y = TensorScatter<axis = 1>(x, u)", operands) == "float32[2,3] {-1,-2,3,-3,-4,6}");
  CHECK(evaluate(24, R"(y = TensorScatter<axis = 1, mode = "circular">(x, u, i))", operands) ==
        "float32[2,3] {1,-1,-2,-4,5,-3}");
  CHECK(evaluate(24, "y = TensorScatter<axis = 1>(x, u, i)", operands) == error("at 5 is out of range"));
  CHECK(evaluate(24, "y = TensorScatter<axis = 1>(u, x)", operands) == error("does not fit"));
  CHECK(evaluate(24, "y = TensorScatter(x, u)", operands) == error("that of the batch"));
}

TEST_CASE("Col2Im adds where blocks overlap, and drops what falls in the padding") {
  const std::string columns = "float[1,2,3] x = {1, 2, 3, 10, 20, 30}, int64[1] b = {2}, ";
  CHECK(evaluate(18, "y = Col2Im(x, s, b)", columns + "int64[1] s = {4}") == "float32[1,1,4] {1,12,23,30}");
  CHECK(evaluate(18, "y = Col2Im<strides = [2], dilations = [2], pads = [1, 1]>(x, s, b)",
                 columns + "int64[1] s = {5}") == "float32[1,1,5] {0,12,0,23,0}");
  CHECK(evaluate(18, "y = Col2Im(x, s, b)",
                 "int32[1,4,2] x = {1, 2, 3, 4, 5, 6, 7, 8}, int64[2] s = {2, 2}, int64[2] b = {2, 1}") ==
        "int32[1,2,2,2] {1,2,3,4,5,6,7,8}");
  CHECK(evaluate(18, "y = Col2Im(x, s, b)", columns + "int64[1] s = {5}") == error("has 4 blocks"));
  CHECK(evaluate(18, "y = Col2Im(x, s, b)", columns + "int64[1] s = {1}") == error("does not fit"));
  CHECK(evaluate(18, "y = Col2Im<strides = [0]>(x, s, b)", columns + "int64[1] s = {4}") ==
        error("1 or more"));
}

TEST_CASE("Trilu keeps one side of a diagonal") {
  const auto trilu = [](int upper, int64_t k) {
    return evaluate(14, text_of("y = Trilu<upper = ", upper, ">(x, k)"),
                    text_of(matrix, "int64 k = {", k, "}"));
  };
  CHECK(trilu(1, 1) == "float32[2,3] {0,2,3,0,0,6}");
  CHECK(trilu(0, 0) == "float32[2,3] {1,0,0,4,5,0}");
  CHECK(trilu(0, -1) == "float32[2,3] {0,0,0,4,0,0}");
  CHECK(trilu(0, INT64_MAX) == "float32[2,3] {1,2,3,4,5,6}");
  CHECK(trilu(1, INT64_MAX) == "float32[2,3] {0,0,0,0,0,0}");
  CHECK(evaluate(14, "y = Trilu(x)", R"(string[2,2,1] x = {"a", "b", "c", "d"})") == "string[2,2,1] {a,,c,}");
  CHECK(evaluate(14, "y = Trilu(x)", "float[1] x = {1}") == error("rank 2 or more"));
}

TEST_CASE("NonZero lists coordinates") {
  CHECK(evaluate(9, "y = NonZero(x)", "float[2,2] x = {-0.0, nan, 0.5, 0}") == "int64[2,2] {0,1,1,0}");
  CHECK(evaluate(13, "y = NonZero(x)", R"(string[2] x = {"", "0"})") == "int64[1,1] {1}");
  CHECK(evaluate(13, "y = NonZero(x)", "bool[2] x = {0, 0}") == "int64[1,0] {}");
  CHECK(evaluate(13, "y = NonZero(x)", "int32 x = {256}") == "int64[0,1] {}");
}

TEST_CASE("Compress takes a condition that may be short") {
  CHECK(evaluate(9, "y = Compress(x, c)", matrix + "bool[4] c = {0, 1, 0, 1}") == "float32[2] {2,4}");
  CHECK(evaluate(11, "y = Compress<axis = -1>(x, c)", words + "bool[1] c = {1}") == "string[2,1] {a,c}");
  CHECK(evaluate(11, "y = Compress<axis = 0>(x, c)", matrix + "bool[2] c = {0, 0}") == "float32[0,3] {}");
  CHECK(evaluate(11, "y = Compress<axis = 0>(x, c)", matrix + "bool[3] c = {0, 0, 1}") ==
        error("position 2"));
}

TEST_CASE("Unique gives the values, their first places, the inverse and the counts") {
  CHECK(evaluate(11, "y, i, v, n = Unique(x)", "float[2,3] x = {nan, 0, -2, -0.0, nan, -1}") ==
        "float32[4] {-2,-1,0,nan}; int64[4] {2,5,1,0}; int64[6] {3,2,0,2,3,1}; int64[4] {1,1,2,2}");
  CHECK(evaluate(11, "y, i, v = Unique<sorted = 0>(x)", R"(string[3] x = {"b", "a", "b"})") ==
        "string[2] {b,a}; int64[2] {0,1}; int64[3] {0,1,0}");
  CHECK(evaluate(11, "y, i = Unique<axis = -1>(x)", "int8[2,3] x = {1, 1, 1, 5, -5, 5}") ==
        "int8[2,2] {1,1,-5,5}; int64[2] {1,0}");
  CHECK(evaluate(11, "y = Unique(x)", "uint64[2] x = {18446744073709551615, 1}") ==
        "uint64[2] {1,18446744073709551615}");
  CHECK(evaluate(11, "y, i = Unique<axis = 0>(x)", "float[3,0] x = {}") == "float32[1,0] {}; int64[1] {0}");
  CHECK(evaluate(11, "y = Unique(x)", "float[0] x = {}") == "float32[0] {}");
}

}  // namespace
}  // namespace onnxhone::testing
