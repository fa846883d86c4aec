// Graphs, nodes and values.
//
// Values have identity; names are labels, made unique when a model is written. A node in a subgraph uses
// the values of enclosing graphs directly, and a graph's outputs are the inputs of its sink node, so a
// value's uses are all its readers. Nodes are always in an order in which they can run.
//
// Navigation gives const references. Whoever holds the graph itself as non-const may change it.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/schema.h"

namespace onnxhone {

class Graph;
class Node;

// The most graphs that may be nested, the main graph included.
inline constexpr int max_graph_depth = 33;

struct Use {
  const Node* node;
  int index;
};

// An input of a graph, an initializer, or an output of a node.
class Value {
 public:
  // What the file said about the value, beyond its name.
  struct Stored {
    // From the graph's inputs, outputs or value_info. It may be stale: `fact` is what we rely on.
    std::optional<Type> type;
    // Of the ValueInfoProto. Its TypeProto, with any denotations, is kept apart.
    Extras info_extras, type_proto;
    // Of the initializer's TensorProto.
    Extras tensor_extras;
    // The whole SparseTensorProto, if the initializer came from one.
    Extras sparse_proto;
    // A quantization annotation names this initializer, so it stays even if no node reads it.
    bool is_pinned = false;
  };

  Value(Graph& graph, std::string label) : name(std::move(label)), graph_(&graph) {}
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;

  // Empty for an optional output that its node leaves out.
  std::string name;
  // Complete after `Inference` has run; for an initializer, always.
  Fact fact;
  Stored stored;

  const Type& type() const { return fact.type; }
  ElementType element_type() const { return fact.type.element; }
  // Null if the rank is unknown.
  const Dims* shape() const { return fact.type.shape ? &*fact.type.shape : nullptr; }
  std::optional<int64_t> rank() const { return shape() ? std::optional(std::ssize(*shape())) : std::nullopt; }
  // Null unless the tensor is the same in every run.
  const Tensor* constant() const { return fact.constant ? &fact.constant : nullptr; }
  // Null if there is none. An initializer that is not `constant()` is a default that the caller may override.
  const Tensor* initializer() const { return initializer_ ? &initializer_ : nullptr; }

  const Graph& graph() const { return *graph_; }
  // Null for inputs and initializers.
  const Node* producer() const { return producer_; }
  const Node* producer_if(Op op) const;
  // Among the producer's outputs.
  int index() const { return index_; }

  // In no particular order.
  std::span<const Use> uses() const { return uses_; }
  bool is_used() const { return !uses_.empty(); }
  // The only reader, if there is exactly one use and it is not as an output of a graph.
  const Node* sole_reader() const;
  bool is_input() const { return is_input_; }
  bool is_output() const { return output_uses_ > 0; }

 private:
  friend class Graph;
  friend class Node;

  Graph* graph_;
  Node* producer_ = nullptr;
  int index_ = 0;
  int output_uses_ = 0;
  bool is_input_ = false;
  Tensor initializer_;
  std::vector<Use> uses_;
};

// Null stands for an optional input that is left out.
using Values = std::vector<const Value*>;

class Node {
 public:
  Node(Graph& graph, const Schema& schema) : graph_(&graph), schema_(&schema) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  std::string name;
  // Selects among local functions of one name.
  std::string overload;
  // Those given explicitly, without the schema's defaults.
  Attributes attributes;
  Extras extras;

  const Schema& schema() const { return *schema_; }
  Op op() const { return schema_->op; }
  bool is(Op op) const { return schema_->op == op; }
  const std::string& op_type() const { return schema_->name; }
  // The version of the node's domain in the model.
  int opset() const { return schema_->opset; }
  const Graph& graph() const { return *graph_; }

