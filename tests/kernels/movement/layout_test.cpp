// What the operators compute that place elements by their position alone.
#include <doctest/doctest.h>

#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

const std::string matrix = "float[2,3] x = {1, 2, 3, 4, 5, 6}";
const std::string words = R"(string[2,2] x = {"a", "b", "c", "d"})";

// Declares one more input, a list of integers.
std::string list(const std::string& name, const Ints& values) {
  return text_of(", int64[", values.size(), "] ", name, " = {", join(values, ","), "}");
}

TEST_CASE("Identity passes a tensor on") {
  CHECK(evaluate(1, "y = Identity(x)", matrix) == "float32[2,3] {1,2,3,4,5,6}");
  CHECK(evaluate_in_float64(16, "y = Identity(x)", "float x = {2}") == "float64[] {2}");
}

TEST_CASE("Reshape reads 0 and -1") {
  const auto reshape = [](const std::string& x, const Ints& shape) {
    return evaluate(14, "y = Reshape(x, s)", x + list("s", shape));
  };
  CHECK(reshape(matrix, {0, -1, 1}) == "float32[2,3,1] {1,2,3,4,5,6}");
  CHECK(reshape(words, {-1}) == "string[4] {a,b,c,d}");
  CHECK(reshape("float[1,1] x = {7}", {}) == "float32[] {7}");
  CHECK(reshape("float[0,4] x = {}", {-1, 2}) == "float32[0,2] {}");
  CHECK(evaluate(14, "y = Reshape<allowzero = 1>(x, s)", "float[0,4] x = {}" + list("s", {4, 0})) ==
        "float32[4,0] {}");
  CHECK(evaluate(1, "y = Reshape<shape = [3, -1]>(x)", matrix) == "float32[3,2] {1,2,3,4,5,6}");

  CHECK(reshape(matrix, {4, -1}) == error("cannot take the shape [4,-1]"));
  CHECK(reshape(matrix, {5}) == error("cannot take the shape [5]"));
  CHECK(reshape(matrix, {-1, -1}) == error("more than one -1"));
  CHECK(reshape(matrix, {-2, -3}) == error("below -1"));
  CHECK(reshape(matrix, {2, 3, 0}) == error("no size to copy"));
  CHECK(reshape(matrix, {INT64_MAX, 2}) == error("overflows"));
}

TEST_CASE("Flatten cuts the shape at any axis from 0 to the rank") {
  CHECK(evaluate(1, "y = Flatten<axis = 0>(x)", matrix) == "float32[1,6] {1,2,3,4,5,6}");
  CHECK(evaluate(13, "y = Flatten<axis = 2>(x)", matrix) == "float32[6,1] {1,2,3,4,5,6}");
  CHECK(evaluate(13, "y = Flatten<axis = -1>(x)", "float[2,3,0] x = {}") == "float32[6,0] {}");
  CHECK(evaluate(13, "y = Flatten<axis = 0>(x)", "float x = {7}") == "float32[1,1] {7}");
  CHECK(evaluate(13, "y = Flatten<axis = 3>(x)", matrix) == error("out of range"));
}

TEST_CASE("Squeeze and Unsqueeze take their axes as attribute or input") {
  const std::string x = "int32[1,2,1] x = {4, 5}";
  CHECK(evaluate(13, "y = Squeeze(x)", x) == "int32[2] {4,5}");
  CHECK(evaluate(11, "y = Squeeze<axes = [-1]>(x)", x) == "int32[1,2] {4,5}");
  CHECK(evaluate(13, "y = Squeeze(x, a)", x + list("a", {0, 2})) == "int32[2] {4,5}");
  CHECK(evaluate(13, "y = Squeeze(x, a)", x + list("a", {})) == "int32[1,2,1] {4,5}");
  CHECK(evaluate(13, "y = Squeeze(x, a)", x + list("a", {1})) == error("does not have size 1"));

  CHECK(evaluate(1, "y = Unsqueeze<axes = [0]>(x)", "float x = {7}") == "float32[1] {7}");
  CHECK(evaluate(13, "y = Unsqueeze(x, a)", words + list("a", {-1, 1})) == "string[2,1,2,1] {a,b,c,d}");
  CHECK(evaluate(13, "y = Unsqueeze(x, a)", words + list("a", {0, -4})) == error("twice"));
  CHECK(evaluate(13, "y = Unsqueeze(x, a)", words + list("a", {3})) == error("out of range"));
}

