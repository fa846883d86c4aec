// What a comparison layer by layer is asked, and what it finds. See docs/verification.md.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/attribute.h"
#include "ir/tensor.h"

namespace onnxhone {

// How far a tensor of the candidate is from the original's. NaN and infinity count in the share alone.
struct Distance {
  double max_absolute = 0;
  // `max_absolute` over the largest magnitude in the original.
  double max_relative = 0;
  // The RMS of the difference over that of the original.
  double relative_rms = 0;
  double share_differing = 0;
  double cosine = 1;
};

// Why two values are taken to stand for each other.
enum class Pairing { output, name, rewrite, content, structure };

// A value of the original's main graph that has a partner in the candidate, with the nodes that lead to it.
struct Layer {
  enum class Status {
    agrees,
    differs,
    // Random numbers or made-up ones flow into it.
    unchecked,
  };

  std::string value, candidate_value;
  // Of the original's node that makes the value. `depth` is its position among the main graph's nodes.
  std::string node, op_type;
  int64_t depth = 0;
  // In the original's run, as in float32[1,64,56,56].
  std::string type;
  Pairing pairing = Pairing::name;
  // The candidate's axes in the original's order. Empty if the elements are in the same order.
  Ints axes;

  Status status = Status::agrees;
  // If it differs: how, in a line.
  std::string cause;
  // Where each model ran on its own, and where both had the same inputs to this layer. Nothing if the two
  // values cannot be compared element by element.
  std::optional<Distance> accumulated, local;
  // The local error over the original's local rounding error. Only where that had to be measured.
  std::optional<double> error_ratio;
  // The original's accumulated rounding error, as `relative_rms` against a float64 run.
  std::optional<double> noise;
  // If it differs: the nodes of each model that lie between the layers before it and this one, in order. Each
  // is given by its position among the main graph's nodes.
  Ints nodes, candidate_nodes;
  // The first output of each of `nodes`.
  std::vector<std::string> values;
};

struct LayerReport {
  // The inputs that the figures are from, as in: x float32[2,3]
  std::string inputs;
  // By depth.
  std::vector<Layer> layers;

  // Null if none differs.
  const Layer* first_difference() const {
    const auto found = std::ranges::find(layers, Layer::Status::differs, &Layer::status);
    return found == layers.end() ? nullptr : &*found;
  }
};

struct LayerOptions {
  // From a log of rewrites: the candidate's name for a value of the original, where that has changed.
  std::map<std::string, std::string> aliases;
  // Whether to pay for `Layer::noise`.
  bool measure_noise = false;
  // Called once for each layer of the report that is a tensor, with what each model made on its own. The
  // candidate's tensor is in the original's layout, if it has one.
  std::function<void(const Layer& layer, const Tensor& original, const Tensor& candidate)> on_layer;
};

// Of a layer that differs: which it is and how it differs, in a sentence.
std::string to_text(const Layer& layer);

// The names of the enumerators.
std::string to_text(Pairing pairing);
std::string to_text(Layer::Status status);

}  // namespace onnxhone
