// Questions about lists of numbers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace onnxhone {

template <class T>
bool all_are(const std::vector<T>& values, std::type_identity_t<T> wanted) {
  return std::ranges::count(values, wanted) == std::ssize(values);
}

// Whether each is one more than the one before.
inline bool are_consecutive(std::span<const int64_t> values) {
  return std::ranges::adjacent_find(values, [](int64_t a, int64_t b) { return b != a + 1; }) == values.end();
}

}  // namespace onnxhone
