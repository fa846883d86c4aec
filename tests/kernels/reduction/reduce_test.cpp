#include <doctest/doctest.h>

#include "interpreter/inference.h"
#include "kernels/reduction/axes.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

constexpr const char* matrix = "float[2,3] x = {1, -2, 3, 4, 5, -6}";
constexpr const char* cube = "float[2,2,2] x = {1, 2, 3, 4, 5, 6, 7, 8}";
constexpr const char* no_columns = "float[2,0] x = {}";

std::string with(std::string_view first, std::string_view second) { return text_of(first, ", ", second); }

TEST_CASE("Each Reduce operator computes its formula") {
  CHECK(evaluate(11, "y = ReduceSum<axes = [1]>(x)", matrix) == "float32[2,1] {2,3}");
  CHECK(evaluate(11, "y = ReduceProd<axes = [1]>(x)", matrix) == "float32[2,1] {-6,-120}");
  CHECK(evaluate(11, "y = ReduceMax<axes = [0]>(x)", matrix) == "float32[1,3] {4,5,3}");
  CHECK(evaluate(11, "y = ReduceMin<axes = [-2]>(x)", matrix) == "float32[1,3] {1,-2,-6}");
  CHECK(evaluate(11, "y = ReduceMean<axes = [0]>(x)", matrix) == "float32[1,3] {2.5,1.5,-1.5}");
  CHECK(evaluate(1, "y = ReduceL1(x)", matrix) == "float32[1,1] {21}");
  CHECK(evaluate(1, "y = ReduceL2<keepdims = 0>(x)", matrix) == "float32[] {9.53939}");
  CHECK(evaluate(1, "y = ReduceSumSquare(x)", matrix) == "float32[1,1] {91}");
  CHECK(evaluate(1, "y = ReduceLogSum(x)", matrix) == "float32[1,1] {1.60944}");
  CHECK(evaluate(1, "y = ReduceLogSumExp<axes = [1]>(x)", matrix) == "float32[2,1] {3.13285,5.31327}");
  CHECK(evaluate_in_float64(1, "y = ReduceMean(x)", cube) == "float64[1,1,1] {4.5}");
}

TEST_CASE("The axes are an attribute or an input, in any order") {
  CHECK(evaluate(11, "y = ReduceSum<axes = [2, 0], keepdims = 0>(x)", cube) == "float32[2] {14,22}");
  CHECK(evaluate(13, "y = ReduceSum(x, a)", with(cube, "int64[2] a = {-1, 1}")) == "float32[2,1,1] {10,26}");
  CHECK(evaluate(18, "y = ReduceMean(x, a)", with(cube, "int64[2] a = {1, -2}")) ==
        "float32[2,1,2] {2,3,6,7}");
  CHECK(evaluate(18, "y = ReduceMax(x, a)", with(cube, "int64[0] a = {}")) == "float32[1,1,1] {8}");
  CHECK(evaluate(11, "y = ReduceSum<axes = [3]>(x)", cube) == error("axis 3 is out of range for rank 3"));
}

TEST_CASE("With no axes to reduce, the other steps of a formula remain") {
  const char* pair = "float[2] x = {-3, 2}";
  CHECK(evaluate(13, "y = ReduceSum<noop_with_empty_axes = 1>(x)", pair) == "float32[2] {-3,2}");
  CHECK(evaluate(18, "y = ReduceSumSquare<noop_with_empty_axes = 1>(x)", pair) == "float32[2] {9,4}");
  CHECK(evaluate(18, "y = ReduceL2<noop_with_empty_axes = 1>(x)", pair) == "float32[2] {3,2}");
  CHECK(evaluate(18, "y = ReduceL1(x)", "float x = {-3}") == "float32[] {3}");
  CHECK(evaluate(18, "y = ReduceLogSumExp(x)", "float x = {-3}") == "float32[] {-3}");
}

TEST_CASE("A reduction leaves an input that has another reader as it was") {
  CHECK(evaluate(18, "s = ReduceSum(x) l = ReduceLogSum(s) y = ReduceSum(s)", matrix) == "float32[1,1] {5}");
}

TEST_CASE("The empty set reduces to the identity") {
  CHECK(evaluate(11, "y = ReduceSum<axes = [1]>(x)", no_columns) == "float32[2,1] {0,0}");
  CHECK(evaluate(11, "y = ReduceProd<axes = [1]>(x)", no_columns) == "float32[2,1] {1,1}");
  CHECK(evaluate(11, "y = ReduceMax(x)", no_columns) == "float32[1,1] {-inf}");
  CHECK(evaluate(11, "y = ReduceMin(x)", no_columns) == "float32[1,1] {inf}");
  CHECK(evaluate(11, "y = ReduceL2(x)", no_columns) == "float32[1,1] {0}");
  CHECK(evaluate(11, "y = ReduceLogSumExp(x)", no_columns) == "float32[1,1] {-inf}");
  CHECK(evaluate(11, "y = ReduceSum<axes = [0]>(x)", no_columns) == "float32[1,0] {}");
  CHECK(evaluate(12, "y = ReduceMax(x)", "int8[0] x = {}") == "int8[1] {-128}");
  CHECK(evaluate(12, "y = ReduceMean(x)", "int32[0] x = {}") == "int32[1] {0}");
  CHECK(evaluate(20, "y = ReduceMin(x)", "bool[0] x = {}") == "bool[1] {1}");
}

