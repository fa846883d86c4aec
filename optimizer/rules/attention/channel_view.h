// Follows elements back through the nodes that only move or select them.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace onnxhone {

// Some channels of a tensor. The `axes`, such as batch and token, are taken whole. All others have constant
// sizes, and a channel is a position among them, counted in row-major order.
struct ChannelView {
  const Value* value;
  Ints axes;
  Ints channels;

  // All channels, in order. Nothing if their number is 0, not constant, or more than a layer has.
  static std::optional<ChannelView> of(const Value& value, Ints axes);

  // The same elements in the input of the Transpose, Slice, Split, Gather or reshaping node that made them.
  std::optional<ChannelView> earlier() const;

  // How many channels the value has.
  int64_t width() const;
};

}  // namespace onnxhone
