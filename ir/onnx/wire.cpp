#include "ir/onnx/wire.h"

namespace onnxhone {
namespace {

enum WireType { varint = 0, delimited = 2, fixed32 = 5 };

}  // namespace

void WireMessage::add_integer(int field, int64_t value) {
  add_varint(field * 8 + varint);
  add_varint(value);
}

void WireMessage::add_float(int field, float value) {
  add_varint(field * 8 + fixed32);
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void WireMessage::add_string(int field, std::string_view text) {
  begin_delimited(field, std::ssize(text));
  bytes_ += text;
}

void WireMessage::add_unless_empty(int field, std::string_view text) {
  if (!text.empty()) add_string(field, text);
}

void WireMessage::add_message(int field, const WireMessage& message) {
  begin_delimited(field, message.size());
  for (const auto& [position, tensor] : message.splices_)
    splices_.push_back({bytes_.size() + position, tensor});
  spliced_size_ += message.spliced_size_;
  bytes_ += message.bytes_;
}

void WireMessage::add_bytes_of(int field, Tensor tensor) {
  begin_delimited(field, std::ssize(tensor.bytes()));
  spliced_size_ += std::ssize(tensor.bytes());
  splices_.push_back({bytes_.size(), std::move(tensor)});
}

void WireMessage::for_each_piece(FunctionRef<void(std::span<const std::byte>)> visit) const {
  for_each_piece(visit, [&](const Tensor& tensor) { visit(tensor.bytes()); });
}

void WireMessage::for_each_piece(FunctionRef<void(std::span<const std::byte>)> visit,
                                 FunctionRef<void(const Tensor&)> visit_tensor) const {
  const auto own = std::as_bytes(std::span(bytes_));
  size_t done = 0;
  for (const auto& [position, tensor] : splices_) {
    visit(own.subspan(done, position - done));
    visit_tensor(tensor);
    done = position;
  }
  visit(own.subspan(done));
}

std::string WireMessage::to_string() const {
  std::string whole;
  whole.reserve(size());
  for_each_piece([&](std::span<const std::byte> piece) {
    whole += std::string_view(reinterpret_cast<const char*>(piece.data()), piece.size());
  });
  return whole;
}

void WireMessage::add_varint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

void WireMessage::begin_delimited(int field, int64_t length) {
  add_varint(field * 8 + delimited);
  add_varint(length);
}

}  // namespace onnxhone
