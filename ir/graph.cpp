#include "ir/graph.h"

#include <utility>

namespace onnxhone {
namespace {

const Schema& sink_schema() {
  static const Schema schema{.name = "graph outputs"};
  return schema;
}

// The room that an appended node leaves for others before it.
constexpr uint64_t order_gap = uint64_t{1} << 24;

}  // namespace

const Node* Value::sole_reader() const { return uses_.size() == 1 && !is_output() ? uses_[0].node : nullptr; }

Node::~Node() = default;

const Value& Node::input(int index) const {
  require(has_input(index), "input ", index, " is missing");
  return *inputs_[index];
}

const Attribute* Node::attribute(std::string_view attribute_name) const {
  const Attribute* given = find_attribute(attributes, attribute_name);
  return given ? given : find_attribute(schema_->defaults, attribute_name);
}

const Graph& Node::body(std::string_view attribute_name) const {
  return *bodies_.at(get<Attribute::Bodies>(attribute_name).first);
}

void Node::set_input(int index, const Value* value) {
  if (attached_) unlink(index);
  inputs_.at(index) = value;
  if (attached_) link(index);
}

void Node::add_input(const Value* value) {
  inputs_.push_back(nullptr);
  use_positions_.push_back(0);
  set_input(input_count() - 1, value);
}

Value& Node::add_output(std::string label) {
  Value& value = owned_outputs_.emplace_back(*graph_, std::move(label));
  value.producer_ = this;
  value.index_ = output_count();
  outputs_.push_back(&value);
  return value;
}

Graph& Node::add_body() {
  Graph& graph = *owned_bodies_.emplace_back(std::make_unique<Graph>(graph_->opsets_, this));
  bodies_.push_back(&graph);
  return graph;
}

void Node::link(int index) {
  if (!inputs_[index]) return;
  Value& value = graph_->edit(*inputs_[index]);
  use_positions_[index] = static_cast<int>(value.uses_.size());
  value.uses_.push_back({this, index});
  value.output_uses_ += is_sink();
}

void Node::unlink(int index) {
  if (!inputs_[index]) return;
  Value& value = graph_->edit(*inputs_[index]);
  const Use last = value.uses_.back();
  graph_->edit(*last.node).use_positions_[last.index] = use_positions_[index];
  value.uses_[use_positions_[index]] = last;
  value.uses_.pop_back();
  value.output_uses_ -= is_sink();
}

Graph::Graph(std::shared_ptr<Opsets> opsets, const Node* owner)
    : opsets_(std::move(opsets)), owner_(owner), sink_(*this, sink_schema()) {
  sink_.order_ = UINT64_MAX;
  sink_.attached_ = !owner || owner->attached_;
}

Values Graph::required_inputs() const {
  Values required = inputs_;
  std::erase_if(required, [](const Value* input) { return input->initializer(); });
  return required;
}

Value& Graph::add_input(std::string label, Type type) {
  Value& value = sources_.emplace_back(*this, std::move(label));
  value.fact.type = type;
  value.stored.type = std::move(type);
  value.is_input_ = true;
  inputs_.push_back(&value);
  return value;
}

Value& Graph::add_initializer(std::string label, Tensor tensor) {
  Value& value = sources_.emplace_back(*this, std::move(label));
  value.fact = Fact::of(tensor);
  value.initializer_ = std::move(tensor);
  initializers_.push_back(&value);
  return value;
}

void Graph::set_inputs(Values values) {
  const Values former = std::exchange(inputs_, std::move(values));
  for (const Value* value : former) edit(*value).is_input_ = false;
  for (const Value* value : inputs_) edit(*value).is_input_ = true;
  for (const Value* value : former) {
    if (!value->is_input() && value->initializer()) edit(*value).fact = Fact::of(*value->initializer());
  }
}

void Graph::release(const Value& initializer) {
  if (initializer.stored.is_pinned) return;
  Value& value = edit(initializer);
  value.initializer_ = value.fact.constant = {};
  value.is_input_ = false;
}

void Graph::sweep() {
  for (const Value* value : initializers_) {
    if (value->constant() && !value->is_used()) release(*value);
  }
  std::erase_if(initializers_, [](const Value* value) { return !value->initializer(); });
  std::erase_if(inputs_, [](const Value* value) { return !value->is_input(); });
  for (Node& node : nodes_) {
    for (const auto& body : node.owned_bodies_) body->sweep();
  }
}

void Graph::set_outputs(const Values& values) {
  for (int i = 0; i < sink_.input_count(); ++i) sink_.set_input(i, nullptr);
  sink_.inputs_.clear();
  sink_.use_positions_.clear();
  for (const Value* value : values) add_output(*value);
}

Node& Graph::create(const Schema& schema, Values inputs, Attributes attributes) {
  Node& node = detached_.emplace_back(*this, schema);
  node.position_ = std::prev(detached_.end());
  node.use_positions_.resize(inputs.size());
  node.inputs_ = std::move(inputs);
  node.attributes = std::move(attributes);
  return node;
}

void Graph::insert(Node& node, const Node& successor) {
  nodes_.splice(successor.is_sink() ? nodes_.end() : successor.position_, detached_, node.position_);
  number(node);
  set_attached(node, sink_.attached_);
}

Node& Graph::append(const Schema& schema, Values inputs, Attributes attributes) {
  Node& node = create(schema, std::move(inputs), std::move(attributes));
  insert(node, sink_);
  return node;
}

void Graph::erase(const Node& node) {
  Node& erased = edit(node);
  set_attached(erased, false);
  detached_.splice(detached_.end(), nodes_, erased.position_);
  erased.attributes.clear();
  for (Value& output : erased.owned_outputs_) output.fact.constant = {};
}

void Graph::discard(const Node& node) { detached_.erase(node.position_); }

void Graph::replace_uses(const Value& from, const Value& to) {
  while (&from != &to && from.is_used()) {
    const Use use = from.uses().back();
    edit(*use.node).set_input(use.index, &to);
  }
}

void Graph::set_attached(Node& node, bool attached) {
  if (node.attached_ == attached) return;
  node.attached_ = attached;
  for (int i = 0; i < node.input_count(); ++i) attached ? node.link(i) : node.unlink(i);
  for (const auto& body : node.owned_bodies_) {
    for (Node& inner : body->nodes_) set_attached(inner, attached);
    set_attached(body->sink_, attached);
  }
}

// Order maintenance after Dietz and Sleator: find the first n nodes that have more than n² numbers to
// themselves, and spread them out. That takes amortized logarithmic time.
void Graph::number(Node& node) {
  const uint64_t base = node.position_ == nodes_.begin() ? 0 : std::prev(node.position_)->order_;
  auto end = std::next(node.position_);
  uint64_t count = 1;
  for (; end != nodes_.end() && end->order_ - base <= count * count; ++end) ++count;
  const uint64_t step = end == nodes_.end() ? order_gap : (end->order_ - base) / (count + 1);
  uint64_t order = base;
  for (auto next = node.position_; next != end; ++next) next->order_ = order += step;
}

std::string to_text(const Node& node) {
  const std::string op = printable(node.op_type());
  if (!node.name.empty()) return text_of("node ", quote(node.name), " (", op, ")");
  for (const Value* output : node.outputs()) {
    if (!output->name.empty()) return text_of("node of ", quote(output->name), " (", op, ")");
  }
  return text_of("a node (", op, ")");
}

}  // namespace onnxhone
