#include "interpreter/disputed_sizes.h"

#include "kernels/linear/window.h"

namespace onnxhone {
namespace {

using ValueSet = std::unordered_set<const Value*>;

constexpr int64_t agreeing_opset = 22;

// Old exporters wrote negative axes before the operators had them. Runtimes count from the back, but libonnx
// skips them, as it does those of such a Squeeze that are out of order.
bool has_skipped_axis(const Node& node) {
  if (!(node.is(Op::Squeeze) || node.is(Op::Unsqueeze)) || node.opset() >= 11) return false;
  const Ints axes = node.get<Ints>("axes", {});
  return std::ranges::any_of(axes, [](int64_t axis) { return axis < 0; }) ||
         (node.is(Op::Squeeze) && !std::ranges::is_sorted(axes));
}

bool is_pool(const Node& node) {
  return node.is(Op::MaxPool) || node.is(Op::AveragePool) || node.is(Op::LpPool);
}

// libonnx rounds a negative quotient towards 0, and so may count a window where there is none.
bool pools_empty_image(const Node& node) {
  const Dims* shape = is_pool(node) ? node.input(0).shape() : nullptr;
  return shape && shape->size() > 2 && std::count(shape->begin() + 2, shape->end(), Dim(0)) > 0;
}

// The specification forbids both at once. Runtimes go by auto_pad, and libonnx by the pads.
bool has_two_paddings(const Node& node) {
  const auto* automatic = node.find<std::string>("auto_pad");
  const Ints* pads = automatic ? node.find<Ints>("pads") : nullptr;
  return pads && *automatic != "NOTSET" && !automatic->empty() &&
         (*automatic != "VALID" || std::ranges::any_of(*pads, std::identity()));
}

bool is_misread(const Node& node) {
  return has_disputed_size(node) || pools_empty_image(node) || has_two_paddings(node) ||
         has_skipped_axis(node);
}

void spread(const Graph& graph, ValueSet& disputed) {
  const auto has_any = [&](const Values& values) {
    return std::ranges::any_of(values, [&](const Value* value) { return disputed.contains(value); });
  };
  for (const Node& node : graph.nodes()) {
    const bool reads_one = has_any(node.inputs());
    bool makes_one = reads_one || is_misread(node);
    for (const Graph* body : node.bodies()) {
      if (reads_one) disputed.insert(body->inputs().begin(), body->inputs().end());
      spread(*body, disputed);
      makes_one |= has_any(body->outputs());
    }
    if (makes_one) disputed.insert(node.outputs().begin(), node.outputs().end());
  }
}

}  // namespace

// The shape rules of these two leave open what is disputed, and nothing else.
bool has_disputed_constant(const Node& node) {
  const auto is_known = [](const Value* input) { return !input || input->constant(); };
  return (node.is(Op::Slice) || node.is(Op::Squeeze)) && !node.output().type().static_shape() &&
         std::ranges::all_of(node.inputs(), is_known);
}

bool has_disputed_size(const Node& node) {
  if (!is_pool(node) || node.graph().opsets().version() >= agreeing_opset) return false;
  const Dims *input = node.input(0).shape(), *result = node.output(0).shape();
  if (!input || !result || !node.flag("ceil_mode")) return false;
  // Automatic pads leave no window overhanging, unless the stride is longer than the kernel.
  const Window window = explicit_window(node).value_or(read_window(node));
  for (int64_t i = 0; i < window.rank(); ++i) {
    const Dim padded = input->at(i + 2) + (window.pads[i] + window.pads[i + window.rank()]);
    const int64_t span = (window.kernel[i] - 1) * window.dilations[i] + 1;
    if (padded.is_constant() && ceil_div(padded - span, window.strides[i]) + 1 != result->at(i + 2))
      return true;
  }
  return false;
}

ValueSet disputed_values(const Graph& graph) {
  ValueSet disputed;
  spread(graph, disputed);
  return disputed;
}

}  // namespace onnxhone
