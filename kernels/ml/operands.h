// How the operators of ai.onnx.ml read their attributes and their features.
#pragma once

#include <initializer_list>

#include "kernels/operator.h"

namespace onnxhone::ml {

using Names = std::initializer_list<std::string_view>;

// A list attribute, empty if it is left out.
template <class List>
const List& list_of(const Node& node, std::string_view name) {
  static const List none;
  const List* found = node.find<List>(name);
  return found ? *found : none;
}

// A list may come under one name per element type. This is the one that has elements, as an aligned tensor
// of rank 1; if none has, an empty one. Fails if several have.
Tensor any_list(const Node& node, Names names);
// The same, but it fails if none has elements.
Tensor required_list(const Node& node, Names names);

void require_length(std::string_view name, size_t length, int64_t expected);

// An input of the shape [rows,features], or [features] for a single row.
struct Batch {
  Dim rows, features;
};
Batch batch_of(const Dims& shape);

// Input 0 as a float64 matrix with a row per example.
Tensor feature_matrix(const KernelCall& call);

// `converted`, in memory that counts against the run's limit.
Tensor converted_in(const KernelCall& call, const Tensor& source, ElementType type);

inline std::span<const double> row_of(const Tensor& matrix, int64_t row) {
  return matrix.values<double>().subspan(row * matrix.shape().back(), matrix.shape().back());
}
inline std::span<double> writable_row(Tensor& matrix, int64_t row) {
  return matrix.writable<double>().subspan(row * matrix.shape().back(), matrix.shape().back());
}

}  // namespace onnxhone::ml
