// Random operators, and Dropout. The draws are the same whatever the element type, so that a float64 run can
// be compared with an ordinary one.
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "kernels/generators/family.h"
#include "kernels/generators/results.h"
#include "kernels/math/inference.h"

namespace onnxhone {
namespace {

// The distributions of <random> differ between standard libraries, but its engines do not.
class Draws {
 public:
  explicit Draws(const KernelCall& call) : engine_(seed_of(call)) {}

  // In [0, 1), with 53 bits: for a given seed, the numbers of ONNX's reference implementation.
  double uniform() {
    const uint64_t high = engine_() >> 5;
    const uint64_t low = engine_() >> 6;
    return static_cast<double>(high << 26 | low) * 0x1p-53;
  }

  // The Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  static uint32_t seed_of(const KernelCall& call) {
    const Tensor seed = call.parameter("seed");
    return static_cast<uint32_t>(seed ? to_int(seed) : call.next_seed() >> 32);
  }

  std::mt19937 engine_;
};

bool always(const Node& /*node*/) { return true; }

void given_shape(ShapeCall& call) {
  const Ints& shape = call.node().get<Ints>("shape");
  element_count(shape);
  call.set_shape(0, to_dims(shape));
  apply_dtype(call);
}

void input_shape(ShapeCall& call) {
  same_shape(call);
  apply_dtype(call);
}

void normal_kernel(KernelCall& call) {
  const double mean = call.node().get<float>("mean");
  const double scale = call.node().get<float>("scale");
  Draws draws(call);
  generate_into(call, call.output(0), [&] { return mean + scale * draws.normal(); });
}

// A draw is cut to the bits of a float32, so that it cannot round up to 1.
void uniform_kernel(KernelCall& call) {
  const double low = call.node().get<float>("low");
  const double step = (call.node().get<float>("high") - low) * 0x1p-24;
  Draws draws(call);
  generate_into(call, call.output(0), [&] { return low + step * std::floor(draws.uniform() * 0x1p24); });
}

void bernoulli_kernel(KernelCall& call) {
  const std::vector<double> chances = to_doubles(call.input(0));
  Draws draws(call);
  auto chance = chances.begin();
  generate_into(call, call.output(0), [&] { return draws.uniform() < *chance++; });
}

void multinomial_shape(ShapeCall& call) {
  const Dims logits = call.type(0).shape.value_or(Dims(2, Dim::unknown()));
  require(logits.size() == 2, "the input must be [batch, classes], not ", logits);
  const int64_t samples = call.node().get<int64_t>("sample_size");
  require(samples >= 0, "\"sample_size\" must not be negative, but is ", samples);
  call.set_shape(0, Dims{logits[0], samples});
  apply_dtype(call);
}

// The running sums of e^logit, scaled so that the largest term is 1.
std::vector<double> cumulative_weights(const Tensor& logits) {
  std::vector<double> weights = to_doubles(logits);
  require(!weights.empty(), "there is no class to draw from");
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(weight - largest);
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  require(!std::isnan(weights.back()), "a row of log-probabilities holds NaN or +inf, or only -inf");
  return weights;
}

void multinomial_kernel(KernelCall& call) {
  const Tensor& logits = call.input(0);
  Tensor& y = call.output(0);
  Draws draws(call);
  for (int64_t row = 0; row < y.dim(0); ++row) {
    const std::vector<double> sums = cumulative_weights(logits.part(row * logits.dim(1), {logits.dim(1)}));
    Tensor samples = y.part(row * y.dim(1), {y.dim(1)});
    generate_into(call, samples, [&]() -> int64_t {
      return std::upper_bound(sums.begin(), sums.end() - 1, draws.uniform() * sums.back()) - sums.begin();
    });
  }
}

// Dropout trains by default before opset 7, never from 7 to 11, and since then if its input 2 says so.
bool trains_by_attribute(const Node& node) { return node.opset() < 7 && !node.flag("is_test"); }

bool dropout_is_random(const Node& node) {
  const auto is_zero = [&](int input) {
    const Tensor* value = node.has_input(input) ? node.input(input).constant() : nullptr;
    return value && value->size() == 1 && value->type() != ElementType::string && to_double(*value) == 0;
  };
  if (trains_by_attribute(node)) return node.get<float>("ratio") != 0;
  return node.has_input(2) && !is_zero(2) && !is_zero(1);
}

double dropped_share(const KernelCall& call) {
  if (call.has_input(2) ? to_int(call.input(2)) == 0 : !trains_by_attribute(call.node())) return 0;
  const Tensor given = call.parameter("ratio");
  const double ratio = given ? to_double(given) : 0.5;
  require(ratio >= 0 && ratio < 1, "the ratio must lie in [0, 1), but is ", ratio);
  return ratio;
}

void dropout_shape(ShapeCall& call) {
  for (int i = 1; i < call.input_count(); ++i) check_single_number(call, i);
  same_shape(call);
}

// y = x * mask / (1 - ratio)
void dropout_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const double ratio = dropped_share(call);
  if (ratio == 0) {
    call.set_output(0, x);
    if (call.has_output(1)) generate_into(call, call.output(1), [] { return true; });
    return;
  }
  Draws draws(call);
  Tensor mask = call.temporary(ElementType::boolean, x.shape());
  generate_into(call, mask, [&] { return draws.uniform() >= ratio; });
  const std::vector<double> values = to_doubles(x);
  generate_into(call, call.output(0),
                [value = values.begin(), kept = mask.values<bool>().begin(), ratio]() mutable {
                  return *value++ * (*kept++ ? 1 / (1 - ratio) : 0);
                });
  if (call.has_output(1)) convert_into(mask, call.output(1));
}

}  // namespace

Operators random_operators() {
  const auto random = [](Operator op, bool (*is_random)(const Node&) = always) {
    op.traits = op.traits | Trait::handles_half | Trait::any_rank;
    op.is_random = is_random;
    return op;
  };
  return {
      random({"RandomNormal", given_shape, normal_kernel}),
      random({"RandomNormalLike", input_shape, normal_kernel, Trait::ignores_elements}),
      random({"RandomUniform", given_shape, uniform_kernel}),
      random({"RandomUniformLike", input_shape, uniform_kernel, Trait::ignores_elements}),
      random({"Bernoulli", input_shape, bernoulli_kernel}),
      random({"Multinomial", multinomial_shape, multinomial_kernel}),
      random({"Dropout", dropout_shape, dropout_kernel}, dropout_is_random),
  };
}

}  // namespace onnxhone
