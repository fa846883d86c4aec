// x W1 + b1, x W2 + b2, ...  ->  Split(x [W1 W2 ...] + [b1 b2 ...])
#include "ir/traversal.h"
#include "optimizer/rules/layout/parts.h"
#include "optimizer/rules/weights/family.h"
#include "optimizer/rules/weights/layer_arithmetic.h"

namespace onnxhone {
namespace {

// Keeps the cost of a visit constant.
constexpr size_t most_readers = 64;

// The MatMuls of x in the graph of `member`, in their order.
std::vector<WeightedLayer> siblings_of(const Node& member) {
  std::vector<const Node*> readers;
  for (const auto& [reader, index] : member.input(0).uses()) {
    if (index == 0 && reader->is(Op::MatMul) && &reader->graph() == &member.graph())
      readers.push_back(reader);
  }
  sort_nodes(readers);
  std::vector<WeightedLayer> layers;
  for (const Node* reader : readers) {
    const std::optional<WeightedLayer> layer = layer_starting_at(*reader);
    if (layer && layer->result().shape() && layer->weight().rank() == 2 &&
        !is_costly_to_change(layer->weight()))
      layers.push_back(*layer);
  }
  return layers;
}

// Whether each result is only cut into heads of one size. One Reshape before the Split can then do that.
bool are_reshaped_alike(const std::vector<WeightedLayer>& layers) {
  const auto head_size = [](const WeightedLayer& layer) {
    const Node* reader = layer.result().sole_reader();
    const bool adds_axis =
        reader && reader->is(Op::Reshape) && reader->output().rank() == *layer.result().rank() + 1;
    return adds_axis ? reader->output().shape()->back() : Dim::unknown();
  };
  return std::ranges::all_of(
      layers, [&](const WeightedLayer& layer) { return head_size(layer) == head_size(layers[0]); });
}

// The Split copies each result once more. Beside sums of 384 terms that takes up to a tenth of the time, and
// beside sums of 768 a thirtieth. A small result costs less than the nodes that are saved.
bool is_cheap_to_copy(const WeightedLayer& layer) {
  constexpr int64_t long_sum = 512;
  constexpr int64_t few_elements = 4096;
  return layer.in->count >= long_sum || at_most(product(*layer.result().shape()), few_elements);
}

const Value& bias_list(Patch& patch, const WeightedLayer& layer) {
  const Shape shape{layer.out.count};
  if (!layer.bias) return patch.constant(Tensor::zeros(layer.weight().element_type(), shape));
  const Value& list = patch.add(Op::Reshape, {layer.bias}, {{"shape", Ints{-1}}});
  return layer.bias->constant()->size() == layer.out.count ? list
                                                           : patch.add(Op::Tile, {list, patch.ints(shape)});
}

Outcome merge_sibling_matmuls(const Node& node, Patch& patch) {
  const Value& x = node.input(0);
  if (x.uses().size() < 2 || x.uses().size() > most_readers) return no_match;
  const std::vector<WeightedLayer> layers = siblings_of(node);
  if (layers.size() < 2 || &layers[0].node != &node) return no_match;
  const int64_t adds = std::ranges::count_if(layers, &WeightedLayer::bias_add);
  const bool saves_nodes = layers.size() > 2 || adds == 2;
  if (!saves_nodes && !are_reshaped_alike(layers)) return declined("it would not leave fewer nodes");
  if (!std::ranges::all_of(layers, is_cheap_to_copy)) return declined("the Split would cost too much time");

  Values weights;
  Values biases;
  Ints sizes;
  for (const WeightedLayer& layer : layers) {
    weights.push_back(&layer.weight());
    if (adds > 0) biases.push_back(&bias_list(patch, layer));
    sizes.push_back(layer.out.count);
  }
  const Value* all = &patch.copy(node, 1, patch.add(Op::Concat, weights, {{"axis", 1}})).output();
  if (adds > 0) all = &patch.add(Op::Add, {all, patch.add(Op::Concat, biases, {{"axis", 0}})});
  const Node& split = split_along(patch, *all, layers[0].out.axis, sizes);
  for (int i = 0; const WeightedLayer& layer : layers) patch.replace(layer.result(), split.output(i++));
  return matched;
}

}  // namespace

Rules sibling_rules() {
  return {{"merge-sibling-matmuls",
           "x W1 + b1, x W2 + b2, ... -> Split(x [W1 W2 ...] + [b1 b2 ...]), where that leaves fewer nodes",
           {Op::MatMul},
           merge_sibling_matmuls,
           Stage::move,
           Accuracy::rounding}};
}

}  // namespace onnxhone
