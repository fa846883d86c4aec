// The operators of com.microsoft have no schema here, so these checks stand in for one.
#pragma once

#include <initializer_list>
#include <string_view>

#include "kernels/shape_call.h"

namespace onnxhone {

inline constexpr std::string_view contrib_domain = "com.microsoft";

// Refuses any other attribute.
void allow_attributes(const Node& node, std::initializer_list<std::string_view> names);
// Refuses these attributes, unless they are 0.
void refuse_flags(const Node& node, std::initializer_list<std::string_view> names);
// Refuses the inputs from `first` on, whose names begin with `names`, and more than `outputs` results.
void refuse_extra_operands(const Node& node, int first, std::initializer_list<std::string_view> names,
                           int outputs);

// Input 0 is an ordinary float, and so are those of `floating` that are given, all of one type. Those of
// `integral` are integers.
void check_element_types(const ShapeCall& call, std::initializer_list<int> floating,
                         std::initializer_list<int> integral);

// The attribute "scale", where 0 stands for the default.
std::optional<double> contrib_scale(const Node& node);

}  // namespace onnxhone
