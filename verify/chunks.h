// Elements of any numeric type as doubles, a piece at a time, so that no whole tensor is widened.
#pragma once

#include <array>

#include "ir/convert.h"

namespace onnxhone {

inline constexpr int64_t chunk_size = 1 << 12;

// Calls `visit(position, elements)` with the element of each tensor at that position.
template <size_t Count, class Visit>
void for_each_element(const std::array<const Tensor*, Count>& tensors, Visit visit) {
  std::array<std::vector<double>, Count> chunks;
  for (int64_t first = 0; first < tensors[0]->size(); first += chunk_size) {
    const int64_t count = std::min(chunk_size, tensors[0]->size() - first);
    for (size_t t = 0; t < Count; ++t) chunks[t] = to_doubles(tensors[t]->part(first, {count}));
    for (int64_t i = 0; i < count; ++i) {
      std::array<double, Count> elements;
      for (size_t t = 0; t < Count; ++t) elements[t] = chunks[t][i];
      visit(first + i, elements);
    }
  }
}

// The tensor with `element(position)` at each position, called in order.
template <class Element>
Tensor tabulate(ElementType type, const Shape& shape, Element element) {
  Tensor tensor(type, shape);
  for (int64_t first = 0; first < tensor.size(); first += chunk_size) {
    Tensor chunk(ElementType::float64, {std::min(chunk_size, tensor.size() - first)});
    for (int64_t position = first; double& value : chunk.writable<double>()) value = element(position++);
    Tensor target = tensor.part(first, chunk.shape());
    convert_into(chunk, target);
  }
  return tensor;
}

// The tensor with `change(element)` in place of each element.
template <class Change>
Tensor map_elements(const Tensor& tensor, Change change) {
  std::vector<double> chunk;
  return tabulate(tensor.type(), tensor.shape(), [&](int64_t position) {
    if (position % chunk_size == 0) {
      chunk = to_doubles(tensor.part(position, {std::min(chunk_size, tensor.size() - position)}));
    }
    return change(chunk[position % chunk_size]);
  });
}

// From 64 random bits, a number from 0 up to 1. The standard's distributions differ between libraries.
inline double unit_fraction(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

}  // namespace onnxhone
