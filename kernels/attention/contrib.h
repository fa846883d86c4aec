// For the operators of com.microsoft, which gain attributes and inputs with each release of onnxruntime.
#pragma once

#include <initializer_list>
#include <string_view>

#include "kernels/extensions/schemaless.h"

namespace onnxhone {

// Refuses any other attribute.
void allow_attributes(const Node& node, std::initializer_list<std::string_view> names);
// Refuses these attributes, unless they are 0.
void refuse_flags(const Node& node, std::initializer_list<std::string_view> names);
// Refuses the inputs from `first` on. `names` are those of the first few.
void refuse_inputs(const Node& node, int first, std::initializer_list<std::string_view> names);

// Fails unless those of `inputs` that are given hold integers.
void check_integers(const ShapeCall& call, std::initializer_list<int> inputs);

// The attribute "scale", where 0 stands for the default.
std::optional<double> contrib_scale(const Node& node);

}  // namespace onnxhone
