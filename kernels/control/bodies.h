// What If, Loop and Scan have in common.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

// Fails unless the graph in `attribute` has this many inputs and outputs.
void check_arity(const Node& node, std::string_view attribute, int inputs, int outputs);

// The element of an input that must have exactly one, such as a condition. It may be unknown.
Dim single_element(const ShapeCall& call, int input, ElementType type, std::string_view role);
int64_t single_element(const Datum& datum, ElementType type, std::string_view role);

Type without_shapes(const Type& type);

// What holds for a value that has one type or the other, where ONNX demands that they differ only in shape.
Type either_type(const Type& a, const Type& b);

}  // namespace onnxhone
