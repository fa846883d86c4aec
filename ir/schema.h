// What ONNX says about an operator, without libonnx's heavy headers.
#pragma once

#include <bitset>
#include <map>
#include <string>
#include <vector>

#include "ir/attribute.h"
#include "ir/op.h"

namespace onnxhone {

struct Schema {
  // An input or output as the specification declares it.
  struct Formal {
    std::string name;
    // Formals with the same variable, such as "T", have the same type. Empty if there is no such tie.
    std::string type_variable;
    // The element types that it allows in a tensor.
    std::bitset<element_type_count> element_types;
    bool tensors_only = true;
    bool optional = false;
    // The last formal may stand for any number of values.
    bool variadic = false;

    bool takes(ElementType type) const { return element_types[static_cast<size_t>(type)]; }
  };
  struct AttributeFormal {
    std::string name;
    bool required = false;
    // The index in Attribute::Content.
    size_t content_index = 0;
  };

  // "" for ai.onnx.
  std::string domain;
  std::string name;
  Op op = Op::Other;
  // The version of the domain that the model imports.
  int opset = 0;
  // The opset that brought this version of the operator. 0 if ONNX does not define it: then the rest is
  // empty.
  int since = 0;
  std::vector<Formal> inputs, outputs;
  std::vector<AttributeFormal> attributes;
  Attributes defaults;

  bool is_defined() const { return since != 0; }
  // The formal for a node's input or output at `index`, if there is one.
  const Formal* input(size_t index) const;
  const Formal* output(size_t index) const;
  // The index of the input called `formal`.
  std::optional<int> input_named(std::string_view formal) const;
};

// The opset imports of a model or function, and the schemas that they select.
class Opsets {
 public:
  struct Import {
    std::string domain;
    int64_t version;
  };

  explicit Opsets(std::vector<Import> imports) : imports_(std::move(imports)) {}

  const std::vector<Import>& imports() const { return imports_; }
  // 0 if the domain is not imported.
  int version(std::string_view domain = "") const;
  // Does nothing if the domain is imported already.
  void add_import(Import import);

  // Lives as long as this object. Fails if the domain is not imported.
  const Schema& schema(std::string_view domain, std::string_view name);
  const Schema& schema(Op op) { return schema("", name_of(op)); }

 private:
  std::vector<Import> imports_;
  std::map<std::string, std::map<std::string, Schema, std::less<>>, std::less<>> schemas_;
};

// "ai.onnx" is another name for the domain "".
std::string_view canonical_domain(std::string_view domain);

// Asks libonnx. This is slow; `Opsets::schema` remembers the answers.
Schema look_up_schema(std::string_view domain, std::string_view name, int opset);

}  // namespace onnxhone
