// From nodes to a Rearrangement and back. A run is a chain of Reshape, Flatten, Squeeze, Unsqueeze,
// Transpose, DepthToSpace and SpaceToDepth.
#pragma once

#include "optimizer/rules/layout/rearrangement.h"
#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {

// Rules look no further, so that time stays linear. A longer run shrinks piece by piece.
inline constexpr size_t longest_run = 8;

// What a node of a run does. Nothing for any other, or if a rank is unknown or the tensor is always empty.
std::optional<Rearrangement> rearrangement_of(const Node& node);

struct Run {
  const Value* source;
  const Value* result;
  Rearrangement order;
  // The nodes that go if `result` loses its readers, and those among them that copy the elements.
  int nodes = 0, copies = 0;
};

// All runs in its graph that end at `result`, from the one with no node to the longest.
std::vector<Run> runs_into(const Value& result);
// The longest run from `source` on in which each node is the only reader of its input.
Run run_from(const Value& source);

// The fewest nodes that rearrange a tensor of the shape `from`, and give it the shape `to`.
std::optional<Route> shortest_route(const Dims& from, const Rearrangement& order, const Dims& to,
                                    ElementType type, int opset);

// Whether runtimes have DepthToSpace and SpaceToDepth for the type.
inline bool has_block_kernels(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float64;
}

}  // namespace onnxhone
