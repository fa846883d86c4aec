#pragma once

#include "interpreter/interpreter.h"
#include "verify/generator.h"

namespace onnxhone {

// Whether, on this draw, the model reads or computes NaN or an infinity, or casts to int32 an int64 that does
// not fit. Those within a model that has finite inputs and outputs count only if the draw was made to provoke
// them: an attention mask holds them on any input.
bool has_wild_values(Interpreter& runner, const Draw& draw);

}  // namespace onnxhone