TEST_CASE("Transpose reverses the axes unless it has a permutation") {
  CHECK(evaluate(1, "y = Transpose(x)", matrix) == "float32[3,2] {1,4,2,5,3,6}");
  CHECK(evaluate(13, "y = Transpose(x)", words) == "string[2,2] {a,c,b,d}");
  CHECK(evaluate(13, "y = Transpose<perm = [1, 2, 0]>(x)", "uint8[2,1,2] x = {1, 2, 3, 4}") ==
        "uint8[1,2,2] {1,3,2,4}");
  CHECK(evaluate(13, "y = Transpose(x)", "float x = {7}") == "float32[] {7}");
  CHECK(evaluate(13, "y = Transpose(x)", "float[0,2] x = {}") == "float32[2,0] {}");
  CHECK(evaluate_in_float64(13, "y = Transpose(x)", matrix) == "float64[3,2] {1,4,2,5,3,6}");
  CHECK(evaluate(13, "y = Transpose<perm = [0, 0]>(x)", matrix) == error("twice"));
  CHECK(evaluate(13, "y = Transpose<perm = [0]>(x)", matrix) == error("does not fit rank 2"));
}

TEST_CASE("DepthToSpace and SpaceToDepth move blocks between the channels and the plane") {
  const std::string deep = "float[1,8,1,1] x = {0, 1, 2, 3, 4, 5, 6, 7}";
  CHECK(evaluate(1, "y = DepthToSpace<blocksize = 2>(x)", deep) == "float32[1,2,2,2] {0,2,4,6,1,3,5,7}");
  CHECK(evaluate(11, R"(y = DepthToSpace<blocksize = 2, mode = "CRD">(x))",
                 "float[1,4,1,2] x = {0, 1, 2, 3, 4, 5, 6, 7}") == "float32[1,1,2,4] {0,2,1,3,4,6,5,7}");
  CHECK(evaluate(13, "d = DepthToSpace<blocksize = 2>(x) y = SpaceToDepth<blocksize = 2>(d)", deep) ==
        "float32[1,8,1,1] {0,1,2,3,4,5,6,7}");
  CHECK(evaluate(13, "y = DepthToSpace<blocksize = 3>(x)", deep) == error("not a multiple of 9"));
  CHECK(evaluate(13, "y = SpaceToDepth<blocksize = 0>(x)", deep) == error("must be positive"));
  CHECK(evaluate(13, "y = SpaceToDepth<blocksize = 1>(x)", matrix) == error("rank 4"));
}

TEST_CASE("Slice clamps its bounds in the direction of the step") {
  const auto slice = [](int64_t start, int64_t end, int64_t step) {
    return evaluate(
        13, R"(y = Slice(x, s, e, "", t))",
        "int8[5] x = {0, 1, 2, 3, 4}" + list("s", {start}) + list("e", {end}) + list("t", {step}));
  };
  CHECK(slice(1, -1, 1) == "int8[3] {1,2,3}");
  CHECK(slice(-9, INT64_MAX, 2) == "int8[3] {0,2,4}");
  CHECK(slice(3, 2, 1) == "int8[0] {}");
  CHECK(slice(INT64_MAX, INT64_MIN, -1) == "int8[5] {4,3,2,1,0}");
  CHECK(slice(-2, 0, -2) == "int8[2] {3,1}");
  CHECK(slice(-9, -9, -1) == "int8[1] {0}");
  CHECK(slice(1, 9, INT64_MAX) == "int8[1] {1}");
  CHECK(slice(3, -9, INT64_MIN) == "int8[1] {3}");
  CHECK(slice(0, 1, 0) == error("must not be 0"));
}

