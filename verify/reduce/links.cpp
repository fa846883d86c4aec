#include "verify/reduce/links.h"

#include "ir/traversal.h"
#include "verify/layout.h"

namespace onnxhone {
namespace {

// From here on Reshape and Cast have the form that is written below.
constexpr int least_converting_opset = 6;

using Names = std::unordered_map<std::string_view, const Value*>;

Names values_by_name(const Graph& graph) {
  Names names;
  for_each_value(graph, [&](const Value& value) { names.emplace(value.name, &value); });
  return names;
}

const Value* find(const Names& names, std::string_view name) {
  const auto found = names.find(name);
  return found == names.end() ? nullptr : found->second;
}

// The shape of the candidate's tensor, with its axes in the original's order.
Shape transposed_shape(const Link& link) {
  const Shape shape = link.candidate_type.static_shape().value();
  return link.axes.empty() ? shape : permuted(shape, link.axes);
}

bool is_convertible(const Link& link) {
  const std::optional<Shape> ours = link.type.static_shape(), theirs = link.candidate_type.static_shape();
  const ElementType from = link.type.element, to = link.candidate_type.element;
  // Reshape takes a size of 0 to mean another.
  return ours && theirs && element_count(*ours) == element_count(*theirs) && element_count(*ours) > 0 &&
         (link.axes.empty() || link.axes.size() == theirs->size()) &&
         (from == to || (is_ordinary_float(from) && is_ordinary_float(to))) &&
         link.candidate->graph().opsets().version() >= least_converting_opset;
}

class Linker {
 public:
  Linker(const Trace& original, const Trace& candidate)
      : original_(original),
        candidate_(candidate),
        ours_(values_by_name(original.graph())),
        theirs_(values_by_name(candidate.graph())) {}

  void add_inputs(const Interface& interface) {
    for (const Value* input : original_.fed()) {
      const Value* partner = find(theirs_, interface.candidate_name(input->name));
      if (partner && partner->is_input()) links.push_back(link(Link::Role::input, *input, *partner));
    }
  }

  void add_outputs(const Interface& interface) {
    for (size_t i = 0; const Value* output : original_.graph().outputs()) {
      links.push_back(
          link(Link::Role::output, *output, *candidate_.graph().outputs()[interface.outputs[i++]]));
    }
  }

  void add_layer(const Layer& layer) {
    const Value *ours = find(ours_, layer.value), *theirs = find(theirs_, layer.candidate_value);
    if (!ours || !theirs || !ours->producer() || layer.status == Layer::Status::unchecked) return;
    if (!original_.can_cut(*ours) || !candidate_.can_cut(*theirs)) return;
    Link added = link(ours->constant() ? Link::Role::end : Link::Role::layer, *ours, *theirs);
    added.axes = layer.axes;
    const bool is_alike = layer.axes.empty() && !conflict(added.type, added.candidate_type);
    added.needs_conversion = !is_alike && is_convertible(added);
    if (!is_alike && !added.needs_conversion) {
      // Unless its shape is the fault, such a value would differ for no good reason.
      if (layer.status != Layer::Status::differs || layer.local) return;
      added.role = Link::Role::end;
    }
    links.push_back(std::move(added));
  }

  void add_namesakes() {
    for_each_value(original_.graph(), [&](const Value& value) {
      const Value* partner = find(theirs_, value.name);
      if (partner && !conflict(original_.real_type(value), candidate_.real_type(*partner)))
        add_layer({.value = value.name, .candidate_value = value.name});
    });
  }

  std::vector<Link> links;

 private:
  Link link(Link::Role role, const Value& ours, const Value& theirs) const {
    return {role, &ours, &theirs, original_.real_type(ours), candidate_.real_type(theirs)};
  }

  const Trace &original_, &candidate_;
  const Names ours_, theirs_;
};

// A row of new nodes, each of which reads the one before.
class Chain {
 public:
  Chain(Graph& graph, const Value& first, const Node& successor)
      : graph_(graph), successor_(successor), last_(&first) {}

  Value& last() const { return graph_.edit(*last_); }

  void add(Op op, Attributes attributes = {}, const Value* operand = nullptr) {
    Values inputs{last_};
    if (operand) inputs.push_back(operand);
    Node& node = graph_.create(graph_.opsets().schema(op), std::move(inputs), std::move(attributes));
    last_ = &node.add_output(text_of(last_->name, "_", name_of(op)));
    graph_.insert(node, successor_);
  }
  void cast(ElementType from, ElementType to) {
    if (from != to) add(Op::Cast, {{"to", static_cast<int64_t>(to)}});
  }
  void reshape(const Shape& from, const Shape& to) {
    if (from != to) add(Op::Reshape, {}, &graph_.add_initializer(last_->name + "_shape", Tensor::list(to)));
  }
  void transpose(const Ints& axes) {
    if (!axes.empty()) add(Op::Transpose, {{"perm", axes}});
  }

 private:
  Graph& graph_;
  const Node& successor_;
  const Value* last_;
};

}  // namespace

std::vector<Link> link_models(const Trace& original, const Trace& candidate, const Interface& interface,
                              const std::optional<LayerReport>& report) {
  Linker linker(original, candidate);
  linker.add_inputs(interface);
  if (report) {
    for (const Layer& layer : report->layers) linker.add_layer(layer);
  } else {
    linker.add_namesakes();
  }
  linker.add_outputs(interface);
  return std::move(linker.links);
}

void adapt_input(Graph& graph, const Value& input, const Link& link) {
  Chain chain(graph, graph.add_input(link.original->name, link.type),
              graph.nodes().empty() ? graph.sink() : graph.nodes().front());
  if (link.needs_conversion) {
    chain.cast(link.type.element, link.candidate_type.element);
    chain.reshape(link.type.static_shape().value(), transposed_shape(link));
    chain.transpose(inverse_order(link.axes));
  }
  graph.replace_uses(input, chain.last());
  Values inputs = graph.inputs();
  std::erase(inputs, &input);
  graph.set_inputs(std::move(inputs));
}

void adapt_output(Graph& graph, int index, const Link& link) {
  Chain chain(graph, *graph.outputs()[index], graph.sink());
  if (link.needs_conversion) {
    chain.transpose(link.axes);
    chain.reshape(transposed_shape(link), link.type.static_shape().value());
    chain.cast(link.candidate_type.element, link.type.element);
  }
  const bool is_shared = !chain.last().producer() || std::ranges::count(graph.outputs(), &chain.last()) > 1;
  if (is_shared && chain.last().name != link.original->name) chain.add(Op::Identity);
  chain.last().name = link.original->name;
  if (!chain.last().is_input())
    chain.last().stored.type = link.needs_conversion ? link.type : link.candidate_type;
  graph.edit(graph.sink()).set_input(index, &chain.last());
}

}  // namespace onnxhone
