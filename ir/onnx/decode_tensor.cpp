#include <bit>
#include <cstring>

#include <onnx/onnx_pb.h>
#include <sys/mman.h>

#include "ir/convert.h"
#include "ir/mapped_file.h"
#include "ir/onnx/decode.h"
#include "ir/type.h"

namespace onnxhone {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores tensors little-endian");

using Bytes = std::span<const std::byte>;

// The first element is in the lowest bits.
Tensor unpacked(ElementType type, const Shape& shape, Bytes packed) {
  Tensor tensor(type, shape);
  const int bits = stored_bits(type);
  int64_t position = 0;
  for (std::byte& element : tensor.writable_bytes()) {
    const std::byte high = packed[position / 8] << (8 - bits - position % 8);
    element = is_signed_integer(type) ? static_cast<std::byte>(static_cast<int8_t>(high) >> (8 - bits))
                                      : high >> (8 - bits);
    position += bits;
  }
  return tensor;
}

// Without an owner, the bytes are copied.
Tensor from_raw(ElementType type, const Shape& shape, Bytes bytes, Tensor::Owner owner) {
  const int64_t expected = stored_size(type, shape);
  require(std::ssize(bytes) == expected, "its data has ", bytes.size(), " bytes, but ", type, shape,
          " takes ", expected);
  if (stored_bits(type) < 8) return unpacked(type, shape, bytes);
  if (type == ElementType::boolean)
    return converted(Tensor(ElementType::uint8, shape, bytes.data(), nullptr), type);
  if (owner) return {type, shape, bytes.data(), std::move(owner)};
  Tensor tensor(type, shape);
  std::ranges::copy(bytes, tensor.writable_bytes().begin());
  return tensor;
}

// A typed field holds the same bytes as raw_data, but small types fill only the low bytes of each entry.
template <class Entry>
Tensor from_field(ElementType type, const Shape& shape, const google::protobuf::RepeatedField<Entry>& field) {
  const size_t used = std::min<size_t>(sizeof(Entry), byte_size(type));
  if (used == sizeof(Entry))
    return from_raw(type, shape, std::as_bytes(std::span(field.data(), field.size())), nullptr);
  std::vector<std::byte> bytes(field.size() * used);
  for (int i = 0; i < field.size(); ++i) std::memcpy(&bytes[i * used], &field[i], used);
  return from_raw(type, shape, bytes, nullptr);
}

Tensor from_typed_field(ElementType type, const Shape& shape, const onnx::TensorProto& proto) {
  using enum ElementType;
  switch (type) {
    case float32:
    case complex64: return from_field(type, shape, proto.float_data());
    case float64:
    case complex128: return from_field(type, shape, proto.double_data());
    case int64: return from_field(type, shape, proto.int64_data());
    case uint32:
    case uint64: return from_field(type, shape, proto.uint64_data());
    default: return from_field(type, shape, proto.int32_data());
  }
}

// Pages that are never written take no memory.
Tensor untouched_zeros(ElementType type, const Shape& shape) {
  const size_t size = memory_size(type, shape);
  void* pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, type, shape, " is too large for the address space");
  return {type, shape, pages, std::shared_ptr<void>(pages, [size](void* start) { munmap(start, size); })};
}

// Whether an outline does without the elements. Inference reads those of small tensors.
bool is_left_out(const onnx::TensorProto& proto, ElementType type, const Shape& shape,
                 TensorSources& sources) {
  if (!sources.outline_only || element_count(shape) <= max_symbolic_elements) return false;
  try {
    if (proto.data_location() == onnx::TensorProto::EXTERNAL)
      find_external_data(proto, stored_size(type, shape), sources);
  } catch (const Error& error) {
    if (sources.data_fault.empty())
      sources.data_fault = text_of("tensor ", quote(proto.name()), ": ", error.what());
    return true;
  }
  return stored_bits(type) < 8;
}

Tensor stand_in(const onnx::TensorProto& proto, ElementType type, const Shape& shape,
                TensorSources& sources) {
  if (proto.data_location() != onnx::TensorProto::EXTERNAL) return untouched_zeros(type, shape);
  std::string place = text_of(type, shape);
  for (const auto& entry : proto.external_data()) place += text_of(" ", entry.key(), "=", entry.value());
  Tensor& tensor = sources.stand_ins[place];
  if (!tensor) tensor = untouched_zeros(type, shape);
  return tensor;
}

