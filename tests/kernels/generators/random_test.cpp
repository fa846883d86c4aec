#include <cmath>

#include <doctest/doctest.h>

#include "interpreter/interpreter.h"
#include "interpreter/semantics.h"
#include "ir/convert.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

std::vector<double> drawn(std::string_view nodes, std::string_view inputs = "",
                          const RunOptions& options = {}) {
  const Model model = snippet(22, nodes, inputs);
  return to_doubles(Interpreter(model, options).run({}).at(0).tensor());
}

// The mean of the values to a power.
double moment(const std::vector<double>& values, int power) {
  double sum = 0;
  for (const double value : values) sum += std::pow(value, power);
  return sum / static_cast<double>(values.size());
}

bool is_random(int opset, std::string_view nodes, std::string_view inputs) {
  const Model model = snippet(opset, nodes, inputs);
  return !is_deterministic(model, model.graph->nodes().back());
}

// The margins are five standard errors or more.
TEST_CASE("draws follow their distributions") {
  const std::vector<double> normal = drawn("y = RandomNormal<shape = [10000], mean = 1.0, scale = 2.0>()");
  CHECK(std::abs(moment(normal, 1) - 1) < 0.1);
  CHECK(std::abs(moment(normal, 2) - 5) < 0.35);

  const std::vector<double> uniform = drawn("y = RandomUniform<shape = [10000], low = -1.0, high = 3.0>()");
  CHECK(std::abs(moment(uniform, 1) - 1) < 0.06);
  CHECK(std::ranges::min(uniform) >= -1);
  CHECK(std::ranges::max(uniform) < 3);

  const std::vector<double> coins =
      drawn("p = ConstantOfShape<value = float[1] {0.2}>(s) y = Bernoulli(p)", "int64[1] s = {10000}");
  CHECK(std::abs(moment(coins, 1) - 0.2) < 0.02);

  const std::vector<double> classes =
      drawn("l = Log(p) y = Multinomial<sample_size = 10000>(l)", "float[1,4] p = {1, 0, 3, 0}");
  CHECK(std::abs(moment(classes, 1) - 1.5) < 0.05);
  CHECK(std::ranges::count(classes, 0) + std::ranges::count(classes, 2) == 10000);
}

TEST_CASE("draws depend on the seed, but not on the precision") {
  constexpr std::string_view unseeded = "y = RandomUniform<shape = [8]>()";
  constexpr std::string_view seeded = "y = RandomUniform<shape = [8], seed = 3.0>()";
  CHECK(drawn(unseeded) == drawn(unseeded, "", {.float64 = true}));
  CHECK(drawn(unseeded) != drawn(unseeded, "", {.seed = 1}));
  CHECK(drawn(seeded) == drawn(seeded, "", {.seed = 1}));
  CHECK(drawn(seeded) != drawn("y = RandomUniform<shape = [8], seed = 4.0>()"));
  CHECK(drawn("a = RandomNormal<shape = [1]>() b = RandomNormal<shape = [1]>() y = Sub(a, b)")[0] != 0);
}

TEST_CASE("random operators take their types from dtype or from their input") {
  CHECK(infer(22, "y = RandomNormal<shape = [2, 0], dtype = 10>()") == "float16[2,0]");
  CHECK(infer(22, "y = RandomNormal<shape = [-1]>()") == error("negative"));
  CHECK(infer(22, "y = RandomNormalLike(x)", "double[N] x") == "float64[N]");
  CHECK(infer(22, "y = RandomUniformLike(x)", "int32[N] x") == error("cannot be of type int32"));
  CHECK(evaluate(1, "y = RandomNormalLike<dtype = 1, mean = 2.0, scale = 0.0>(x)", R"(string x = {"a"})") ==
        "float32[] {2}");
  CHECK(evaluate(15, "y = Bernoulli<dtype = 9>(p)", "float[2] p = {0, 1}") == "bool[2] {0,1}");
  CHECK(evaluate(7, "y = Multinomial<dtype = 7>(x)", "float[2,2] x = {0, 900, 900, 0}") ==
        "int64[2,1] {1,0}");
  CHECK(evaluate(7, "y = Multinomial(x)", "float[1,0] x = {}") == error("no class"));
  CHECK(evaluate(7, "l = Log(x) y = Multinomial(l)", "float[1,2] x = {0, 0}") == error("only -inf"));
  CHECK(infer(7, "y = Multinomial<sample_size = 3>(x)", "float[N,5] x") == "int32[N,3]");
}

constexpr std::string_view dropout_inputs =
    "float[4] x = {1, 2, 3, 4}, float r = {0.6}, float zero = {0}, bool on = {1}, bool off = {0}";

TEST_CASE("Dropout passes its input on unless it trains") {
  CHECK(evaluate(6, "y = Dropout<is_test = 1>(x)", dropout_inputs) == "float32[4] {1,2,3,4}");
  CHECK(evaluate(7, "y, m = Dropout(x)", "float x = {5}") == "float32[] {5}; float32[] {1}");
  CHECK(evaluate(10, "y, m = Dropout(x)", "float x = {5}") == "float32[] {5}; bool[] {1}");
  CHECK(evaluate(13, "y = Dropout(x, r, off)", dropout_inputs) == "float32[4] {1,2,3,4}");
  CHECK(infer(13, "y, m = Dropout(x)", "float16[N] x") == "float16[N]; bool[N]");
}

TEST_CASE("Dropout in training scales what it keeps") {
  // With seed 0, the Mersenne Twister gives 0.549, 0.715, 0.603 and 0.545.
  CHECK(evaluate(13, "y, m = Dropout<seed = 0>(x, r, on)", dropout_inputs) ==
        "float32[4] {0,5,7.5,0}; bool[4] {0,1,1,0}");
  CHECK(evaluate(13, R"(y = Dropout<seed = 0>(x, "", on))", dropout_inputs) == "float32[4] {2,4,6,8}");
  CHECK(evaluate(13, "big = Exp(r) y = Dropout(x, big, on)", dropout_inputs) == error("must lie in [0, 1)"));
  CHECK(evaluate(13, "y = Dropout(x, x, on)", dropout_inputs) == error("must be a single number"));
}

TEST_CASE("Dropout is random only where it may train") {
  CHECK(is_random(6, "y = Dropout(x)", dropout_inputs));
  CHECK(is_random(13, "y = Dropout<seed = 0>(x, r, on)", dropout_inputs));
  CHECK(is_random(13, R"(y = Dropout(x, "", mode))", "float[4] x, bool mode"));
  CHECK(!is_random(6, "y = Dropout<is_test = 1>(x)", dropout_inputs));
  CHECK(!is_random(10, "y = Dropout(x)", dropout_inputs));
  CHECK(!is_random(13, "y = Dropout(x, r)", dropout_inputs));
  CHECK(!is_random(13, "y = Dropout(x, r, off)", dropout_inputs));
  CHECK(!is_random(13, "y = Dropout(x, zero, on)", dropout_inputs));
}

}  // namespace
}  // namespace onnxhone::testing
