// How operators treat rounding errors.
#pragma once

#include <span>

#include "ir/graph.h"

namespace onnxhone {

// Whether the node's results are copies of elements of this input.
bool moves_input(const Node& node, int input);

bool is_random(const Node& node);

// Whether the least change of an input may change a result by much: a discontinuous or a random step.
bool makes_decision(const Node& node, std::span<const Datum> inputs);
// Of a node that makes a decision: whether this input has a part in it.
bool decides_on(const Node& node, int input);
// Of a node that makes a decision: whether the results depend on nothing else.
bool only_decides(const Node& node);

// Whether the node computes with this input, so that the rounding of its results is that of a change of
// about an ulp in it.
bool rounds_input(const Node& node, int input);

}  // namespace onnxhone
