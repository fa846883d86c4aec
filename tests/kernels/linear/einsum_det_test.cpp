#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::string einsum(const std::string& equation, const std::string& operands = "a, b") {
  return "y = Einsum<equation = \"" + equation + "\">(" + operands + ")";
}

constexpr auto matrices = "float[2,2] a = {1,2,3,4}, float[2,2] b = {5,6,7,8}";

TEST_CASE("Einsum contracts a pair in any layout") {
  CHECK(evaluate(12, einsum("ij,jk->ik"), matrices) == "float32[2,2] {19,22,43,50}");
  CHECK(evaluate(12, einsum("ij,jk->ki"), matrices) == "float32[2,2] {19,43,22,50}");
  CHECK(evaluate(12, einsum("ji, kj -> ik"), matrices) == "float32[2,2] {23,31,34,46}");
  CHECK(evaluate(12, einsum("ij,ji->ij"), matrices) == "float32[2,2] {5,14,18,32}");
  CHECK(evaluate(12, einsum("ij,ij->j"), matrices) == "float32[2] {26,44}");
  CHECK(evaluate(12, einsum("ij,kl->ik"), matrices) == "float32[2,2] {33,45,77,105}");
  CHECK(evaluate_in_float64(12, einsum("ij,ij"), matrices) == "float64[] {70}");
}

TEST_CASE("Einsum takes diagonals, and sorts an implicit output") {
  CHECK(evaluate(12, einsum("ii", "a"), matrices) == "float32[] {5}");
  CHECK(evaluate(12, einsum("ii,ij->ij"), matrices) == "float32[2,2] {5,6,28,32}");
  CHECK(evaluate(12, einsum("ba", "a"), matrices) == "float32[2,2] {1,3,2,4}");
  CHECK(evaluate(12, einsum("aB", "a"), matrices) == "float32[2,2] {1,3,2,4}");
  CHECK(evaluate(12, einsum("i...", "a"), matrices) == "float32[2,2] {1,3,2,4}");
}

TEST_CASE("Einsum broadcasts, and takes scalars and empty operands") {
  CHECK(evaluate(12, einsum("...i,...i"), "float[2,1,1] a = {1,2}, float[2,2] b = {1,2,3,4}") ==
        "float32[2,2] {3,7,6,14}");
  CHECK(evaluate(12, einsum(",i->i"), "float a = {2}, float[2] b = {3,4}") == "float32[2] {6,8}");
  CHECK(evaluate(12, einsum("ij,j"), "float[2,0] a = {}, float[1] b = {3}") == "float32[2] {0,0}");
}

TEST_CASE("Einsum wraps integers") {
  CHECK(evaluate(12, einsum("i,i"), "uint8[2] a = {200,100}, uint8[2] b = {1,1}") == "uint8[] {44}");
  CHECK(evaluate(12, einsum("i,i->i"), "uint16[1] a = {65535}, uint16[1] b = {65535}") == "uint16[1] {1}");
  CHECK(evaluate(12, einsum("i->", "a"), "int64[2] a = {9007199254740992,1}") ==
        "int64[] {9007199254740993}");
}

TEST_CASE("Einsum keeps a label until its last operand, and picks the cheap order") {
  CHECK(evaluate(12, einsum("ij,ij,ij->", "a, b, a"), matrices) == "float32[] {220}");
  // From the left, the first product would have 2^40 elements.
  CHECK(evaluate(12, "a = ConstantOfShape<value = float[1] {0.5}>(n)" + einsum("i,j,i,j", "a, a, a, a"),
                 "int64[1] n = {1048576}") == "float32[] {6.87195e+10}");
}

TEST_CASE("Einsum's shape rule") {
  CHECK(infer(12, einsum("...qd,...kd->...qk"), "float[B,1,Q,8] a, float[H,K,8] b") == "float32[B,H,Q,K]");
  CHECK(infer(12, einsum("i,i->i"), "float[N] a, float[3] b") == "float32[3]");
  // Either may be 1.
  CHECK(infer(12, einsum("i,i->i"), "float[N] a, float[M] b") != "float32[N]");
  CHECK(infer(12, einsum("i,i->i"), "float[N] a, float[M] b") != "float32[M]");
  CHECK(infer(12, einsum("i,i"), "float[2] a, float[3] b") == error("an earlier term gives it 2"));
  CHECK(infer(12, einsum("ii", "a"), "float[1,3] a") == error("diagonal of unequal axes"));
  CHECK(infer(12, einsum("ij"), matrices) == error("has 1 terms, but there are 2 inputs"));
  CHECK(infer(12, einsum("i,jk"), matrices) == error("does not fit the shape"));
  CHECK(infer(12, einsum("...ijk,jk"), matrices) == error("does not fit the shape"));
  CHECK(infer(12, einsum("ij,jk->l"), matrices) == error("is in no input"));
  CHECK(infer(12, einsum("ij,jk->ii"), matrices) == error("repeats the letter"));
  CHECK(infer(12, einsum("...i...,jk"), matrices) == error("only letters and one ellipsis"));
}

TEST_CASE("Det") {
  CHECK(evaluate(11, "y = Det(x)", "float[2,2] x = {1, 2, 3, 4}") == "float32[] {-2}");
  CHECK(evaluate(11, "y = Det(x)", "double[3,3] x = {0,2,0, 0,0,3, 5,0,0}") == "float64[] {30}");
  CHECK(evaluate(22, "y = Det(x)", "float[2,2,2] x = {0,1,0,2, 0,1,1,0}") == "float32[2] {0,-1}");
  CHECK(evaluate(11, "d = Det(x) y = IsNaN(d)", "float[2,2] x = {0,nan,0,1}") ==
        evaluate(11, "y = IsNaN(x)", "float x = {nan}"));
  CHECK(evaluate(11, "y = Det(x)", "float[2,0,0] x = {}") == "float32[2] {1,1}");
  CHECK(infer(11, "y = Det(x)", "float[N,3,3] x") == "float32[N]");
  CHECK(infer(11, "y = Det(x)", "float[2,3] x") == error("must be square"));
  CHECK(infer(11, "y = Det(x)", "float[2] x") == error("rank 2 or more"));
}

}  // namespace
}  // namespace onnxhone::testing
