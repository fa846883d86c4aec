// Weighs what a model declares against what inference has found.
#pragma once

#include "ir/model.h"

namespace onnxhone::api {

// Whether inference starts from the value's declaration, which must therefore stay.
bool is_given(const Model& model, const Value& value);

// Whether the declaration has a type or a rank that the value's fact lacks, and does not contradict it.
bool declaration_says_more(const Value& value);

// Brings up to date what the model declares, but for its inputs and outputs. Adds no declaration.
void refresh_declarations(Model& model);

// Adds a note if ONNX's checker may refuse the model once its true sizes are declared.
void note_disputed_sizes(const Graph& graph, Strings& notes);

// For a model that is about to be rewritten or cut.
void note_lost_training_info(const Model& model, Strings& notes);

}  // namespace onnxhone::api
