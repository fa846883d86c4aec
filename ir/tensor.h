#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "ir/element_type.h"
#include "ir/shape.h"

namespace onnxhone {

// A dense, row-major array. Copies share the elements, so only the maker of a tensor writes to it.
// The elements may lie in a mapped file, at any alignment.
class Tensor {
 public:
  using Owner = std::shared_ptr<const void>;

  // No tensor at all: false as a condition.
  Tensor() = default;
  // New memory. Numbers are not initialized; strings are empty.
  Tensor(ElementType type, Shape shape);
  // Memory that `owner` keeps alive.
  Tensor(ElementType type, Shape shape, const void* data, Owner owner);

  static Tensor zeros(ElementType type, Shape shape);

  template <class T>
  static Tensor of(Shape shape, const std::vector<T>& values) {
    Tensor tensor(element_type_of<T>(), std::move(shape));
    require(tensor.size() == std::ssize(values), values.size(), " values do not fill ", tensor);
    std::copy(values.begin(), values.end(), tensor.writable<T>().begin());
    return tensor;
  }
  template <class T>
  static Tensor list(const std::vector<T>& values) {
    return of({std::ssize(values)}, values);
  }
  template <class T>
  static Tensor scalar(T value) {
    return of<T>({}, {std::move(value)});
  }

  explicit operator bool() const { return type_ != ElementType::undefined; }
  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  // A negative axis counts from the back.
  int64_t dim(int64_t axis) const { return shape_[resolve_axis(axis, rank())]; }
  int64_t size() const { return size_; }

  // The elements, which must be of type T and aligned.
  template <class T>
  std::span<const T> values() const {
    check_access(element_type_of<T>());
    return {reinterpret_cast<const T*>(data_), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<T> writable() {
    check_access(element_type_of<T>());
    return {reinterpret_cast<T*>(data_), static_cast<size_t>(size_)};
  }

  std::span<const std::byte> bytes() const { return {data_, static_cast<size_t>(size_ * byte_size(type_))}; }
  std::span<std::byte> writable_bytes() { return {data_, bytes().size()}; }

  bool is_aligned() const;
  // Whether no other tensor shares the elements.
  bool is_sole_owner() const { return owner_.use_count() == 1; }
  const Owner& owner() const { return owner_; }

  // Views of the same elements.
  Tensor reshaped(Shape shape) const;
  Tensor part(int64_t first_element, Shape shape) const;
  // `type` must have the same size in memory.
  Tensor reinterpreted(ElementType type) const;

 private:
  void check_access(ElementType wanted) const;

  ElementType type_ = ElementType::undefined;
  Shape shape_;
  int64_t size_ = 0;
  std::byte* data_ = nullptr;
  Owner owner_;
};

// The type and shape, as in float32[2,3].
std::string to_text(const Tensor& tensor);

// The bytes that the elements take in memory. Fails on overflow.
int64_t memory_size(ElementType type, std::span<const int64_t> shape);

// The same type, shape and bits: 0.0 is not -0.0, and a NaN is itself.
bool identical(const Tensor& a, const Tensor& b);
// Equal for identical tensors. Reads only the first few elements, so it is cheap on a mapped weight.
size_t quick_hash(const Tensor& tensor);

}  // namespace onnxhone
