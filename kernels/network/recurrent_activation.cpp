#include "kernels/network/recurrent_activation.h"

#include <array>
#include <cctype>
#include <cmath>

namespace onnxhone {
namespace {

using Kind = RecurrentActivation::Kind;

struct Definition {
  std::string_view name;
  int parameters;  // none, alpha, or alpha and beta
  RecurrentActivation with_defaults;
};

constexpr std::array<Definition, 11> definitions{{
    {"relu", 0, {Kind::relu}},
    {"tanh", 0, {Kind::tanh}},
    {"sigmoid", 0, {Kind::sigmoid}},
    {"affine", 2, {Kind::affine, 1, 0}},
    {"leakyrelu", 1, {Kind::leaky_relu, 0.01F}},
    {"thresholdedrelu", 1, {Kind::thresholded_relu, 1}},
    {"scaledtanh", 2, {Kind::scaled_tanh, 1, 1}},
    {"hardsigmoid", 2, {Kind::hard_sigmoid, 0.2F, 0.5F}},
    {"elu", 1, {Kind::elu, 1}},
    {"softsign", 0, {Kind::softsign}},
    {"softplus", 0, {Kind::softplus}},
}};

// Exporters differ in their use of capitals.
const Definition& definition_of(std::string_view name) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  for (const Definition& definition : definitions) {
    if (std::ranges::equal(name, definition.name, {}, lower)) return definition;
  }
  fail("there is no activation ", quote(name));
}

}  // namespace

template <class T>
void RecurrentActivation::apply(const tuned::VectorLoops<T>& loops, const T* input, T* output,
                                int64_t count) const {
  const T a = alpha;
  const T b = beta;
  const auto vectorized = [&](tuned::Unary function) { loops.unary({function, a, b}, input, output, count); };
  const auto plain = [&](auto formula) { std::transform(input, input + count, output, formula); };
  switch (kind) {
    case Kind::relu: return vectorized(tuned::Unary::relu);
    case Kind::tanh: return vectorized(tuned::Unary::tanh);
    case Kind::sigmoid: return vectorized(tuned::Unary::sigmoid);
    case Kind::leaky_relu: return vectorized(tuned::Unary::leaky_relu);
    case Kind::hard_sigmoid: return vectorized(tuned::Unary::hard_sigmoid);
    case Kind::affine: return plain([=](T x) { return a * x + b; });
    case Kind::thresholded_relu: return plain([=](T x) { return x < a ? 0 : x; });
    case Kind::scaled_tanh: return plain([=](T x) { return a * std::tanh(b * x); });
    case Kind::elu: return plain([=](T x) { return x < 0 ? a * std::expm1(x) : x; });
    case Kind::softsign: return plain([](T x) { return x / (1 + std::abs(x)); });
    case Kind::softplus:
      return plain([](T x) { return std::max(x, T{0}) + std::log1p(std::exp(-std::abs(x))); });
  }
}

template void RecurrentActivation::apply(const tuned::VectorLoops<float>&, const float*, float*,
                                         int64_t) const;
template void RecurrentActivation::apply(const tuned::VectorLoops<double>&, const double*, double*,
                                         int64_t) const;

std::vector<RecurrentActivation> recurrent_activations(const Node& node,
                                                       std::span<const std::string_view> defaults,
                                                       int64_t directions) {
  const Strings names = node.get<Strings>("activations", {});
  const size_t count = defaults.size() * directions;
  // RNN's default names the functions of two directions, even where there is one.
  require(names.empty() || names.size() == count || names.size() == 2 * defaults.size(), "it needs ", count,
          " activations, not ", names.size());
  const Floats alphas = node.get<Floats>("activation_alpha", {});
  const Floats betas = node.get<Floats>("activation_beta", {});
  // Only a function that has an alpha or a beta consumes one.
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<RecurrentActivation> activations;
  for (size_t i = 0; i < count; ++i) {
    const Definition& definition = definition_of(names.empty() ? defaults[i % defaults.size()] : names[i]);
    RecurrentActivation& activation = activations.emplace_back(definition.with_defaults);
    if (definition.parameters >= 1 && alpha != alphas.end()) activation.alpha = *alpha++;
    if (definition.parameters == 2 && beta != betas.end()) activation.beta = *beta++;
  }
  return activations;
}

}  // namespace onnxhone