TEST_CASE("Slice takes any axes, at any opset") {
  CHECK(evaluate(1, "y = Slice<starts = [1], ends = [9], axes = [1]>(x)", matrix) ==
        "float32[2,2] {2,3,5,6}");
  CHECK(evaluate(9, "y = Slice<starts = [1, 0], ends = [2, -1]>(x)", matrix) == "float32[1,2] {4,5}");
  CHECK(evaluate(10, "y = Slice(x, s, e, s, s)", words + ", int32[1] s = {-1}, int32[1] e = {-3}") ==
        "string[2,2] {b,a,d,c}");
  CHECK(evaluate(13, "y = Slice(x, s, e, s, s)", "float[0] x = {}" + list("s", {-1}) + list("e", {-9})) ==
        "float32[0] {}");
  CHECK(evaluate(9, "y = Slice<starts = [0, 0], ends = [1]>(x)", matrix) == error("must have 2 elements"));
  CHECK(evaluate(9, "y = Slice<starts = [0], ends = [1], axes = [2]>(x)", matrix) == error("out of range"));
}

TEST_CASE("Concat joins tensors that differ on one axis alone") {
  CHECK(evaluate(1, "y = Concat(x, z)", matrix + ", float[2,1] z = {7, 8}") ==
        "float32[2,4] {1,2,3,7,4,5,6,8}");
  CHECK(evaluate(13, "y = Concat<axis = -2>(z, x, z)", matrix + ", float[0,3] z = {}") ==
        "float32[2,3] {1,2,3,4,5,6}");
  CHECK(evaluate(13, "y = Concat<axis = 1>(x, x)", words) == "string[2,4] {a,b,a,b,c,d,c,d}");
  CHECK(evaluate(13, "y = Concat<axis = 0>(x, z)", matrix + ", float[1,1] z = {7}") ==
        error("only on axis 0"));
  CHECK(evaluate(13, "y = Concat<axis = 0>(x, z)", matrix + ", float[1] z = {7}") == error("differ in rank"));
  CHECK(evaluate(13, "y = Concat<axis = 0>(x)", "float x = {7}") == error("out of range"));
}

TEST_CASE("Split takes sizes, or makes equal parts") {
  CHECK(evaluate(1, "a, b = Split(x)", matrix) == "float32[1,3] {1,2,3}; float32[1,3] {4,5,6}");
  CHECK(evaluate(1, "a, b = Split(x, s)", matrix + ", float[2] s = {2, 0}") ==
        "float32[2,3] {1,2,3,4,5,6}; float32[0,3] {}");
  CHECK(evaluate(11, "a, b = Split<axis = -1, split = [1, 1]>(x)", words) ==
        "string[2,1] {a,c}; string[2,1] {b,d}");
  CHECK(evaluate(18, "a, b = Split<axis = 1, num_outputs = 2>(x)", matrix) ==
        "float32[2,2] {1,2,4,5}; float32[2,1] {3,6}");

  CHECK(evaluate(13, "a, b = Split<axis = 1>(x)", matrix) == error("no 2 equal parts"));
  CHECK(evaluate(13, "a, b = Split(x, s)", matrix + list("s", {1, 2})) == error("do not add up to 2"));
  CHECK(evaluate(13, "a, b = Split(x, s)", matrix + list("s", {3, -1})) == error("must not be negative"));
  CHECK(evaluate(13, "a, b = Split(x, s)", matrix + list("s", {2})) == error("must have 2 elements"));
  CHECK(evaluate(18, "a, b = Split<num_outputs = 3>(x)", matrix) == error("has 2 outputs"));
  CHECK(evaluate(18, "a, b, c, d = Split<num_outputs = 4>(x)", matrix) == error("too short"));
}

TEST_CASE("Expand broadcasts both ways") {
  const std::string column = "bool[2,1] x = {1, 0}";
  CHECK(evaluate(8, "y = Expand(x, s)", column + list("s", {2, 1, 2})) == "bool[2,2,2] {1,1,0,0,1,1,0,0}");
  CHECK(evaluate(13, "y = Expand(x, s)", column + list("s", {0})) == "bool[2,0] {}");
  CHECK(evaluate(13, "y = Expand(x, s)", R"(string x = {"a"})" + list("s", {2})) == "string[2] {a,a}");
  CHECK(evaluate(13, "y = Expand(x, s)", column + list("s", {3, 1})) == error("do not broadcast"));
  CHECK(evaluate(13, "y = Expand(x, s)", column + list("s", {-1})) == error("must not be negative"));
}

