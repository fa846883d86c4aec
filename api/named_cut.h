// From the names that a user gives to a cut of the graph.
#pragma once

#include "ir/cut.h"

namespace onnxhone::api {

// `from` and `to` are as in ExtractOptions. Fails on a name that the main graph lacks, and on a cut that is
// not closed.
Cut named_cut(const Graph& graph, const Strings& from, const Strings& to, Strings& notes);

}  // namespace onnxhone::api
