// The layout of a .params file. All numbers are little-endian.
//
//   file:   u64 0x112, u64 reserved, u64 count, arrays, u64 count, names
//   name:   u64 length, bytes
//   array:  u32 magic, i32 storage, i32 rank, i64 sizes, i32 device type, i32 device, i32 element type,
//           elements
//
// The first version of an array has no storage. Before it there was no magic either, and sizes were u32.
#include <array>
#include <cstring>

#include "importers/mxnet/reader.h"
#include "ir/limits.h"

namespace onnxhone::importers::mxnet {
namespace {

constexpr uint32_t first_version = 0xF993FAC8, second_version = 0xF993FAC9, numpy_version = 0xF993FACA;

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(uint64_t count) {
    require(count <= rest_.size(), "it is truncated. Download or copy it again.");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number read() {
    Number number;
    const std::string_view bytes = take(sizeof number);
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }

 private:
  std::string_view rest_;
};

// Not a tensor at all for an array that was never filled.
Tensor read_array(Cursor& cursor, const Tensor::Owner& owner) {
  const auto magic = cursor.read<uint32_t>();
  const bool has_storage = magic == second_version || magic == numpy_version;
  const bool has_magic = has_storage || magic == first_version;
  if (has_storage && cursor.read<int32_t>() != 0)
    unsupported("it holds a sparse array. Save the weights dense.");
  const int64_t rank = has_magic ? cursor.read<int32_t>() : int64_t{magic};
  require(rank >= -1 && rank <= max_rank, "it is corrupt: an array has the rank ", rank, ".");
  if (rank < (magic == numpy_version ? 0 : 1)) return {};
  Shape shape(rank);
  for (int64_t& size : shape) size = has_magic ? cursor.read<int64_t>() : cursor.read<uint32_t>();
  cursor.take(2 * sizeof(int32_t));
  const auto flag = cursor.read<int32_t>();
  const ElementType type = element_type_for(flag);
  if (type == ElementType::undefined) unsupported("it holds an array of the unknown type ", flag, ".");
  return {type, shape, cursor.take(memory_size(type, shape)).data(), owner};
}

}  // namespace

ElementType element_type_for(int64_t type_flag) {
  using enum ElementType;
  constexpr std::array types{float32, float64, float16, uint8, int32, int8, int64};
  return type_flag >= 0 && type_flag < std::ssize(types) ? types[type_flag] : undefined;
}

ElementType element_type_named(std::string_view name) {
  int64_t flag = 0;
  while (element_type_for(flag) != ElementType::undefined && to_text(element_type_for(flag)) != name) ++flag;
  return element_type_for(flag);
}

bool begins_like_params(std::string_view bytes) {
  return bytes.starts_with(std::string_view("\x12\1\0\0\0\0\0\0", 8));
}

Params read_params(std::string_view bytes, const Tensor::Owner& owner) {
  require(begins_like_params(bytes), "it is not a .params file of MXNet.");
  Cursor cursor(bytes);
  cursor.take(2 * sizeof(uint64_t));
  std::vector<Tensor> arrays;
  for (auto count = cursor.read<uint64_t>(); count > 0; --count) arrays.push_back(read_array(cursor, owner));
  require(cursor.read<uint64_t>() == arrays.size(), "its arrays have no names. Save them from a dictionary.");
  Params params;
  for (Tensor& array : arrays) {
    std::string_view name = cursor.take(cursor.read<uint64_t>());
    if (name.starts_with("arg:") || name.starts_with("aux:")) name.remove_prefix(4);
    if (array) params[std::string(name)] = std::move(array);
  }
  return params;
}

}  // namespace onnxhone::importers::mxnet
