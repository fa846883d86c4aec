#pragma once

#include <any>
#include <initializer_list>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "ir/model.h"

namespace onnxhone {

class Cloner;
struct Workspace;

// What a rule made of a node.
struct Outcome {
  bool matched = false;
  // Why a rule that found its pattern did not fire. A literal.
  std::string_view reason;
};
inline constexpr Outcome no_match;
inline constexpr Outcome matched{.matched = true};
constexpr Outcome declined(std::string_view reason) { return {.reason = reason}; }

// The inputs of a new node, as in {x, nullptr, high}.
struct Operands {
  struct Operand {
    Operand(const Value& given) : value(&given) {}
    Operand(const Value* given) : value(given) {}
    const Value* value;
  };

  Operands(std::initializer_list<Operand> operands) {
    for (const Operand& operand : operands) values.push_back(operand.value);
  }
  Operands(Values given) : values(std::move(given)) {}

  Values values;
};

// A change that a rule proposes: new nodes, and the old values that they replace. The graph stays as it
// is until the rewriter commits the patch, all of it or none.
//
// New values have their facts at once. A new node whose inputs are all constant is folded on commit, so a
// rule computes new weights by adding the operators that make them. The rewriter refuses a patch
//  - that changes a value's type or shape,
//  - whose nodes are not valid at the model's opset,
//  - that absorbs a node whose result has another reader,
//  - whose constants cannot be computed within the limits on work and growth.
// An Error from a rule or from these functions is a refusal too. Nodes left without readers are removed.
class Patch {
 public:
  // New nodes go into the graph of `root`.
  Patch(Workspace& workspace, const Node& root);
  Patch(const Patch&) = delete;
  Patch& operator=(const Patch&) = delete;
  ~Patch();

  const Model& model() const;
  // Of ai.onnx.
  int opset() const { return graph_.opsets().version(); }
  const Schema& schema(Op op) const { return graph_.opsets().schema(op); }
  bool has(Op op) const { return schema(op).is_defined(); }

  // Whether the node, given constant inputs, should become constants.
  bool may_fold(const Node& node) const;

  const Value& constant(Tensor tensor);
  const Value& ints(const Ints& values) { return constant(Tensor::list(values)); }
  const Value& scalar(double value, ElementType type);

  // A parameter such as {"axes", Ints{1}} becomes an attribute or a constant input, as the opset has it.
  const Value& add(Op op, Operands inputs, Attributes parameters = {}) {
    return add_node(op, std::move(inputs), std::move(parameters), 1).output();
  }
  const Node& add_node(Op op, Operands inputs, Attributes parameters, int output_count);
  // A node like `node`, with its name, metadata and bodies, but with these inputs and changed parameters.
  const Node& copy(const Node& node, Operands inputs, Attributes changes = {},
                   std::initializer_list<std::string_view> dropped = {});
  // The same with only one input changed.
  const Node& copy(const Node& node, int index, const Value& input, Attributes changes = {});
  // Copies the contents of a graph, with `inputs` for its inputs, and returns the copies of its outputs.
  Values inline_graph(const Graph& graph, const Values& inputs);
  // Copies one node of a body, and the body's initializers that it reads. `cloner` learns of the copies.
  void hoist(const Node& inner, Cloner& cloner);
  // A node with the operator, name and metadata of `node`, but other bodies: `fill` adds all attributes.
  const Node& remake(const Node& node, Values inputs, int output_count, FunctionRef<void(Node&)> fill);

  // All readers of `old` will read `with`. A graph output keeps its name.
  Outcome replace(const Value& old, const Value& with);
  // Result 0 of a node whose other results are unused.
  Outcome replace(const Node& old, const Value& with);
  // Each result that is used.
  Outcome replace(const Node& old, const Values& with);
  Outcome replace(const Node& old, const Node& with) { return replace(old, with.outputs()); }
  // A node whose results are unused.
  Outcome remove(const Node& node);

  // The patch does the work of this node, so the node must go.
  void absorb(const Node& node) { absorbed_.push_back(&node); }
  // The patch is worth it only if it leaves fewer nodes.
  void require_fewer_nodes() { most_added_nodes_ = -1; }
  // The rule must then have a measure of its own that falls, or rules could go round in circles.
  void require_no_more_nodes() { most_added_nodes_ = 0; }
  // A computed constant must hold neither infinity nor NaN.
  void require_finite(const Value& value) { must_be_finite_.push_back(&value); }

  // An index that a rule keeps from call to call. It is not told of changes, so it checks what it finds:
  // nodes and values that have left the graph stay valid as objects.
  template <class T>
  T& memo() {
    std::any& slot = memo_slot(typeid(T));
    return slot.has_value() ? std::any_cast<T&>(slot) : slot.emplace<T>();
  }

 private:
  friend class Commit;

  // Holds the place of a name until the commit gives one, since an empty name means that there is no value.
  static constexpr const char* unnamed = "\n";

  struct Staged {
    Node* node;
    bool folds;
  };
  struct Replacement {
    const Value* old;
    const Value* with;
  };

  const Node& stage(Node& node);
  void hoist_initializer(const Value* value, const Graph& body, Cloner& cloner);
  void set_parameter(Node& node, Attribute parameter);
  Graph& home_of_constants() const;
  std::any& memo_slot(const std::type_info& type);

  Workspace& workspace_;
  const Node& root_;
  Graph& graph_;
  std::vector<Staged> staged_;
  // Those that `constant` made, and those that came out of a body.
  Values new_constants_, inlined_constants_;
  std::vector<Replacement> replacements_;
  std::vector<const Node*> absorbed_, removed_;
  Values must_be_finite_;
  int64_t most_added_nodes_ = INT64_MAX;
};

}  // namespace onnxhone