TEST_CASE("Reductions carry NaN and infinity, and LogSumExp does not overflow") {
  CHECK(evaluate(13, "y = ReduceMax(x)", "float[3] x = {1, nan, 2}") == "float32[1] {nan}");
  CHECK(evaluate(13, "y = ReduceMin(x)", "float[3] x = {1, nan, 0}") == "float32[1] {nan}");
  CHECK(evaluate(13, "y = ReduceLogSumExp<axes = [1]>(x)",
                 "float[3,2] x = {1000, 1000, inf, 1, -inf, -inf}") == "float32[3,1] {1000.69,inf,-inf}");
}

TEST_CASE("Integers reduce exactly, wrap, and truncate") {
  CHECK(evaluate(13, "y = ReduceSum(x)", "int64[2] x = {9007199254740992, 1}") ==
        "int64[1] {9007199254740993}");
  CHECK(evaluate(13, "y = ReduceProd(x)", "int32[2] x = {65536, 65537}") == "int32[1] {65536}");
  CHECK(evaluate(13, "y = ReduceMean(x)", "int32[2] x = {-3, -4}") == "int32[1] {-3}");
  CHECK(evaluate(13, "y = ReduceL1(x)", "int32[2] x = {-3, 4}") == "int32[1] {7}");
  CHECK(evaluate(13, "y = ReduceL2(x)", "int32[2] x = {60000, 80001}") == "int32[1] {100000}");
  CHECK(evaluate(13, "y = ReduceLogSumExp(x)", "int32[4] x = {0, 0, 0, 1}") == "int32[1] {1}");
  CHECK(evaluate(13, "y = ReduceLogSumExp(x)", "int32[6] x = {0, 0, 0, 0, 0, 1}") == "int32[1] {2}");
  CHECK(evaluate(13, "y = ReduceMin(x)", "uint8[2] x = {200, 7}") == "uint8[1] {7}");
  CHECK(evaluate(20, "y = ReduceMax(x, a)", "bool[2,2] x = {0, 0, 0, 1}, int64[1] a = {1}") ==
        "bool[2,1] {0,1}");
}

TEST_CASE("The shape of a reduction claims only what is known of its axes") {
  CHECK(infer(11, "y = ReduceSum<axes = [1]>(x)", "float[N,C,3] x") == "float32[N,1,3]");
  CHECK(infer(11, "y = ReduceSum<axes = [1], keepdims = 0>(x)", "float[N,C,3] x") == "float32[N,3]");
  CHECK(infer(13, "y = ReduceSum(x, a)", "float[N,1,3] x, int64[1] a") == "float32[?,1,?]");
  CHECK(infer(13, "y = ReduceSum<keepdims = 0>(x, a)", "float[N,1,3] x, int64[1] a") == "float32[?,?]");
  CHECK(infer(13, "y = ReduceSum<keepdims = 0>(x, a)", "float[N,1,3] x, int64[2] a") == "float32[...]");
  CHECK(infer(13, "y = ReduceSum<keepdims = 0>(x, a)", "float[N,1,3] x, int64[0] a") == "float32[]");
  CHECK(infer(13, "y = ReduceSum<keepdims = 0>(x)", "float[] x") == "float32[]");
  CHECK(infer(13, "y = ReduceSum<keepdims = 0, noop_with_empty_axes = 1>(x)", "float[] x") == "float32[...]");
}

TEST_CASE("Sizes reduce as expressions") {
  CHECK(infer(13, "s = Shape(x) y = ReduceProd(s)", "float[N,3,4] x") == "int64[1] {12*N}");
  CHECK(infer(13, "s = Shape(x) y = ReduceSum<keepdims = 0>(s)", "float[N,N,4] x") == "int64[] {2*N + 4}");
  CHECK(infer(13, "s = Shape(x) y = ReduceMax(s)", "float[N,0] x") == "int64[1] {N}");
  CHECK(infer(13, "s = Shape(x) y = ReduceMin(s)", "float[N,0] x") == "int64[1] {0}");
}

TEST_CASE("A rule finds the reduced axes at any opset") {
  const auto axes_of = [](int opset, std::string_view node, std::string_view inputs) {
    Model model = snippet(opset, node, inputs);
    Inference(model).infer_model();
    return reduced_axes(model.graph->nodes().back());
  };
  CHECK(axes_of(11, "y = ReduceMean<axes = [-1, 0]>(x)", "float[N,2,3] x") == Ints{0, 2});
  CHECK(axes_of(18, "y = ReduceMean(x, a)", "float[N,2,3] x, int64[1] a = {-2}") == Ints{1});
  CHECK(axes_of(18, "y = ReduceMean(x)", "float[N,2] x") == Ints{0, 1});
  CHECK(axes_of(18, "y = ReduceMean<noop_with_empty_axes = 1>(x)", "float[N,2] x") == Ints{});
  CHECK(!axes_of(18, "y = ReduceMean(x, a)", "float[N,2] x, int64[1] a"));
}

