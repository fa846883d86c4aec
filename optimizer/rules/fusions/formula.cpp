#include "optimizer/rules/fusions/formula.h"

#include <cmath>

#include "optimizer/match.h"

namespace onnxhone {
namespace {

// The most nodes that one formula is searched for.
constexpr int max_nodes = 16;

// Of a node with two inputs.
std::optional<double> number_at(const Node& node, int side) {
  const Value& operand = node.input(side);
  if (!operand.constant() || operand.constant()->size() != 1) return std::nullopt;
  return operand.rank() <= node.input(1 - side).rank().value_or(0) ? uniform_value(operand) : std::nullopt;
}

void multiply_in(const Value& value, double exponent, Product& product, int& budget) {
  const auto operand = [&](const Value& base, double power) {
    // The root of a product is not the product of the roots.
    if (base.sole_reader() && std::abs(power) == 1) return multiply_in(base, power, product, budget);
    product.powers.push_back({&base, power});
  };
  const Node* node = value.producer();
  switch (node && --budget >= 0 ? node->op() : Op::Other) {
    case Op::Mul:
    case Op::Div:
      for (const int side : {0, 1}) {
        const double power = node->is(Op::Div) && side == 1 ? -exponent : exponent;
        const std::optional<double> number = number_at(*node, side);
        number ? void(product.coefficient *= std::pow(*number, power)) : operand(node->input(side), power);
      }
      return;
    case Op::Neg: product.coefficient = -product.coefficient; return operand(node->input(0), exponent);
    case Op::Reciprocal: return operand(node->input(0), -exponent);
    case Op::Sqrt: return operand(node->input(0), exponent / 2);
    case Op::Pow:
      if (const std::optional<double> power = number_at(*node, 1))
        return operand(node->input(0), exponent * *power);
      break;
    default: break;
  }
  product.powers.push_back({&value, exponent});
}

// The node's result as a line in its other operand.
std::optional<Line> line_of(const Node& node) {
  if (!node.is(Op::Add) && !node.is(Op::Sub) && !node.is(Op::Mul) && !node.is(Op::Div)) return std::nullopt;
  const int side = number_at(node, 1) ? 1 : 0;
  const std::optional<double> number = number_at(node, side);
  if (!number) return std::nullopt;
  const Value* x = &node.input(1 - side);
  if (node.is(Op::Add)) return Line{x, 1, *number};
  if (node.is(Op::Sub)) return side == 1 ? Line{x, 1, -*number} : Line{x, -1, *number};
  if (node.is(Op::Mul)) return Line{x, *number, 0};
  return side == 1 ? std::optional(Line{x, 1 / *number, 0}) : std::nullopt;
}

Polynomial times(const Polynomial& a, const Polynomial& b) {
  Polynomial product(a.size() + b.size() - 1);
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) product[i + j] += a[i] * b[j];
  }
  return product;
}

Polynomial plus(Polynomial a, const Polynomial& b) {
  a.resize(std::max(a.size(), b.size()));
  for (size_t i = 0; i < b.size(); ++i) a[i] += b[i];
  return a;
}

std::optional<Polynomial> polynomial_of(const Value& value, const Value& x, int& budget) {
  if (&value == &x) return Polynomial{0, 1};
  const Node* node = value.producer();
  if (!node || --budget < 0 || node->input_count() != 2 || !node->has_input(0)) return std::nullopt;
  const std::optional<Line> line = line_of(*node);
  const std::optional<Polynomial> first = polynomial_of(line ? *line->x : node->input(0), x, budget);
  if (!first || first->size() > 4) return std::nullopt;
  if (line) return plus(times(*first, {line->slope}), {line->offset});
  if (node->is(Op::Pow)) {
    const std::optional<double> power = number_at(*node, 1);
    if (power != 2 && power != 3) return std::nullopt;
    return times(*first, power == 2 ? *first : times(*first, *first));
  }
  if (!node->is(Op::Add) && !node->is(Op::Mul)) return std::nullopt;
  const std::optional<Polynomial> second = polynomial_of(node->input(1), x, budget);
  if (!second) return std::nullopt;
  return node->is(Op::Add) ? plus(*first, *second) : times(*first, *second);
}

}  // namespace

Product as_product(const Value& value) {
  Product product;
  int budget = max_nodes;
  multiply_in(value, 1, product, budget);
  return product;
}

Line as_line(const Value& value) {
  Line line{&value};
  for (int nodes = 0; nodes < max_nodes && line.x->producer() && (nodes == 0 || line.x->sole_reader());
       ++nodes) {
    const std::optional<Line> step = line_of(*line.x->producer());
    if (!step) break;
    line = {step->x, line.slope * step->slope, line.slope * step->offset + line.offset};
  }
  return line;
}

std::optional<Polynomial> as_polynomial(const Value& value, const Value& x) {
  int budget = max_nodes;
  return polynomial_of(value, x, budget);
}

bool is_about(double actual, double wanted, ElementType type) {
  const double ulp = type == ElementType::float16 ? 0x1p-10 : 0x1p-23;
  return std::abs(actual - wanted) <= 1.5 * ulp * std::abs(wanted);
}

}  // namespace onnxhone
