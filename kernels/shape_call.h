#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace onnxhone {

// What a shape rule sees of a node, and where it puts its results.
//
// The element types of the results are filled in beforehand wherever the schema ties them to an input or
// allows only one; without a schema, they are that of input 0. Inputs that the schema ties have been checked
// to agree. A size that the rule cannot tell is Dim::unknown(); a shape that it does not set has no known
// rank. A rule fails only on what is shown to be wrong: see `differ`.
class ShapeCall {
 public:
  // Infers a body for the given inputs, and returns the facts of its outputs.
  using BodyInference = FunctionRef<std::vector<Fact>(const Graph&, std::vector<Fact>)>;

  // `inputs` has null for those left out.
  ShapeCall(const Node& node, std::span<const Fact* const> inputs, const BodyInference* infer_body = nullptr);

  const Node& node() const { return node_; }
  int opset() const { return node_.opset(); }

  int input_count() const { return node_.input_count(); }
  bool has_input(int index) const { return node_.has_input(index); }
  const Type& type(int index) const { return fact(index).type; }
  ElementType element_type(int index) const { return type(index).element; }
  // The rank must be known, as it is unless the operator has Trait::any_rank.
  const Dims& shape(int index) const;
  int64_t rank(int index) const { return std::ssize(shape(index)); }
  // Null unless known. It may have any alignment: read it with ir/convert.h.
  const Tensor* constant(int index) const;
  // The elements of an integer or bool input, each perhaps unknown. Nothing if even their number is.
  std::optional<Dims> elements(int index) const;

  // A parameter by its name, whether it is an attribute or an input at this opset (ir/signature.h).
  // All but `has` give nothing both if it is left out and if it is not known.
  bool has(std::string_view parameter) const;
  Tensor constant(std::string_view parameter) const;
  std::optional<Ints> ints(std::string_view parameter) const;
  std::optional<Dims> elements(std::string_view parameter) const;

  std::vector<Fact> infer_body(std::string_view attribute, std::vector<Fact> inputs) const;

  // These ignore an output that the node does not have.
  void set_shape(int index, std::optional<Dims> shape);
  void set_element_type(int index, ElementType type);
  void set_type(int index, Type type);

  const Type& output_type(int index) const { return outputs_.at(index); }
  const Dims& output_shape(int index) const { return output_type(index).shape.value(); }
  std::vector<Type> take_outputs() { return std::move(outputs_); }
  bool all_ranks_known() const;
  // Whether the results may depend on the elements of this input, beyond its type and shape.
  bool has_read(int index) const { return index >= 64 || (read_ >> index & 1) != 0; }

 private:
  const Fact& fact(int index) const;
  const Fact& read(int index) const;
  void check_tied_inputs() const;
  Type tied_type(int output) const;

  const Node& node_;
  std::span<const Fact* const> inputs_;
  const BodyInference* infer_body_;
  std::vector<Type> outputs_;
  mutable uint64_t read_ = 0;
};

// The rule of an operator whose results all have the shape of input 0.
void same_shape(ShapeCall& call);

// Of two sizes that must be equal, the one that says more. Fails with `message` if they are shown to differ.
template <class... Parts>
Dim unify(const Dim& a, const Dim& b, const Parts&... message) {
  require(a == b || !differ(a, b), message...);
  return !a.is_known() || b.is_constant() ? b : a;
}

// NumPy's rule. Fails if the shapes are shown not to fit.
Dims broadcast_shapes(std::span<const Dim> a, std::span<const Dim> b);
// Fails if `from` is shown not to broadcast to `to` one way, leaving `to` as it is.
void check_broadcasts_to(std::span<const Dim> from, std::span<const Dim> to);
// The strides with which a row-major tensor of shape `from` is read as one of shape `to`: 0 where it repeats.
Ints broadcast_strides(std::span<const int64_t> from, std::span<const int64_t> to);

}  // namespace onnxhone
