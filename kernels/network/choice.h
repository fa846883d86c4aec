#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "ir/graph.h"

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

}  // namespace onnxhone
