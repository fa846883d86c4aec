#include "kernels/attention/shapes.h"

namespace onnxhone {

HeadShape HeadShape::of(const Dims& shape, std::string_view role) {
  require(shape.size() == 4, role, " must have rank 4, not the shape ", shape);
  return {shape[0], shape[1], shape[2], shape[3]};
}

HeadShape HeadShape::split(const Dims& shape, int64_t heads, std::string_view role) {
  require(shape.size() == 3, role, " must have rank 3, not the shape ", shape);
  require(shape[2].constant().value_or(0) % heads == 0, "the last axis of ", role, ", of size ", shape[2],
          ", does not split into ", heads, " heads");
  return {shape[0], heads, shape[1], floor_div(shape[2], heads)};
}

AttentionShape::AttentionShape(const HeadShape& query, const HeadShape& key, const HeadShape& value)
    : heads(query.heads), queries(query.length), value_size(value.size) {
  batch = query.batch;
  for (const Dim& other : {key.batch, value.batch})
    batch =
        unify(batch, other, "the query, key and value must have one batch size, not ", batch, " and ", other);
  key_heads =
      unify(key.heads, value.heads, "the key has ", key.heads, " heads, but the value has ", value.heads);
  keys = unify(key.length, value.length, "the key has ", key.length, " tokens, but the value has ",
               value.length);
  key_size = unify(query.size, key.size, "the query has heads of size ", query.size, ", but the key of size ",
                   key.size);
  const std::optional<int64_t> all = heads.constant();
  const std::optional<int64_t> groups = key_heads.constant();
  require(!all || !groups || *all == 0 || (*groups > 0 && *all % *groups == 0), "the query's ", heads,
          " heads are no multiple of the key's ", key_heads);
}

Dim AttentionShape::cached_tokens(const Dims& past_key, const Dims& past_value) const {
  const Dim tokens = HeadShape::of(past_key, "past_key").length;
  check_shape(past_key, {batch, key_heads, tokens, key_size}, "past_key");
  check_shape(past_value, {batch, key_heads, tokens, value_size}, "past_value");
  return tokens;
}

int64_t head_count(const Node& node, std::string_view attribute) {
  const int64_t count = node.get<int64_t>(attribute);
  require(count > 0, attribute, " must be positive, not ", count);
  return count;
}

std::optional<ElementType> softmax_precision(const Node& node) {
  const auto* code = node.find<int64_t>("softmax_precision");
  if (!code) return std::nullopt;
  const ElementType type = element_type_from_code(*code);
  require(is_ordinary_float(type), "softmax_precision must be a floating-point type, not ", type);
  return type;
}

void check_shape(const Dims& shape, const Dims& expected, std::string_view role) {
  const auto may_fit = [](const Dim& a, const Dim& b) { return !differ(a, b); };
  require(std::ranges::equal(shape, expected, may_fit), role, " must have the shape ", expected, ", not ",
          shape);
}

bool has_pair(const Node& node, int first, std::string_view roles) {
  require(node.has_input(first) == node.has_input(first + 1), roles, " must be given together");
  return node.has_input(first);
}

std::optional<double> contrib_scale(const Node& node) {
  const float scale = node.get<float>("scale", 0);
  return scale == 0 ? std::nullopt : std::optional<double>(scale);
}

}  // namespace onnxhone
