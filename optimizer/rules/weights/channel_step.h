#pragma once

#include <optional>
#include <vector>

#include "optimizer/patch.h"

namespace onnxhone {

// A node that computes x * scale + shift, with finite constants for each channel on axis 1 of x.
struct ChannelStep {
  const Value& x;
  std::vector<double> scale, shift;

  bool scales() const;
  bool shifts() const;
};

// For a BatchNormalization that is not training, or an Add, Sub, Mul or Div of floats and a constant.
std::optional<ChannelStep> as_channel_step(const Node& node);

}  // namespace onnxhone
