// Elements of any numeric type as doubles, a piece at a time, so that no whole tensor is widened.
#pragma once

#include <array>
#include <tuple>

#include "ir/convert.h"

namespace onnxhone {

inline constexpr int64_t chunk_size = 1 << 10;

// Fills `chunk` with the elements from `first` on.
void read_doubles(const Tensor& tensor, int64_t first, std::span<double> chunk);

// Calls `visit(position, elements)` with the element of each tensor at that position. It is inlined so that
// the caller's sums stay in registers.
template <size_t Count, class Visit>
[[gnu::always_inline]] inline void for_each_element(const std::array<const Tensor*, Count>& tensors,
                                                    Visit visit) {
  const int64_t size = tensors[0]->size();
  std::array<std::array<double, chunk_size>, Count> chunks;
  for (int64_t first = 0; first < size; first += chunk_size) {
    const int64_t count = std::min(chunk_size, size - first);
    for (size_t t = 0; t < Count; ++t) read_doubles(*tensors[t], first, std::span(chunks[t]).first(count));
    for (int64_t i = 0; i < count; ++i)
      visit(first + i, std::apply([&](const auto&... chunk) { return std::array{chunk[i]...}; }, chunks));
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
  std::array<double, chunk_size> chunk;
  return tabulate(tensor.type(), tensor.shape(), [&](int64_t position) {
    if (position % chunk_size == 0) {
      read_doubles(tensor, position, std::span(chunk).first(std::min(chunk_size, tensor.size() - position)));
    }
    return change(chunk[position % chunk_size]);
  });
}

// From 64 random bits, a number from 0 up to 1. The standard's distributions differ between libraries.
inline double unit_fraction(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

}  // namespace onnxhone
