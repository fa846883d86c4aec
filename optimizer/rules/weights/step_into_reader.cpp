// layer(x * scale + shift, W, b)  ->  layer(x, W * scale, b + W shift)
// MatMul(a * c, layer(x, W))  ->  MatMul(a, layer(x, W * c))
#include "ir/convert.h"
#include "optimizer/digits.h"
#include "optimizer/rules/weights/crossing.h"
#include "optimizer/rules/weights/family.h"
#include "optimizer/rules/weights/layer_arithmetic.h"
#include "optimizer/rules/weights/upstream.h"

namespace onnxhone {
namespace {

// These keep the cost of a visit constant.
constexpr size_t most_crossed = 8;
constexpr size_t most_readers = 8;

// A step, carried as far as it goes with the flow of data: `end` is map(crossed(x)).
struct Descent {
  const Value& x;
  std::vector<const Node*> crossed;
  const Value* end;
  ChannelMap map;

  const Value& without_step(Patch& patch) const {
    const Value* value = &x;
    for (const Node* node : crossed) value = &patch.copy(*node, 0, *value).output();
    return *value;
  }
};

std::optional<Descent> descend(const Node& node) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  if (!step || is_half_of_gelu(node) || ends_normalization(node)) return std::nullopt;
  Descent descent{step->x, {}, &node.output(), *step};
  while (descent.crossed.size() < most_crossed) {
    const Node* reader = descent.end->sole_reader();
    if (!reader || descent.end->uses()[0].index != 0 || &reader->graph() != &node.graph()) break;
    std::optional<ChannelMap> carried = carried_across(*reader, descent.map, Towards::result);
    if (!carried) break;
    descent.crossed.push_back(reader);
    descent.end = &reader->output();
    descent.map = std::move(*carried);
  }
  return descent;
}

// (x * scale + shift - mean) * gain = (x - (mean - shift) / scale) * (gain * scale)
const Value& normalization_with_map_before(Patch& patch, const WeightedLayer& layer, const Value& x,
                                           const ChannelMap& map) {
  const Numbers scale = for_each_channel(map.scale, layer.out.count);
  const Numbers shift = for_each_channel(map.shift, layer.out.count);
  Numbers gain = to_doubles(*layer.weight().constant());
  Numbers mean = to_doubles(*layer.node.input(3).constant());
  for (int64_t c = 0; c < layer.out.count; ++c) {
    gain[c] *= scale[c];
    mean[c] = (mean[c] - shift[c]) / scale[c];
  }
  Values inputs = layer.node.inputs();
  const auto set_input = [&](int index, const Numbers& numbers) {
    inputs[index] = &patch.constant(converted(Tensor::list(numbers), inputs[index]->element_type()));
    patch.require_finite(*inputs[index]);
  };
  inputs[0] = &x;
  set_input(1, gain);
  set_input(3, mean);
  return patch.copy(layer.node, inputs).output();
}

bool normalization_takes(const WeightedLayer& layer, const ChannelMap& map) {
  if (!layer.node.is(Op::BatchNormalization) || !map.runs_along(1)) return false;
  const std::optional<ChannelStep> step = as_channel_step(layer.node);
  const ElementType type = layer.x().element_type();
  // Runtimes multiply the mean out, so a large shift is no safer there than in the bias.
  return step && !scales_large_shift(map.shift, step->scale, type) && !is_half(type) &&
         digits(layer.node.input(3).element_type()) >= digits(type);
}

Outcome fold_step_downstream(const Node& node, Patch& patch) {
  const std::optional<Descent> descent = descend(node);
  if (!descent || !descent->end->is_used() || descent->end->uses().size() > most_readers) return no_match;
  const ChannelMap& map = descent->map;
  std::vector<WeightedLayer> layers;
  for (const Use& use : descent->end->uses()) {
    const bool is_near = use.index == 0 && !use.node->is_sink() && &use.node->graph() == &node.graph();
    const std::optional<WeightedLayer> layer = is_near ? layer_starting_at(*use.node) : std::nullopt;
    if (!layer || !(layer->in || normalization_takes(*layer, map))) return no_match;
    layers.push_back(*layer);
  }
  const Value& x = descent->without_step(patch);
  for (const WeightedLayer& layer : layers) {
    if (!layer.in) {
      patch.replace(layer.result(), normalization_with_map_before(patch, layer, x, map));
      continue;
    }
    if (const std::string_view why = obstacle_before(layer, map); !why.empty()) return declined(why);
    patch.replace(layer.result(), with_map_before(patch, layer, x, map));
  }
  patch.absorb(node);
  // The Add that a MatMul may need for a bias is less work than a BatchNormalization.
  node.is(Op::BatchNormalization) ? patch.require_no_more_nodes() : patch.require_fewer_nodes();
  return matched;
}

Outcome fold_factor_across_matmul(const Node& node, Patch& patch) {
  const std::optional<Descent> descent = descend(node);
  const Node* product = descent ? descent->end->sole_reader() : nullptr;
  if (!product || !product->is(Op::MatMul) || &product->graph() != &node.graph() ||
      !descent->map.is_one_factor())
    return no_match;
  if (!may_cross_arithmetic(descent->map, descent->x.element_type()))
    return declined("the operands might leave the range of their type");
  const int side = descent->end->uses()[0].index;
  Values operands(2);
  operands[1 - side] = with_map_upstream(patch, {product, 1 - side}, descent->map);
  if (!operands[1 - side]) return declined("no constant of the other operand can take the factor");
  operands[side] = &descent->without_step(patch);
  patch.require_fewer_nodes();
  return patch.replace(*product, patch.copy(*product, operands));
}

}  // namespace

Rules step_into_reader_rules() {
  return {{"fold-step-downstream",
           "BatchNormalization or a constant per channel, then Conv, ConvTranspose, Gemm, MatMul or "
           "BatchNormalization -> the second, with new weights",
           channel_step_operators(), fold_step_downstream, Stage::move, Accuracy::rounding},
          {"fold-factor-across-matmul",
           "MatMul(a * c, b) -> MatMul(a, b * c), where a weight or a factor of b takes c",
           {Op::Mul, Op::Div},
           fold_factor_across_matmul,
           Stage::move,
           Accuracy::rounding}};
}

}  // namespace onnxhone