TEST_CASE("Tile repeats whole axes") {
  CHECK(evaluate(6, "y = Tile(x, r)", words + list("r", {2, 2})) ==
        "string[4,4] {a,b,a,b,c,d,c,d,a,b,a,b,c,d,c,d}");
  CHECK(evaluate(1, "y = Tile(x, t, a)", matrix + ", float t = {2}, float a = {1}") ==
        "float32[2,6] {1,2,3,1,2,3,4,5,6,4,5,6}");
  CHECK(evaluate(13, "y = Tile(x, r)", matrix + list("r", {0, 2})) == "float32[0,6] {}");
  CHECK(evaluate(13, "y = Tile(x, r)", "float x = {7}" + list("r", {})) == "float32[] {7}");
  CHECK(evaluate(13, "y = Tile(x, r)", matrix + list("r", {2})) == error("must have 2 elements"));
  CHECK(evaluate(13, "y = Tile(x, r)", matrix + list("r", {-1, -1})) == error("must not be negative"));
}

TEST_CASE("Pad crops first, then fills the border as its mode says") {
  const auto pad = [](const std::string& mode, int64_t before, int64_t after) {
    return evaluate(19, "y = Pad<mode = " + quote(mode) + ">(x, p)",
                    "int16[3] x = {1, 2, 3}" + list("p", {before, after}));
  };
  CHECK(pad("constant", 2, -1) == "int16[4] {0,0,1,2}");
  CHECK(pad("constant", -4, 3) == "int16[2] {0,0}");
  CHECK(pad("edge", 2, 1) == "int16[6] {1,1,1,2,3,3}");
  CHECK(pad("reflect", 5, 1) == "int16[9] {2,1,2,3,2,1,2,3,2}");
  CHECK(pad("reflect", -2, 2) == "int16[3] {3,3,3}");
  CHECK(pad("wrap", 4, 2) == "int16[9] {3,1,2,3,1,2,3,1,2}");
  CHECK(pad("wrap", -1, 2) == "int16[4] {2,3,2,3}");
  CHECK(pad("edge", -3, 1) == error("no elements"));
  CHECK(pad("constant", -2, -2) == error("must not be negative"));
  CHECK(pad("constant", INT64_MAX, 1) == error("overflows"));
  CHECK(pad("mirror", 1, 1) == error("the mode"));
}

TEST_CASE("Pad takes its operands as each opset has them") {
  CHECK(evaluate(1, "y = Pad<paddings = [0, 1, 0, 0]>(x)", matrix) == "float32[2,4] {0,1,2,3,0,4,5,6}");
  CHECK(evaluate(2, "y = Pad<pads = [0, 0, 1, 0], value = 1.5>(x)", matrix) ==
        "float32[3,3] {1,2,3,4,5,6,1.5,1.5,1.5}");
  CHECK(evaluate(13, R"(y = Pad<mode = "reflect">(x, p))", words + list("p", {1, 0, 0, 1})) ==
        "string[3,3] {c,d,c,a,b,a,c,d,c}");
  CHECK(evaluate(18, "y = Pad(x, p, v, a)",
                 words + list("p", {0, 1}) + R"(, string v = {"z"})" + list("a", {-1})) ==
        "string[2,3] {a,b,z,c,d,z}");
  CHECK(evaluate_in_float64(11, "y = Pad(x, p, v)", "float[0] x = {}, float v = {7}" + list("p", {1, 1})) ==
        "float64[2] {7,7}");
  CHECK(evaluate(13, "y = Pad(x, p)", matrix + list("p", {1, 1})) == error("must have 4 elements"));
  CHECK(evaluate(13, "y = Pad(x, p, x)", matrix + list("p", {1, 1, 1, 1})) == error("one element"));
}

TEST_CASE("CenterCropPad puts the odd element at the end") {
  CHECK(evaluate(18, "y = CenterCropPad(x, s)", matrix + list("s", {3, 2})) == "float32[3,2] {1,2,4,5,0,0}");
  CHECK(evaluate(18, "y = CenterCropPad<axes = [-1]>(x, s)", matrix + list("s", {1})) ==
        "float32[2,1] {2,5}");
  CHECK(evaluate(18, "y = CenterCropPad(x, s)", "float[1] x = {7}" + list("s", {4})) ==
        "float32[4] {0,7,0,0}");
  CHECK(evaluate(18, "y = CenterCropPad(x, s)", matrix + list("s", {-1, 1})) ==
        error("must not be negative"));
}

}  // namespace
}  // namespace onnxhone::testing
