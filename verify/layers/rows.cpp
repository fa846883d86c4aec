#include "verify/layers/rows.h"

#include "verify/layers/distance.h"
#include "verify/layout.h"
#include "verify/rounding.h"

namespace onnxhone {

Rows::Rows(const Graph& graph) {
  for (const Node& node : graph.nodes()) depths_.emplace(&node, depths_.size());
}

Layer Rows::row_of(const Value& value) const {
  const Node* node = value.producer();
  if (!node) return {.value = value.name};
  return {.value = value.name, .node = node->name, .op_type = node->op_type(), .depth = depths_.at(node)};
}

Ints Rows::depths_of(const std::vector<const Node*>& nodes) const {
  Ints depths;
  for (const Node* node : nodes) depths.push_back(depths_.at(node));
  return depths;
}

Surveyor::Surveyor(const Model& original, const RunOptions& run_options, std::span<const NamedDatum> feeds,
                   const Values& values, const LayerOptions& options)
    : options_(options), walk_(original, run_options, feeds) {
  if (options.measure_noise) exact_walk_.emplace(original, in_float64(run_options), feeds);
  for (const Value* value : values) {
    walk_.hold(*value);
    if (exact_walk_) exact_walk_->hold(*value);
  }
}

std::optional<double> Surveyor::noise_in(const Value& value, const Datum& ours) {
  if (!exact_walk_) return std::nullopt;
  try {
    const std::optional<Distance> error = distance_between(exact_walk_->get(value), ours);
    exact_walk_->release(value);
    return error ? std::optional(error->relative_rms) : std::nullopt;
  } catch (const Error&) {
    // Other roundings have led that run another way.
    exact_walk_.reset();
    return std::nullopt;
  }
}

void Surveyor::adopt(const Value& value, const Datum& content) {
  walk_.set(value, content);
  if (exact_walk_) exact_walk_->set(value, content);
}

void Surveyor::survey(const Value& value, const std::optional<Datum>& theirs, Layer& layer) {
  const Datum ours = walk_.get(value);
  walk_.release(value);
  layer.type = outline(ours);
  layer.noise = noise_in(value, ours);
  if (!theirs || !ours.is_tensor() || !theirs->is_tensor()) return;
  Tensor arranged = theirs->tensor();
  const bool has_layout = layer.axes.empty() || std::ssize(layer.axes) == arranged.rank();
  if (layer.local && has_layout && arranged.size() == ours.tensor().size()) {
    arranged = in_original_layout(arranged, layer.axes, ours.tensor().shape());
    layer.accumulated = distance_between(ours, arranged);
  }
  if (options_.on_layer) options_.on_layer(layer, ours.tensor(), arranged);
}

void name_layer_nodes(const Graph& original, LayerReport& report) {
  Strings names;
  for (const Node& node : original.nodes()) {
    const auto first = std::ranges::find_if(node.outputs(), [](const Value* v) { return !v->name.empty(); });
    names.push_back(first == node.outputs().end() ? "" : (*first)->name);
  }
  for (Layer& layer : report.layers) {
    for (const int64_t position : layer.nodes) layer.values.push_back(names.at(position));
  }
}

}  // namespace onnxhone
