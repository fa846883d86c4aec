#pragma once

#include <span>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxhone {

// For each feed, the input of the main graph that it is for. Fails unless there is one, the datum fits it,
// and no other feed is for it.
Values inputs_for(const Graph& graph, std::span<const NamedDatum> feeds);

// The first input that has no initializer and is not among `fed`. Null if there is none.
const Value* missing_input(const Graph& graph, const Values& fed);

}  // namespace onnxhone
