#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

constexpr auto matmul = "y = MatMul(a, b)";

TEST_CASE("MatMul multiplies matrices and vectors") {
  CHECK(evaluate(1, matmul, "float[2,2] a = {1,2,3,4}, float[2,2] b = {5,6,7,8}") ==
        "float32[2,2] {19,22,43,50}");
  CHECK(evaluate(13, matmul, "float[2] a = {1,2}, float[2,2] b = {5,6,7,8}") == "float32[2] {19,22}");
  CHECK(evaluate(13, matmul, "double[2,1,2] a = {1,2,3,4}, double[2] b = {5,6}") == "float64[2,1] {17,39}");
  CHECK(evaluate(13, matmul, "float[2] a = {1,2}, float[2] b = {5,6}") == "float32[] {17}");
  CHECK(evaluate_in_float64(13, matmul, "float[2] a = {1,2}, float[2] b = {5,6}") == "float64[] {17}");
}

TEST_CASE("MatMul broadcasts both batches") {
  CHECK(evaluate(13, matmul, "float[2,1,1,2] a = {1,2,3,4}, float[3,2,1] b = {1,0,0,1,1,1}") ==
        "float32[2,3,1,1] {1,2,3,3,4,7}");
  CHECK(evaluate(13, matmul, "int64[2] a = {1,-2}, int64[2,2,1] b = {1,0,3,4}") == "int64[2,1] {1,-5}");
}

TEST_CASE("MatMul of integers is exact and wraps") {
  CHECK(evaluate(9, matmul, "int64[1] a = {9007199254740993}, int64[1] b = {1}") ==
        "int64[] {9007199254740993}");
  CHECK(evaluate(9, matmul, "int32[2] a = {2147483647,1}, int32[2] b = {1,1}") == "int32[] {-2147483648}");
}

TEST_CASE("an empty sum is zero") {
  CHECK(evaluate(13, matmul, "float[2,1,0] a = {}, float[2,0,1] b = {}") == "float32[2,1,1] {0,0}");
  CHECK(evaluate(13, matmul, "int32[2,0] a = {}, int32[0,1] b = {}") == "int32[2,1] {0,0}");
  CHECK(evaluate(13, "y = Gemm<transB = 1>(a, a, c)", "float[2,0] a = {}, float[2] c = {1,2}") ==
        "float32[2,2] {1,2,1,2}");
}

TEST_CASE("MatMul's shape") {
  CHECK(infer(13, matmul, "float[N,1,S,8] a, float[4,8,T] b") == "float32[N,4,S,T]");
  CHECK(infer(13, matmul, "float[N,K] a, float[8] b") == "float32[N]");
  CHECK(infer(13, matmul, "float[N,7] a, float[8,2] b") == error("inner sizes differ"));
  CHECK(infer(13, matmul, "float[2,1,1] a, float[3,1,1] b") == error("do not broadcast"));
  CHECK(infer(13, matmul, "float a, float[1] b") == error("scalar"));
}

TEST_CASE("Gemm transposes, scales and adds") {
  const std::string operands = "float[2,2] a = {1,2,3,4}, float[2,2] b = {5,6,7,8}";
  CHECK(evaluate(11, "y = Gemm<transA = 1>(a, b)", operands) == "float32[2,2] {26,30,38,44}");
  CHECK(evaluate(11, "y = Gemm<transB = 1, alpha = 2.0>(a, b)", operands) == "float32[2,2] {34,46,78,106}");
  const auto with_c = [&](const std::string& c) {
    return evaluate(7, "y = Gemm<beta = 10.0>(a, b, c)", operands + ", " + c);
  };
  CHECK(with_c("float c = {1}") == "float32[2,2] {29,32,53,60}");
  CHECK(with_c("float[2] c = {1,2}") == "float32[2,2] {29,42,53,70}");
  CHECK(with_c("float[2,1] c = {1,2}") == "float32[2,2] {29,32,63,70}");
  CHECK(with_c("float[2,2] c = {1,2,3,4}") == "float32[2,2] {29,42,73,90}");
  CHECK(with_c("float[3] c = {1,2,3}") == error("does not broadcast"));
}

TEST_CASE("Gemm ignores C if beta is 0") {
  CHECK(evaluate(13, "y = Gemm<beta = 0.0>(a, a, c)", "float[1,1] a = {3}, float[1] c = {nan}") ==
        "float32[1,1] {9}");
}

TEST_CASE("Gemm of integers") {
  constexpr auto operands = "int32[2,1] a = {1,-3}, int32[1] c = {5}";
  CHECK(evaluate(13, "y = Gemm<transB = 1>(a, a, c)", operands) == "int32[2,2] {6,2,2,14}");
  CHECK(evaluate(13, "y = Gemm<transA = 1, alpha = 0.25, beta = 0.5>(a, a, c)", operands) ==
        "int32[1,1] {5}");
}

TEST_CASE("Gemm's shape") {
  CHECK(infer(13, "y = Gemm<transB = 1>(a, b)", "float[N,8] a, float[3,8] b") == "float32[N,3]");
  CHECK(infer(13, "y = Gemm(a, b)", "float[] a, float[8,3] b") == "float32[?,3]");
  CHECK(infer(13, "y = Gemm(a, b)", "float[1,2,8] a, float[8,3] b") == error("A must be a matrix"));
}

}  // namespace
}  // namespace onnxhone::testing
