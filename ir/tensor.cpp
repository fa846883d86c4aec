#include "ir/tensor.h"

#include <cstring>
#include <new>

#include <sys/mman.h>

#include "ir/hash.h"
#include "ir/limits.h"

namespace onnxhone {
namespace {

constexpr std::align_val_t cache_line{64}, huge_page{2 << 20};

// The first touch of fresh memory costs more than most kernels do, and a huge page takes 1 fault for 512.
Tensor::Owner allocate_in_huge_pages(int64_t bytes) {
  void* memory = ::operator new(bytes, huge_page);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [](void* start) { ::operator delete(start, huge_page); }};
}

Tensor::Owner allocate(ElementType type, const Shape& shape) {
  const int64_t bytes = memory_size(type, shape);
  if (type == ElementType::string) return std::make_shared<std::string[]>(element_count(shape));
  // Most tensors of a graph are a few integers. Those share one allocation with their reference count.
  if (bytes <= 64)
    return std::make_shared_for_overwrite<std::max_align_t[]>(bytes / sizeof(std::max_align_t) + 1);
  if (bytes >= static_cast<int64_t>(huge_page)) return allocate_in_huge_pages(bytes);
  return {::operator new(bytes, cache_line), [](void* memory) { ::operator delete(memory, cache_line); }};
}

}  // namespace

Tensor::Tensor(ElementType type, Shape shape) {
  Owner owner = allocate(type, shape);
  const void* data = owner.get();
  *this = Tensor(type, std::move(shape), data, std::move(owner));
}

Tensor::Tensor(ElementType type, Shape shape, const void* data, Owner owner)
    : type_(type),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(static_cast<std::byte*>(const_cast<void*>(data))),
      owner_(std::move(owner)) {
  require(type != ElementType::undefined, "a tensor has no element type");
  check_rank(rank());
}

Tensor Tensor::zeros(ElementType type, Shape shape) {
  Tensor tensor(type, std::move(shape));
  if (type != ElementType::string) std::ranges::fill(tensor.writable_bytes(), std::byte{0});
  return tensor;
}

bool Tensor::is_aligned() const {
  return reinterpret_cast<uintptr_t>(data_) % std::clamp(byte_size(type_), 1, 8) == 0;
}

Tensor Tensor::reshaped(Shape shape) const {
  require(element_count(shape) == size_, *this, " cannot take the shape ", shape);
  return part(0, std::move(shape));
}

Tensor Tensor::part(int64_t first_element, Shape shape) const {
  if (first_element < 0 || element_count(shape) > size_ - first_element) {
    throw std::logic_error("a part reaches outside its tensor");
  }
  return {type_, std::move(shape), data_ + first_element * byte_size(type_), owner_};
}

Tensor Tensor::reinterpreted(ElementType type) const {
  require(byte_size(type) == byte_size(type_), *this, " cannot be read as ", type);
  return {type, shape_, data_, owner_};
}

void Tensor::check_access(ElementType wanted) const {
  require(type_ == wanted, "expected a tensor of ", wanted, ", not of ", type_);
  if (!is_aligned()) throw std::logic_error("typed access to a tensor that is not aligned");
}

std::string to_text(const Tensor& tensor) { return text_of(tensor.type(), tensor.shape()); }

int64_t memory_size(ElementType type, std::span<const int64_t> shape) {
  return checked_multiply(element_count(shape), byte_size(type));
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type() || a.shape() != b.shape()) return false;
  if (a.size() == 0 || a.bytes().data() == b.bytes().data()) return true;
  if (a.type() == ElementType::string) {
    return std::ranges::equal(a.values<std::string>(), b.values<std::string>());
  }
  return std::memcmp(a.bytes().data(), b.bytes().data(), a.bytes().size()) == 0;
}

size_t quick_hash(const Tensor& tensor) {
  size_t hash = mix_hash(hash_of_bytes(std::span(tensor.shape())), static_cast<size_t>(tensor.type()));
  if (tensor.type() != ElementType::string) {
    return mix_hash(hash, hash_of_bytes(tensor.bytes().first(std::min<size_t>(tensor.bytes().size(), 256))));
  }
  for (const std::string& text : tensor.values<std::string>())
    hash = mix_hash(hash, hash_of_bytes(std::span(text)));
  return hash;
}

}  // namespace onnxhone
