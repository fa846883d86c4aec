#include "kernels/control/stack.h"

namespace onnxhone {
namespace {

// Copies `count` runs of `length` elements. The strides are the distances between runs.
struct Runs {
  int64_t count, length;
  int64_t source_first, source_stride;
  int64_t target_first, target_stride;
};

template <class T>
void copy_runs(const Runs& runs, int64_t width, const T* source, T* target) {
  for (int64_t i = 0; i < runs.count; ++i) {
    std::copy_n(source + (runs.source_first + i * runs.source_stride) * width, runs.length * width,
                target + (runs.target_first + i * runs.target_stride) * width);
  }
}

void copy_runs(const Runs& runs, const Tensor& source, Tensor& target) {
  if (source.size() == 0) return;
  if (source.type() == ElementType::string) {
    copy_runs(runs, 1, source.values<std::string>().data(), target.writable<std::string>().data());
  } else {
    copy_runs(runs, byte_size(source.type()), source.bytes().data(), target.writable_bytes().data());
  }
}

template <class Size>
std::vector<Size> with_axis(std::vector<Size> shape, int64_t axis, const std::type_identity_t<Size>& size) {
  shape.insert(shape.begin() + resolve_axis(axis, std::ssize(shape) + 1), size);
  return shape;
}

template <class Size>
std::vector<Size> without_axis(std::vector<Size> shape, int64_t axis) {
  shape.erase(shape.begin() + resolve_axis(axis, std::ssize(shape)));
  return shape;
}

void check_stackable(const Type& item) {
  require(item.kind == Type::Kind::tensor || item.kind == Type::Kind::unknown,
          "a scan output must be a tensor, not ", item);
}

Shape blank_shape(const Type& item) {
  check_stackable(item);
  require(item.element != ElementType::undefined,
          "the body does not run, and does not declare the type of a scan output");
  Shape shape;
  for (const Dim& size : item.shape.value_or(Dims{})) shape.push_back(size.constant().value_or(0));
  return shape;
}

}  // namespace

Tensor item_at(const KernelCall& call, const Tensor& tensor, int64_t axis, int64_t index) {
  const auto [outer, size, inner] = split_at(tensor.shape(), axis);
  Shape shape = without_axis(tensor.shape(), axis);
  if (outer == 1) return tensor.part(index * inner, std::move(shape));
  Tensor item = call.temporary(tensor.type(), std::move(shape));
  copy_runs({outer, inner, index * inner, size * inner, 0, inner}, tensor, item);
  return item;
}

Type item_type(const Type& type, int64_t axis) {
  if (!type.shape) return Type::tensor(type.element);
  return Type::tensor(type.element, without_axis(*type.shape, axis));
}

Tensor stack(const KernelCall& call, std::span<const Tensor> items, int64_t axis) {
  const Tensor& first = items.front();
  for (const Tensor& item : items) {
    require(item.type() == first.type() && item.shape() == first.shape(),
            "a scan output must keep its type and shape, but changes from ", first, " to ", item);
  }
  Tensor stacked = call.temporary(first.type(), with_axis(first.shape(), axis, std::ssize(items)));
  const auto [outer, size, inner] = split_at(stacked.shape(), axis);
  for (int64_t i = 0; i < size; ++i)
    copy_runs({outer, inner, 0, inner, i * inner, size * inner}, items[i], stacked);
  return stacked;
}

Tensor blank_item(const KernelCall& call, const Type& item) {
  Tensor blank = call.temporary(item.element, blank_shape(item));
  if (blank.type() != ElementType::string) std::ranges::fill(blank.writable_bytes(), std::byte{0});
  return blank;
}

Tensor empty_stack(const KernelCall& call, const Type& item, int64_t axis) {
  return call.temporary(item.element, with_axis(blank_shape(item), axis, 0));
}

Type stack_type(const Type& item, const Dim& count, int64_t axis) {
  check_stackable(item);
  if (!item.shape) return Type::tensor(item.element);
  // An anonymous size may be one that only a trip decides, so it needs a trip to mean anything.
  const bool runs = below(0, count);
  const Type settled =
      map_sizes(item, [&](const Dim& size) { return runs || size.is_nameable() ? size : Dim::unknown(); });
  return Type::tensor(item.element, with_axis(*settled.shape, axis, count));
}

}  // namespace onnxhone
