#include "ir/attribute.h"

#include <bit>

#include "ir/hash.h"

namespace onnxhone {
namespace {

template <class T>
bool same(const T& a, const T& b) {
  return a == b;
}

bool same(float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }

bool same(const Tensor& a, const Tensor& b) { return identical(a, b); }

template <class T>
bool same(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](const T& x, const T& y) { return same(x, y); });
}

}  // namespace

const Attribute* find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

bool identical(const Attribute& a, const Attribute& b) {
  const auto same_as_b = [&]<class T>(const T& content) {
    if constexpr (std::is_same_v<T, Attribute::Verbatim>) {
      return a.extras == b.extras;
    } else {
      return same(content, b.as<T>());
    }
  };
  return a.content.index() == b.content.index() && std::visit(same_as_b, a.content);
}

size_t quick_hash(const Attribute& attribute) {
  if (const auto* number = std::get_if<int64_t>(&attribute.content)) return *number;
  if (const auto* number = std::get_if<float>(&attribute.content)) return std::bit_cast<uint32_t>(*number);
  if (const auto* list = std::get_if<Ints>(&attribute.content)) return hash_of_bytes(std::span(*list));
  if (const auto* tensor = std::get_if<Tensor>(&attribute.content)) return quick_hash(*tensor);
  return attribute.content.index();
}

}  // namespace onnxhone