TEST_CASE("ArgMax and ArgMin pick the first or the last of equals") {
  const char* ties = "int32[2,3] x = {7, 1, 7, 0, 0, 9}";
  CHECK(evaluate(1, "y = ArgMax(x)", ties) == "int64[1,3] {0,0,1}");
  CHECK(evaluate(12, "y = ArgMax<axis = -1, keepdims = 0>(x)", ties) == "int64[2] {0,2}");
  CHECK(evaluate(12, "y = ArgMax<axis = 1, select_last_index = 1>(x)", ties) == "int64[2,1] {2,2}");
  CHECK(evaluate(12, "y = ArgMin<axis = 1, select_last_index = 1>(x)", ties) == "int64[2,1] {1,1}");
  CHECK(evaluate(13, "y = ArgMin(x)", "float[3] x = {1, nan, 0}") == "int64[1] {1}");
  CHECK(evaluate(13, "y = ArgMax(x)", no_columns) == "int64[1,0] {}");
  CHECK(evaluate(13, "y = ArgMax<axis = 1>(x)", no_columns) == error("the axis is empty"));
  CHECK(evaluate(13, "y = ArgMax(x)", "float x = {1}") == error("out of range for rank 0"));
  CHECK(infer(13, "y = ArgMax<axis = 1, keepdims = 0>(x)", "float[N,C] x") == "int64[N]");
}

TEST_CASE("TopK sorts, and keeps equal elements in their order") {
  CHECK(evaluate(1, "y, i = TopK<k = 2>(x)", matrix) == "float32[2,2] {3,1,5,4}; int64[2,2] {2,0,1,0}");
  CHECK(evaluate(10, "y, i = TopK<axis = 0>(x, k)", with(matrix, "int64[1] k = {1}")) ==
        "float32[1,3] {4,5,3}; int64[1,3] {1,1,0}");
  CHECK(evaluate(11, "y, i = TopK<largest = 0>(x, k)", "int8[4] x = {3, -1, 3, -1}, int64[1] k = {3}") ==
        "int8[3] {-1,-1,3}; int64[3] {1,3,0}");
  CHECK(evaluate(11, "y, i = TopK(x, k)", "float[4] x = {-0.0, inf, nan, 0}, int64[1] k = {4}") ==
        "float32[4] {nan,inf,-0,0}; int64[4] {2,1,0,3}");
  CHECK(evaluate(11, "y, i = TopK(x, k)", with(matrix, "int64[1] k = {0}")) ==
        "float32[2,0] {}; int64[2,0] {}");
}

TEST_CASE("TopK checks K, and carries it as a size") {
  CHECK(evaluate(11, "y, i = TopK(x, k)", with(matrix, "int64[1] k = {4}")) ==
        error("the axis has 3 elements"));
  CHECK(evaluate(11, "y, i = TopK(x, k)", with(matrix, "int64[1] k = {-1}")) == error("K is -1"));
  CHECK(evaluate(11, "y, i = TopK(x, k)", with(matrix, "int64[2] k = {1, 1}")) == error("a single number"));
  CHECK(infer(11, "y, i = TopK(x, k)", "float[N,9] x, int64[1] k") == "float32[N,?]; int64[N,?]");
  CHECK(infer(11, "k = Shape(z) y, i = TopK(x, k)", "float[N,9] x, float[K] z") ==
        "float32[N,K]; int64[N,K]");
}

TEST_CASE("CumSum and CumProd run either way, with or without the element itself") {
  const std::string rows = with(matrix, "int32 a = {-1}");
  CHECK(evaluate(11, "y = CumSum(x, a)", rows) == "float32[2,3] {1,-1,2,4,9,3}");
  CHECK(evaluate(14, "y = CumSum<exclusive = 1>(x, a)", rows) == "float32[2,3] {0,1,-1,0,4,9}");
  CHECK(evaluate(14, "y = CumSum<reverse = 1>(x, a)", rows) == "float32[2,3] {2,1,3,3,-1,-6}");
  CHECK(evaluate(26, "y = CumProd<exclusive = 1, reverse = 1>(x, a)", rows) ==
        "float32[2,3] {-6,3,1,-30,-6,1}");
  CHECK(evaluate(26, "y = CumProd(x, a)", "int64[2,2] x = {1, 2, 3, 4}, int64 a = {0}") ==
        "int64[2,2] {1,2,3,8}");
  CHECK(evaluate(14, "y = CumSum(x, a)", with(no_columns, "int64 a = {1}")) == "float32[2,0] {}");
  CHECK(evaluate(14, "y = CumSum(x, a)", with(matrix, "int64 a = {2}")) == error("out of range"));
  CHECK(infer(14, "y = CumSum(x, a)", "float[N,3] x, int64 a") == "float32[N,3]");
}

}  // namespace
}  // namespace onnxhone::testing
