#pragma once

#include <optional>
#include <vector>

#include "optimizer/patch.h"

namespace onnxhone {

using Numbers = std::vector<double>;

// x * scale + shift, with finite numbers for each position on one axis of x.
struct ChannelMap {
  // Nothing if all elements are treated alike. The lists then hold one number each.
  std::optional<int64_t> axis;
  Numbers scale{1}, shift{0};

  // Drops the axis if the numbers do not vary along it.
  static ChannelMap along(int64_t axis, Numbers scale, Numbers shift);

  bool scales() const;
  bool shifts() const;
  bool is_one_factor() const { return !axis && !shifts(); }
  bool runs_along(int64_t channel_axis) const { return !axis || axis == channel_axis; }
  bool operator==(const ChannelMap&) const = default;
};

// A number for each channel, from a list that has them or has one for all.
Numbers for_each_channel(const Numbers& numbers, int64_t channels);

// A node that applies a ChannelMap to floats of a known rank, and keeps their shape.
struct ChannelStep : ChannelMap {
  const Value& x;
};

// For a BatchNormalization that is not training, a depthwise Conv with a kernel of one element, and an Add,
// Sub, Mul or Div with a constant.
std::optional<ChannelStep> as_channel_step(const Node& node);
inline std::vector<Op> channel_step_operators() {
  return {Op::BatchNormalization, Op::Conv, Op::Add, Op::Sub, Op::Mul, Op::Div};
}

// Whether each position of a Conv's result reads just the same position of its input.
bool is_pointwise(const Node& conv);

}  // namespace onnxhone
