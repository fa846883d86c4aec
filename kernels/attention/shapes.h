// What the shape rules of the attention operators share.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/shape_call.h"

namespace onnxhone {

// The sizes of queries, keys or values, however they are laid out. `role` names a tensor in errors.
struct HeadShape {
  Dim batch, heads, length, size;

  // From [batch, heads, length, size].
  static HeadShape of(const Dims& shape, std::string_view role);
  // From [batch, length, heads * size].
  static HeadShape split(const Dims& shape, int64_t heads, std::string_view role);
};

struct AttentionShape {
  // Fails if the three do not fit together.
  AttentionShape(const HeadShape& query, const HeadShape& key, const HeadShape& value);

  // The number of tokens in caches of these shapes. Fails if they do not fit.
  Dim cached_tokens(const Dims& past_key, const Dims& past_value) const;

  Dims scores() const { return {batch, heads, queries, keys}; }
  Dims key_cache() const { return {batch, key_heads, keys, key_size}; }
  Dims value_cache() const { return {batch, key_heads, keys, value_size}; }
  Dims result() const { return {batch, heads, queries, value_size}; }
  Dims joined_result() const { return {batch, queries, heads * value_size}; }
  Dim multiply_adds() const { return product(scores()) * (key_size + value_size); }

  Dim batch, heads, key_heads, queries, keys, key_size, value_size;
};

// An attribute that must be given, and be positive.
int64_t head_count(const Node& node, std::string_view attribute);

// The attribute of this name, if it is given.
std::optional<ElementType> softmax_precision(const Node& node);
// The attribute "scale" of com.microsoft's operators, where 0 stands for the default.
std::optional<double> contrib_scale(const Node& node);

// Fails if the shape is shown not to be `expected`.
void check_shape(const Dims& shape, const Dims& expected, std::string_view role);

// Whether the node has inputs `first` and `first + 1`. Fails if it has only one of them.
bool has_pair(const Node& node, int first, std::string_view roles);

}  // namespace onnxhone