Tensor read_elements(const onnx::TensorProto& proto, TensorSources& sources) {
  const ElementType type = element_type_from_code(proto.data_type());
  require(type != ElementType::undefined, "it has no element type");
  const Shape shape(proto.dims().begin(), proto.dims().end());
  if (type == ElementType::string) {
    require(proto.string_data_size() == element_count(shape), "it has ", proto.string_data_size(),
            " strings in string_data, but the shape ", shape);
    const Strings texts(proto.string_data().begin(), proto.string_data().end());
    return Tensor::list(texts).reshaped(shape);
  }
  if (is_left_out(proto, type, shape, sources)) return stand_in(proto, type, shape, sources);
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    const auto [bytes, file] = find_external_data(proto, stored_size(type, shape), sources);
    return from_raw(type, shape, bytes, file->owner());
  }
  // Of a field that is given twice, the last counts. One that was left in the file has cleared those before
  // it.
  const auto mapped = sources.raw_data.find(&proto);
  if (mapped != sources.raw_data.end() && !proto.has_raw_data())
    return from_raw(type, shape, mapped->second, sources.file->owner());
  if (proto.raw_data().empty()) return from_typed_field(type, shape, proto);
  return from_raw(type, shape, std::as_bytes(std::span(proto.raw_data())), nullptr);
}

}  // namespace

Tensor decode_tensor(onnx::TensorProto& proto, TensorSources& sources) {
  Tensor tensor = in_context([&] { return "tensor " + quote(proto.name()); },
                             [&] { return read_elements(proto, sources); });
  // Swapping frees the data, which clearing would not.
  onnx::TensorProto rest;
  if (proto.has_name()) rest.set_name(proto.name());
  if (proto.has_doc_string()) rest.set_doc_string(proto.doc_string());
  *rest.mutable_metadata_props() = proto.metadata_props();
  rest.mutable_unknown_fields()->Swap(proto.mutable_unknown_fields());
  proto.Swap(&rest);
  return tensor;
}

void embed_external_data(onnx::SparseTensorProto& sparse, TensorSources& sources) {
  const auto is_external = [](const onnx::TensorProto& part) {
    return part.data_location() == onnx::TensorProto::EXTERNAL;
  };
  const auto embed = [&](onnx::TensorProto& part) {
    const Shape shape(part.dims().begin(), part.dims().end());
    const int64_t size = stored_size(element_type_from_code(part.data_type()), shape);
    const Bytes bytes = in_context([&] { return "tensor " + quote(sparse.values().name()); },
                                   [&] { return find_external_data(part, size, sources).bytes; });
    part.set_raw_data(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    part.clear_external_data();
    part.clear_data_location();
  };
  if (sources.outline_only) return;
  if (is_external(sparse.values())) embed(*sparse.mutable_values());
  if (is_external(sparse.indices())) embed(*sparse.mutable_indices());
}

Tensor decode_sparse_tensor(onnx::SparseTensorProto proto, TensorSources& sources) {
  const Tensor values = decode_tensor(*proto.mutable_values(), sources);
  // A tensor with no values needs no indices.
  const Tensor indices =
      proto.has_indices() ? decode_tensor(*proto.mutable_indices(), sources) : Tensor::list(Ints{});
  const Shape shape(proto.dims().begin(), proto.dims().end());
  const std::string what = "the sparse tensor " + quote(proto.values().name());

  // An index is either a position in row-major order or a row of coordinates.
  const Shape space = indices.rank() == 1 ? Shape{element_count(shape)} : shape;
  require(indices.size() == values.size() * std::ssize(space), what,
          " has indices that do not fit its values");
  Tensor dense = Tensor::zeros(values.type(), shape);
  const Ints coordinates = to_ints(indices);
  auto coordinate = coordinates.begin();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t size : space) {
      require(*coordinate >= 0 && *coordinate < size, what, " has an index out of range");
      position = position * size + *coordinate++;
    }
    Tensor element = dense.part(position, {});
    convert_into(values.part(i, {}), element);
  }
  return dense;
}

}  // namespace onnxhone
