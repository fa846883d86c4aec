#pragma once

#include "ir/tensor.h"

namespace onnxhone {

class OutputFile;

// Writes a comment with the type and shape, then a line for each element, in row-major order. A float is
// read back exactly, whether as its own type or as a double. A complex number is two floats, a bool is 0 or
// 1, and a string is in quotes, with \xNN for a backslash and for what cannot be printed.
void write_elements_as_text(OutputFile& file, const Tensor& tensor);

}  // namespace onnxhone
