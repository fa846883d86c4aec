#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/function_ref.h"
#include "ir/tensor.h"

namespace onnxhone {

// A protobuf message in its wire format. It refers to weights, where protobuf's classes would copy them.
class WireMessage {
 public:
  // Protobuf reads no larger message.
  static constexpr int64_t max_size = INT32_MAX;

  void add_integer(int field, int64_t value);
  void add_float(int field, float value);
  void add_string(int field, std::string_view text);
  void add_unless_empty(int field, std::string_view text);
  void add_message(int field, const WireMessage& message);
  // A field that holds the tensor's bytes.
  void add_bytes_of(int field, Tensor tensor);
  // Fields that are serialized already.
  void append(std::string_view fields) { bytes_ += fields; }

  int64_t size() const { return std::ssize(bytes_) + spliced_size_; }
  // In order. The bytes of a tensor go to `visit_tensor`, if that is given.
  void for_each_piece(FunctionRef<void(std::span<const std::byte>)> visit) const;
  void for_each_piece(FunctionRef<void(std::span<const std::byte>)> visit,
                      FunctionRef<void(const Tensor&)> visit_tensor) const;
  std::string to_string() const;

 private:
  struct Splice {
    size_t position;
    Tensor tensor;
  };

  void add_varint(uint64_t value);
  void begin_delimited(int field, int64_t length);

  std::string bytes_;
  std::vector<Splice> splices_;
  int64_t spliced_size_ = 0;
};

}  // namespace onnxhone
