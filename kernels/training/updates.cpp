// Adagrad, Adam and Momentum. After the rate R and the count T, their inputs are n tensors to update, their n
// gradients, and n of each kind of state. Their outputs are the new tensors, then the new states.
#include "ir/function_body.h"
#include "kernels/operands.h"
#include "kernels/training/family.h"

namespace onnxhone {
namespace {

// The update of one tensor, in ONNX's text syntax, where $ stands for the tensor's number.
struct Update {
  Strings states;
  // Attributes that the nodes read as values.
  Strings coefficients;
  // They read the tensor x, its gradient g with the norm's added, the states, the coefficients, `one`, `rate`
  // and `count`, all in the type of x, and `started`, which is T > 0. They make new_x and the new states.
  std::string nodes;
};

std::string numbered(std::string_view pattern, int number) {
  std::string text;
  for (const char letter : pattern) text += letter == '$' ? to_text(number) : std::string(1, letter);
  return text;
}

std::unique_ptr<Graph> body_of(const Node& node, Update update) {
  const int kinds = 2 + static_cast<int>(update.states.size());
  const int count = (node.input_count() - 2) / kinds;
  require(node.input_count() == 2 + count * kinds && node.output_count() == count * (kinds - 1),
          "after R and T it needs ", kinds, " inputs and ", kinds - 1, " outputs for each tensor");
  Strings inputs{"R", "T"};
  Strings outputs;
  const auto add_each = [&](Strings& names, const std::string& name) {
    for (int i = 0; i < count; ++i) names.push_back(text_of(name, i));
  };
  add_each(inputs, "x");
  add_each(inputs, "gradient");
  add_each(outputs, "new_x");
  for (const std::string& state : update.states) {
    add_each(inputs, state);
    add_each(outputs, "new_" + state);
  }

  std::string nodes =
      "zero = Constant<value_int = 0>() one = Constant<value_int = 1>() started = Greater(T, zero)\n";
  std::string pattern = "one$ = CastLike(one, x$) rate$ = CastLike(R, x$) count$ = CastLike(T, x$)\n";
  update.coefficients.emplace_back("norm_coefficient");
  for (const std::string& name : update.coefficients) {
    nodes += text_of(name, " = Constant<value_float: float = @", name, ">()\n");
    pattern += text_of(name, "$ = CastLike(", name, ", x$)\n");
  }
  pattern += "penalty$ = Mul(norm_coefficient$, x$) g$ = Add(penalty$, gradient$)\n" + update.nodes + "\n";
  for (int i = 0; i < count; ++i) nodes += numbered(pattern, i);
  return body_from_text(node, text_of(R"(<opset_import: ["" : 21]> body ()", join(inputs, ", "), ") => (",
                                      join(outputs, ", "), ") {", nodes, "}"));
}

// h += g^2;  x -= R / (1 + T * decay_factor) * g / (sqrt(h) + epsilon)
std::unique_ptr<Graph> adagrad(const Node& node, std::span<const Type> /*input_types*/) {
  return body_of(node, {{"h"}, {"decay_factor", "epsilon"}, R"(
      square$ = Mul(g$, g$)
      new_h$ = Add(h$, square$)
      decay$ = Mul(count$, decay_factor$)
      slowing$ = Add(one$, decay$)
      r$ = Div(rate$, slowing$)
      root$ = Sqrt(new_h$)
      spread$ = Add(root$, epsilon$)
      direction$ = Div(g$, spread$)
      step$ = Mul(r$, direction$)
      new_x$ = Sub(x$, step$))"});
}

// v = alpha * v + (1 - alpha) * g;  h = beta * h + (1 - beta) * g^2
// r = T > 0 ? R * sqrt(1 - beta^T) / (1 - alpha^T) : R
// x = (1 - norm_coefficient_post) * (x - r * v / (sqrt(h) + epsilon))
std::unique_ptr<Graph> adam(const Node& node, std::span<const Type> /*input_types*/) {
  return body_of(node, {{"v", "h"}, {"alpha", "beta", "epsilon", "norm_coefficient_post"}, R"(
      v_share$ = Sub(one$, alpha$)
      v_kept$ = Mul(alpha$, v$)
      v_added$ = Mul(v_share$, g$)
      new_v$ = Add(v_kept$, v_added$)
      square$ = Mul(g$, g$)
      h_share$ = Sub(one$, beta$)
      h_kept$ = Mul(beta$, h$)
      h_added$ = Mul(h_share$, square$)
      new_h$ = Add(h_kept$, h_added$)
      alpha_power$ = Pow(alpha$, count$)
      beta_power$ = Pow(beta$, count$)
      v_bias$ = Sub(one$, alpha_power$)
      h_bias$ = Sub(one$, beta_power$)
      root_bias$ = Sqrt(h_bias$)
      correction$ = Div(root_bias$, v_bias$)
      corrected$ = Mul(rate$, correction$)
      r$ = Where(started, corrected$, rate$)
      root$ = Sqrt(new_h$)
      spread$ = Add(root$, epsilon$)
      direction$ = Div(new_v$, spread$)
      step$ = Mul(r$, direction$)
      moved$ = Sub(x$, step$)
      shrinking$ = Sub(one$, norm_coefficient_post$)
      new_x$ = Mul(shrinking$, moved$))"});
}

// v = alpha * v + (T > 0 ? beta : 1) * g;  x -= R * (nesterov ? g + alpha * v : v)
std::unique_ptr<Graph> momentum(const Node& node, std::span<const Type> /*input_types*/) {
  enum class Mode { standard, nesterov };
  const std::string_view direction = choice_of<Mode>(node, "mode", {"standard", "nesterov"}) == Mode::nesterov
                                         ? "ahead$ = Mul(alpha$, new_v$) direction$ = Add(g$, ahead$)"
                                         : "direction$ = Identity(new_v$)";
  return body_of(node, {{"v"},
                        {"alpha", "beta"},
                        text_of(R"(
      share$ = Where(started, beta$, one$)
      kept$ = Mul(alpha$, v$)
      added$ = Mul(share$, g$)
      new_v$ = Add(kept$, added$)
      )",
                                direction, R"(
      step$ = Mul(rate$, direction$)
      new_x$ = Sub(x$, step$))")});
}

}  // namespace

Operators update_operators() {
  constexpr std::string_view domain = "ai.onnx.preview.training";
  return {
      {.name = "Adagrad", .body = adagrad, .domain = domain},
      {.name = "Adam", .body = adam, .domain = domain},
      {.name = "Momentum", .body = momentum, .domain = domain},
  };
}

}  // namespace onnxhone
