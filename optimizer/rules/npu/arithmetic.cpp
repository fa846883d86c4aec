// Rules 13 and 14: a - b -> a + (-b), and a / b -> a * (1 / b).
#include "optimizer/rules/npu/family.h"
#include "optimizer/rules/npu/scaling.h"

namespace onnxhone {
namespace {

const Value& negated(Patch& patch, const Value& x) {
  if (const Node* negation = x.producer_if(Op::Neg)) return negation->input(0);
  const std::optional<int64_t> channels = channel_count(x);
  // Opset 13 has a Neg of bfloat16, but no such BatchNormalization.
  const bool takes_type = patch.schema(Op::BatchNormalization).input(0)->takes(x.element_type());
  if (x.constant() || !channels || x.rank() < 3 || !takes_type) return patch.add(Op::Neg, {x});
  return normalized(patch, x, {.scale = {-1}}, *channels);
}

Outcome sub_to_add(const Node& node, Patch& patch) {
  if (const std::string_view why = type_obstacle(node); !why.empty()) return declined(why);
  return patch.replace(node, patch.add(Op::Add, {node.input(0), negated(patch, node.input(1))}));
}

Outcome div_to_mul(const Node& node, Patch& patch) {
  if (const std::string_view why = type_obstacle(node); !why.empty()) return declined(why);
  if (const std::string_view why = reciprocal_obstacle(node); !why.empty()) return declined(why);
  return patch.replace(node, patch.add(Op::Mul, {node.input(0), patch.add(Op::Reciprocal, {node.input(1)})}));
}

}  // namespace

Rules npu_arithmetic_rules() {
  return {
      {"sub-to-add",
       "a - b -> a + BatchNormalization(b) with scale -1, or a + Neg(b)",
       {Op::Sub},
       sub_to_add,
       stage_of_row(13),
       Accuracy::rounding},
      {"div-to-mul",
       "a / b -> a * Reciprocal(b)",
       {Op::Div},
       div_to_mul,
       stage_of_row(14),
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
