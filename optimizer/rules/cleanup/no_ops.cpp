// Nodes whose result is their first input.
#include "ir/convert.h"
#include "kernels/movement/transpose.h"
#include "kernels/registry.h"
#include "optimizer/lists.h"
#include "optimizer/match.h"
#include "optimizer/rules/cleanup/family.h"

namespace onnxhone {
namespace {

bool keeps_shape(const Node& node) { return have_same_shape(node.input(0), node.output()); }

// With steps forward, only the whole of an axis is as long as the axis.
bool slices_everything(const Node& node) {
  const Query slice(node);
  const std::optional<Ints> steps = slice.has("steps") ? slice.ints("steps") : Ints{};
  return keeps_shape(node) && steps && std::ranges::all_of(*steps, [](int64_t step) { return step > 0; });
}

bool pads_nothing(const Node& node) {
  const std::optional<Ints> pads = Query(node).ints(node.opset() < 2 ? "paddings" : "pads");
  return pads && all_are(*pads, 0);
}

bool pools_single_elements(const Node& node) {
  return all_are(node.get<Ints>("kernel_shape"), 1) && all_are(node.get<Ints>("strides", {}), 1) &&
         all_are(node.get<Ints>("pads", {}), 0);
}

bool gathers_in_order(const Node& node) {
  const Tensor* indices = node.input(1).constant();
  if (!indices || indices->rank() != 1 || !keeps_shape(node)) return false;
  int64_t position = 0;
  return std::ranges::all_of(to_ints(*indices), [&](int64_t index) {
    return (index < 0 ? index + indices->size() : index) == position++;
  });
}

bool does_nothing(const Node& node) {
  switch (node.op()) {
    case Op::Identity: return true;
    case Op::Cast:
    case Op::CastLike: {
      // Saturation turns an infinity of float8e5m2 into a number.
      const ElementType type = node.input(0).element_type();
      return type == node.output().element_type() && type != ElementType::undefined &&
             type != ElementType::float8e5m2;
    }
    case Op::Dropout: return !find_operator(node.schema())->is_random(node);
    case Op::Concat:
    case Op::Max:
    case Op::Mean:
    case Op::Min:
    case Op::Sum: return node.input_count() == 1;
    case Op::Split: return node.output_count() == 1;
    case Op::Transpose:
      return node.find<Ints>("perm") ? std::ranges::is_sorted(permutation(Query(node)))
                                     : node.input(0).rank().value_or(2) < 2;
    case Op::Slice: return slices_everything(node);
    case Op::Pad: return pads_nothing(node);
    case Op::AveragePool:
    case Op::MaxPool: return pools_single_elements(node);
    case Op::Gather: return gathers_in_order(node);
    default: return keeps_shape(node);
  }
}

Outcome remove_no_op(const Node& node, Patch& patch) {
  if (!node.output().is_used() || !does_nothing(node)) return no_match;
  return patch.replace(node, node.input(0));
}

}  // namespace

Rules no_op_rules() {
  using enum Op;
  return {{"remove-no-op",
           "Identity(x), and any node that gives x back unchanged -> x",
           {Cast, CastLike, Concat,  Dropout, Expand, Flatten, Gather, Identity, Max,       MaxPool,  Mean,
            Min,  Pad,      Reshape, Slice,   Split,  Squeeze, Sum,    Tile,     Transpose, Unsqueeze},
           remove_no_op,
           Stage::clean,
           Accuracy::exact},
          {"remove-lone-average",
           "AveragePool(x) with windows of one element -> x, although the sum of -0 is 0",
           {AveragePool},
           remove_no_op,
           Stage::clean,
           Accuracy::rounding}};
}

}  // namespace onnxhone
