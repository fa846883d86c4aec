// Reading the attributes and inputs of a node, for every family.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "kernels/kernel_call.h"

namespace onnxhone {

// A string attribute as an enumerator. `names` are in the order of the enumeration, and the first is the
// default. Fails on any other string.
template <class Enum>
Enum choice_of(const Node& node, std::string_view attribute, std::initializer_list<std::string_view> names) {
  const auto* given = node.find<std::string>(attribute);
  if (!given) return Enum{};
  const auto* found = std::ranges::find(names, *given);
  if (found == names.end()) fail(attribute, " must be one of ", join(names, ", "), ", not ", quote(*given));
  return static_cast<Enum>(found - names.begin());
}

// No tensor if it is left out.
inline Tensor optional_input(const KernelCall& call, int index) {
  return call.has_input(index) ? call.input(index) : Tensor();
}

// As a ShapeCall takes them.
inline std::vector<const Fact*> input_facts(const Node& node) {
  std::vector<const Fact*> facts;
  for (const Value* input : node.inputs()) facts.push_back(input ? &input->fact : nullptr);
  return facts;
}

}  // namespace onnxhone
