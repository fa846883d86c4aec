#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ir/type.h"

namespace onnxhone {

using Floats = std::vector<float>;
using Strings = std::vector<std::string>;

// The fields of an ONNX message that the IR does not model, such as doc strings and metadata, as they
// were serialized. They are written back unchanged.
using Extras = std::string;

struct Attribute {
  // The graphs at first, ..., first + count - 1 among the node's bodies.
  struct Bodies {
    int first = 0, count = 1;
    bool is_list = false;
    bool operator==(const Bodies&) const = default;
  };
  // In a function: the caller's attribute `name`. Its type is in `extras`.
  struct Reference {
    std::string name;
    bool operator==(const Reference&) const = default;
  };
  // An attribute that is written back from `extras` alone: a sparse tensor, which `dense` spells out,
  // a type, or a list of either.
  struct Verbatim {
    Tensor dense;
    Type type;
  };
  using Content = std::variant<int64_t, float, std::string, Ints, Floats, Strings, Tensor,
                               std::vector<Tensor>, Bodies, Reference, Verbatim>;

  std::string name;
  Content content;
  Extras extras;
  // Of the TensorProto of each tensor in `content`, its name included. May be empty.
  std::vector<Extras> tensor_extras;

  template <class T>
  const T& as() const {
    const T* value = std::get_if<T>(&content);
    if (!value) fail("the attribute ", quote(name), " has the wrong type");
    return *value;
  }
};

using Attributes = std::vector<Attribute>;

const Attribute* find_attribute(const Attributes& attributes, std::string_view name);

// Whether the contents have the same bits. Bodies are compared by position alone.
bool identical(const Attribute& a, const Attribute& b);
// Equal for identical contents.
size_t quick_hash(const Attribute& attribute);

}  // namespace onnxhone
