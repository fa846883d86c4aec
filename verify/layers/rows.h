// The rows of a report on layers.
#pragma once

#include "verify/layers/report.h"
#include "verify/layers/walk.h"

namespace onnxhone {

// Makes the rows of a main graph's values.
class Rows {
 public:
  explicit Rows(const Graph& graph);

  Layer row_of(const Value& value) const;
  Ints depths_of(const std::vector<const Node*>& nodes) const;

 private:
  std::unordered_map<const Node*, int64_t> depths_;
};

// Adds what is known of a layer once both models have run on their own: its type, the accumulated distance
// and the noise. Then it hands the layer to `LayerOptions::on_layer`.
class Surveyor {
 public:
  // `values` are those that `survey` will be called on.
  Surveyor(const Model& original, const RunOptions& run_options, std::span<const NamedDatum> feeds,
           const Values& values, const LayerOptions& options);

  // `theirs` is nothing if the candidate fails before it has made the value.
  void survey(const Value& value, const std::optional<Datum>& theirs, Layer& layer);
  // For a value that we cannot compute: the original goes on from this content.
  void adopt(const Value& value, const Datum& content);

 private:
  std::optional<double> noise_in(const Value& value, const Datum& ours);

  const LayerOptions& options_;
  Walk walk_;
  std::optional<Walk> exact_walk_;
};

// Sets `Layer::values`, so that the report can be read without the model.
void name_layer_nodes(const Graph& original, LayerReport& report);

}  // namespace onnxhone