  const Values& inputs() const { return inputs_; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const { return index < input_count() && inputs_[index]; }
  // Fails if it is left out.
  const Value& input(int index) const;

  // Never null: an output that is left out is a value with no name and no use.
  const Values& outputs() const { return outputs_; }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_output(int index) const { return index < output_count() && !outputs_[index]->name.empty(); }
  const Value& output(int index = 0) const { return *outputs_.at(index); }

  // The attribute as given, else the schema's default, else null.
  const Attribute* attribute(std::string_view attribute_name) const;
  // T is an alternative of Attribute::Content. Fails if the attribute has another type or, for `get`
  // without a fallback, if there is none.
  template <class T>
  const T* find(std::string_view attribute_name) const {
    const Attribute* found = attribute(attribute_name);
    return found ? &found->as<T>() : nullptr;
  }
  template <class T>
  const T& get(std::string_view attribute_name) const {
    const T* found = find<T>(attribute_name);
    if (!found) fail("the attribute ", quote(attribute_name), " is missing");
    return *found;
  }
  template <class T>
  T get(std::string_view attribute_name, const std::type_identity_t<T>& fallback) const {
    const T* found = find<T>(attribute_name);
    return found ? *found : fallback;
  }
  // An integer attribute as a truth value; false if there is none.
  bool flag(std::string_view attribute_name) const { return get<int64_t>(attribute_name, 0) != 0; }

  // The graphs in the node's attributes.
  const std::vector<const Graph*>& bodies() const { return bodies_; }
  const Graph& body(std::string_view attribute_name) const;

  // Both are in the same graph. The sink follows all other nodes.
  bool precedes(const Node& other) const { return order_ < other.order_; }
  bool is_sink() const;
  // False before `Graph::insert` and after `Graph::erase`.
  bool is_attached() const { return attached_; }

  void set_input(int index, const Value* value);
  void add_input(const Value* value);
  Value& add_output(std::string label);
  // An empty graph. An Attribute::Bodies must refer to it by its position.
  Graph& add_body();

 private:
  friend class Graph;

  void link(int index);
  void unlink(int index);

  Graph* graph_;
  const Schema* schema_;
  Values inputs_;
  // Where each input's Use stands in the value's list, so that it is removed in constant time.
  std::vector<int> use_positions_;
  Values outputs_;
  std::vector<const Graph*> bodies_;
  std::list<Value> owned_outputs_;
  std::vector<std::unique_ptr<Graph>> owned_bodies_;
  std::list<Node>::iterator position_;
  uint64_t order_ = 0;
  bool attached_ = false;
};

class Graph {
 public:
  explicit Graph(std::shared_ptr<Opsets> opsets, const Node* owner = nullptr);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  std::string name;
  Extras extras;

  Opsets& opsets() const { return *opsets_; }
  // The node that has this graph as a body; null for a main graph or a function's.
  const Node* owner() const { return owner_; }

  const std::list<Node>& nodes() const { return nodes_; }
  const Values& inputs() const { return inputs_; }
  // The inputs that have no initializer.
  Values required_inputs() const;
  const Values& initializers() const { return initializers_; }
  const Values& outputs() const { return sink_.inputs(); }
  const Node& sink() const { return sink_; }

  // Write access to a node, value or graph in or below this graph.
  template <class Part>
  Part& edit(const Part& part) {
    return const_cast<Part&>(part);
  }

  Value& add_input(std::string label, Type type);
  Value& add_initializer(std::string label, Tensor tensor);
  // Lists these as the inputs; they may be initializers too. An input that is left off must be unused, or
  // have an initializer, and then it becomes a constant.
  void set_inputs(Values values);
  // Gives up the tensor of an unused constant at once. `sweep` then takes it off the lists.
  void release(const Value& initializer);
  // Removes the constants that nothing uses, here and in all subgraphs.
  void sweep();

  void add_output(const Value& value) { sink_.add_input(&value); }
  void set_outputs(const Values& values);

  // A node that is not yet part of the graph: until `insert`, its inputs do not count as uses.
  Node& create(const Schema& schema, Values inputs, Attributes attributes = {});
  // `successor` is a node of this graph, or its sink.
  void insert(Node& node, const Node& successor);
  Node& append(const Schema& schema, Values inputs, Attributes attributes = {});
  // Takes out a node whose outputs are unused. References to it and to its outputs stay valid.
  void erase(const Node& node);
  // Destroys a node that was never inserted.
  void discard(const Node& node);
  // Makes every reader of `from` read `to`.
  void replace_uses(const Value& from, const Value& to);

 private:
  friend class Node;

  void set_attached(Node& node, bool attached);
  void number(Node& node);

  std::shared_ptr<Opsets> opsets_;
  const Node* owner_;
  std::list<Value> sources_;
  Values inputs_, initializers_;
  std::list<Node> nodes_, detached_;
  Node sink_;
};

inline const Node* Value::producer_if(Op op) const {
  return producer_ && producer_->is(op) ? producer_ : nullptr;
}
inline bool Node::is_sink() const { return this == &graph_->sink(); }

// As in: node "/layer1/conv" (Conv). A node with no name is known by its first output.
std::string to_text(const Node& node);

}  // namespace onnxhone
