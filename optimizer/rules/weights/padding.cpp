// window(Pad(x, p), pads = q)  ->  window(x, pads = p + q)
#include <limits>

#include "ir/convert.h"
#include "kernels/linear/window.h"
#include "kernels/movement/pad.h"
#include "optimizer/lists.h"
#include "optimizer/match.h"
#include "optimizer/rules/weights/family.h"

namespace onnxhone {
namespace {

// As a window lists them, if the Pad only adds constant amounts to spatial axes.
std::optional<Ints> spatial_pads(const Node& pad) {
  const std::vector<PadAmount> amounts = pad_amounts(Query(pad));
  Dims before;
  Dims after;
  for (size_t axis = 0; const PadAmount& amount : amounts) {
    if (axis++ < 2) {
      if (amount.before != 0 || amount.after != 0) return std::nullopt;
    } else {
      before.push_back(amount.before);
      after.push_back(amount.after);
    }
  }
  before.insert(before.end(), after.begin(), after.end());
  const auto adds = [](const Dim& amount) { return at_most(0, amount); };
  return std::ranges::all_of(before, adds) ? to_constants(before) : std::nullopt;
}

bool is_never_negative(const Value& x) {
  if (const Node* clip = x.producer_if(Op::Clip)) {
    const Query bounds(*clip);
    const Tensor low = bounds.constant("min");
    const Tensor high = bounds.constant("max");
    return low && to_double(low) >= 0 && (!bounds.has("max") || (high && to_double(high) >= 0));
  }
  return x.element_type() == ElementType::uint8 || x.producer_if(Op::Relu) || x.producer_if(Op::Sigmoid) ||
         x.producer_if(Op::Abs);
}

// Whether the padding is what the node takes its own to be. That of a MaxPool never wins.
bool fills_alike(const Node& node, const Node& pad) {
  const Tensor value = pad_mode(pad) == PadMode::constant ? pad_value(Query(pad)) : Tensor();
  if (!value) return false;
  const double fill = to_double(value);
  if (!node.is(Op::MaxPool)) return fill == 0;
  return fill == -std::numeric_limits<double>::infinity() || (fill <= 0 && is_never_negative(pad.input(0)));
}

// Runtimes refuse a pool that has an empty input, or a window of padding alone.
bool always_meets_input(const Window& window, std::span<const Dim> sizes) {
  for (int64_t i = 0; i < window.rank(); ++i) {
    const int64_t before = window.pads[i];
    const int64_t after = window.pads[i + window.rank()];
    if (!below(0, sizes[i]) || std::max(before, after) >= window.kernel[i] || window.dilations[i] != 1)
      return false;
  }
  return true;
}

Outcome fold_pad(const Node& node, Patch& patch) {
  const Node* pad = node.input(0).producer_if(Op::Pad);
  if (!pad || !pad->input(0).shape()) return no_match;
  const Value& x = pad->input(0);
  if (!fills_alike(node, *pad)) return declined("the Pad fills with something else than the window does");
  const std::optional<Ints> added = spatial_pads(*pad);
  if (!added) return declined("the Pad does not just add constant amounts to spatial axes");
  std::optional<Window> window = explicit_window(node);
  if (!window || window->pads.size() != added->size()) return declined("the window's padding is not known");

  Attributes changes;
  if (node.is(Op::AveragePool)) {
    const bool pads = !all_are(window->pads, 0);
    if (pads && !node.flag("count_include_pad")) return declined("only some of the padding would count");
    changes.push_back({"count_include_pad", 1});
  }
  std::ranges::transform(window->pads, *added, window->pads.begin(), checked_add);
  if (!node.is(Op::Conv)) {
    // Such a pool drops a last window that starts in its own padding, but not one in that of a Pad.
    if (node.flag("ceil_mode")) return declined("the pool rounds its size up");
    if (node.has_output(1)) return declined("the indices would change");
    if (!always_meets_input(*window, spatial_part(*x.shape())))
      return declined("a window might miss the input");
  }
  changes.push_back({"pads", window->pads});
  Values inputs = node.inputs();
  inputs[0] = &x;
  return patch.replace(node, patch.copy(node, inputs, std::move(changes), {"auto_pad"}));
}

}  // namespace

Rules padding_rules() {
  return {{"fold-pad",
           "Pad, then Conv, AveragePool or MaxPool -> the second, with more padding",
           {Op::Conv, Op::AveragePool, Op::MaxPool},
           fold_pad,
           Stage::simplify,
           Accuracy::rounding}};
}

}  // namespace onnxhone
