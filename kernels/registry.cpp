#include "kernels/registry.h"

#include <utility>

#include "kernels/attention/family.h"
#include "kernels/containers/family.h"
#include "kernels/control/family.h"
#include "kernels/custom_operators.h"
#include "kernels/extensions/family.h"
#include "kernels/generators/family.h"
#include "kernels/linear/family.h"
#include "kernels/math/family.h"
#include "kernels/ml/family.h"
#include "kernels/movement/family.h"
#include "kernels/network/family.h"
#include "kernels/quantized/family.h"
#include "kernels/reduction/family.h"
#include "kernels/signal/family.h"
#include "kernels/text/family.h"
#include "kernels/training/family.h"
#include "kernels/vision/family.h"

namespace onnxhone {
namespace {

auto key_of(const Operator& op) { return std::pair(op.domain, op.name); }

Operators collect() {
  Operators operators = joined({
      attention_operators(),
      container_operators(),
      control_operators(),
      extension_operators(),
      generator_operators(),
      linear_operators(),
      math_operators(),
      ml_operators(),
      movement_operators(),
      network_operators(),
      quantized_operators(),
      reduction_operators(),
      signal_operators(),
      text_operators(),
      training_operators(),
      vision_operators(),
  });
  std::ranges::stable_sort(operators, {}, key_of);
  return operators;
}

std::span<const Operator> operators_named(std::string_view domain, std::string_view name) {
  return std::ranges::equal_range(all_operators(), std::pair(domain, name), {}, key_of);
}

// Every node is looked up several times, so the standard operators are not searched for by name.
std::span<const Operator> operators_for(const Schema& schema) {
  static const auto standard = [] {
    std::array<std::span<const Operator>, op_count - 1> by_op;
    for (size_t i = 0; i < by_op.size(); ++i) by_op[i] = operators_named("", name_of(static_cast<Op>(i)));
    return by_op;
  }();
  return schema.op == Op::Other ? operators_named(schema.domain, schema.name)
                                : standard[static_cast<size_t>(schema.op)];
}

}  // namespace

Operators joined(std::initializer_list<Operators> lists) {
  Operators all;
  for (const Operators& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::span<const Operator> all_operators() {
  static const Operators operators = collect();
  return operators;
}

const Operator* find_operator(const Schema& schema) {
  for (const Operator& op : operators_for(schema)) {
    const bool covered = schema.opset >= 1 && schema.opset <= op.last_opset;
    if (covered && schema.is_defined() != op.has(Trait::no_schema)) return &op;
  }
  return schema.is_defined() ? nullptr : find_custom_operator(schema);
}

}  // namespace onnxhone
