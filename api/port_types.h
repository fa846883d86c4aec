// The types that values of the main graph are declared with when they become inputs or outputs.
#pragma once

#include "ir/model.h"
#include "verify/inputs.h"

namespace onnxhone::api {

// From the value's fact. Sizes that no input names are left open. The model's own outputs keep the names of
// their sizes.
Type inferred_type(const Value& value, bool is_own_output);

// `types` has one for each of `values`. Fills the gaps that inference leaves from a run or, since those may
// be stale, only failing that from the model's declarations. Gives why the model could not be run, if so.
std::string complete_types(const Model& model, const Values& values, const InputSpec& inputs, int threads,
                           std::vector<Type>& types, Strings& notes);

}  // namespace onnxhone::api
