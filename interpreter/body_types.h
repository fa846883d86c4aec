#pragma once

#include <span>
#include <vector>

#include "interpreter/engine.h"

namespace onnxhone {

// The types of a body's outputs in a run that does not enter it. `captured` are the data of `captures`.
// What inference cannot tell is taken from the body's declarations.
std::vector<Type> body_types(const Engine& engine, const Graph& body, std::span<const Type> inputs,
                             const Values& captures, std::span<const Datum> captured);

}  // namespace onnxhone
