// What an operator that has no schema must do for itself.
#pragma once

#include <initializer_list>

#include "kernels/operator.h"

namespace onnxhone {

// Gives each entry Trait::no_schema and its domain. In ai.onnx, an entry yields to a standard operator of its
// name from the opset that brings that one.
Operators in_default_domain(Operators operators);
Operators in_microsoft_domain(Operators operators);

struct Arity {
  std::vector<int> required = {0};
  int most_inputs = 1;
  int most_outputs = 1;
};
void check_arity(const Node& node, const Arity& arity = {});

// Refuses any other attribute: the operators of com.microsoft gain some with each release of onnxruntime.
void allow_attributes(const Node& node, std::initializer_list<std::string_view> names);
// Refuses these attributes, unless they are 0.
void refuse_flags(const Node& node, std::initializer_list<std::string_view> names);
// Refuses the inputs from `first` on. `names` are those of the first few.
void refuse_inputs(const Node& node, int first, std::initializer_list<std::string_view> names);

// Fails unless those of `inputs` that are given have one type, and it is one that models compute in.
void check_floats(const ShapeCall& call, std::initializer_list<int> inputs);
// Fails unless those that are given hold integers.
void check_integers(const ShapeCall& call, std::initializer_list<int> inputs);

// The rule of a function of one tensor of floats.
void float_function_shape(ShapeCall& call);

}  // namespace onnxhone
