// Graphs that define an operator in terms of others. Each is the body as `node` calls it: see `instantiate`.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "ir/graph.h"

namespace onnxhone {

// The body that the ONNX specification gives. `input_types` has an entry for each input, left out or not.
std::unique_ptr<Graph> standard_body(const Node& node, std::span<const Type> input_types);

// From a function in ONNX's text syntax, with its own opset imports.
std::unique_ptr<Graph> body_from_text(const Node& node, const std::string& function);

}  // namespace onnxhone
