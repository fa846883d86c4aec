#include "optimizer/rules/transposes/region.h"

#include <algorithm>

#include "ir/signature.h"
#include "ir/traversal.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

// Bounds the work for one node.
constexpr size_t most_neighbours = 256;
// A constant with other readers is then stored in both orders.
constexpr int64_t most_copied_elements = 4096;

// The view that the move needs of an input, unless that is the input as it is.
std::optional<View> changed_view(const Node& node, const Move& move, int index) {
  if (index >= std::ssize(move.inputs) || !node.has_input(index) || !move.inputs[index]) return std::nullopt;
  const Dims& shape = *node.input(index).shape();
  const bool is_same = canonical(*move.inputs[index], shape) == canonical(count_up(std::ssize(shape)), shape);
  return is_same ? std::nullopt : move.inputs[index];
}

// Runtimes run an operator on integers only if DequantizeLinear and QuantizeLinear are right next to it.
bool is_in_quantized_group(const Value& value) {
  const auto quantizes = [](const Use& use) { return use.node->is(Op::QuantizeLinear); };
  return value.producer_if(Op::DequantizeLinear) ||
         (value.producer() && std::ranges::any_of(value.uses(), quantizes));
}

template <class List>
List picked(const List& list, const Ints& positions) {
  require(list.size() == positions.size(), "a list does not have an entry for each axis");
  List entries;
  for (const int64_t position : positions) entries.push_back(list[position]);
  return entries;
}

}  // namespace

bool is_cheaper(const Cost& a, const Cost& b) {
  if (a.transposes != b.transposes) return a.transposes < b.transposes;
  if (a.slower_nodes != b.slower_nodes) return a.slower_nodes < b.slower_nodes;
  if (a.elements == b.elements) return a.nodes < b.nodes;
  return at_most(a.elements, b.elements) && !at_most(b.elements, a.elements);
}

Cost Region::Source::price() const {
  Cost cost;
  for (const auto& [view, count] : readers) {
    if (count == 0 || view == made) continue;
    const bool moves = reorders(made, view);
    cost.transposes += moves;
    cost.nodes += moves && view.size() != made.size() ? 2 : 1;
  }
  if (most_nodes) {
    const bool parts_neighbours = made != own && readers.contains(own) && readers.at(own) > 0;
    cost.misplaced = parts_neighbours || cost.nodes > *most_nodes;
  }
  return cost;
}

std::optional<View> Region::view_by(const Node& node) const {
  std::optional<View> view = &node.graph() == graph_ ? view_made_by(node) : std::nullopt;
  return view && !node.input(0).constant() ? view : std::nullopt;
}

Region::Origin Region::origin_of(const Value& value) const {
  if (std::optional<View> view = value.producer() ? view_by(*value.producer()) : std::nullopt)
    return {value.producer()->input(0), *std::move(view)};
  return {value, count_up(value.rank().value_or(0))};
}

bool Region::is_workable(const Value& value) const {
  if (value.constant()) return value.uses().size() == 1 || value.constant()->size() <= most_copied_elements;
  return origin_of(value).root.uses().size() <= most_neighbours;
}

Region::Source& Region::source_of(const Value& value) {
  const auto [root, view] = origin_of(value);
  const auto [entry, is_new] = sources_.try_emplace(&root);
  Source& source = entry->second;
  if (!is_new) return source;
  source.root = &root;
  // A Transpose tells the rank of its input.
  source.shape = root.shape() ? *root.shape() : shape_in(inverse_order(view), *value.shape());
  source.own = source.made = source.view(count_up(std::ssize(source.shape)));
  for (const Use& use : root.uses()) {
    const std::optional<View> other = use.index == 0 ? view_by(*use.node) : std::nullopt;
    if (other) source.view_nodes.emplace_back(use.node, source.view(*other));
    source.readers[other ? source.view_nodes.back().second : source.made] +=
        other ? std::ssize(use.node->output().uses()) : 1;
  }
  std::ranges::sort(source.view_nodes,
                    [](const auto& a, const auto& b) { return a.first->precedes(*b.first); });
  views_met_ += static_cast<int>(source.view_nodes.size());
  if (is_in_quantized_group(root) || !is_freely_moved(root.element_type()))
    source.most_nodes = source.price().nodes;
  return source;
}

void Region::account(const Node& node, const Move& move, int sign) {
  const auto change = [&](const Value& value, FunctionRef<void(Source&)> edit) {
    Source& source = source_of(value);
    const Cost before = source.price();
    edit(source);
    const Cost after = source.price();
    if (const int more = after.transposes - before.transposes) {
      cost_.transposes += more;
      if (!source.elements) source.elements = product(source.shape);
      cost_.elements = cost_.elements + *source.elements * more;
    }
    cost_.nodes += after.nodes - before.nodes;
    cost_.misplaced += after.misplaced - before.misplaced;
  };
  for (int i = 0; i < node.input_count(); ++i) {
    const std::optional<View> view = changed_view(node, move, i);
    if (!view || node.input(i).constant()) continue;
    const View present = origin_of(node.input(i)).view;
    change(node.input(i), [&](Source& source) {
      source.readers[source.view(present)] -= sign;
      source.readers[source.view(composed(present, *view))] += sign;
    });
  }
  for (const Value* output : node.outputs()) {
    if (!output->is_used()) continue;
    change(*output, [&](Source& source) { source.made = sign > 0 ? source.view(move.results) : source.own; });
  }
  const auto takes_gather = [&](const Move::Reordering& list) {
    const std::optional<int> input = find_parameter(node, list.parameter).input;
    return input && !node.input(*input).constant();
  };
  cost_.nodes +=
      sign * static_cast<int>(std::ranges::count_if(move.lists, takes_gather) + move.sizes.has_value());
  cost_.slower_nodes += sign * move.is_slower;
}

bool Region::join(const Node& node, const Move& move) {
  if (&node.graph() != graph_ || node.inputs().size() + node.outputs().size() > most_neighbours) return false;
  // Such a node was too large to fold, and its copy would be too.
  if (!node.is(Op::DequantizeLinear) && std::ranges::all_of(node.inputs(), is_constant_or_absent))
    return false;
  for (int i = 0; i < node.input_count(); ++i) {
    if (changed_view(node, move, i) && !is_workable(node.input(i))) return false;
  }
  for (const Value* output : node.outputs()) {
    if (output->constant() || !is_workable(*output)) return false;
  }
  account(node, move, 1);
  moves_.emplace(&node, move);
  return true;
}

void Region::leave(const Node& node) {
  account(node, moves_.at(&node), -1);
  moves_.erase(&node);
}

// What stands for this view of `value`, or for the value itself, after the rewrite.
const Value* Region::read(Patch& patch, const Value& value, const std::optional<View>& view,
                          const Node& reader) {
  if (value.constant() && view) {
    const Dims& shape = *value.shape();
    return &change_view(patch, value, canonical(count_up(*value.rank()), shape), canonical(*view, shape),
                        shape);
  }
  const auto [root, present] = origin_of(value);
  const auto found = sources_.find(&root);
  if (found == sources_.end() || !value.shape()) return &value;
  Source& source = found->second;
  return &provide(patch, source, source.view(view ? composed(present, *view) : present), reader);
}

// Readers come in the order of the graph, so what is early enough for the first is so for all.
const Value& Region::provide(Patch& patch, Source& source, const View& view, const Node& reader) {
  const Value*& value = source.values[view];
  if (value) return *value;
  const auto existing = std::ranges::find(source.view_nodes, view, &std::pair<const Node*, View>::second);
  const bool exists = !source.successor && view != source.made && existing != source.view_nodes.end();
  if (exists && existing->first->precedes(reader)) return *(value = &existing->first->output());

  // The root may itself be a view of another value.
  const bool is_view = &origin_of(*source.root).root != source.root;
  const Value& made = source.successor ? *source.successor
                      : is_view        ? *read(patch, *source.root, std::nullopt, reader)
                                       : *source.root;
  value = &change_view(patch, made, source.made, view, source.shape);
  if (exists) patch.replace(existing->first->output(), *value);
  return *value;
}

void Region::rewrite_node(Patch& patch, const Node& node, const Move& move) {
  Values inputs = node.inputs();
  for (int i = 0; i < node.input_count(); ++i) {
    if (inputs[i]) inputs[i] = read(patch, *inputs[i], changed_view(node, move, i), node);
  }
  Attributes parameters = move.parameters;
  for (const auto& [name, positions] : move.lists) {
    const auto [attribute, input] = find_parameter(node, name);
    if (input) {
      inputs[*input] = &patch.add(Op::Gather, {inputs[*input], patch.ints(positions)});
    } else if (const auto* numbers = std::get_if<Floats>(&attribute->content)) {
      parameters.push_back({std::string(name), picked(*numbers, positions)});
    } else {
      parameters.push_back({std::string(name), picked(attribute->as<Ints>(), positions)});
    }
  }
  Values results = patch.copy(node, std::move(inputs), std::move(parameters), {"start", "end"}).outputs();
  if (move.sizes) results[0] = &patch.add(Op::Gather, {results[0], patch.ints(*move.sizes)});
  for (const Value* output : node.outputs()) {
    if (output->is_used()) sources_.at(output).successor = results[output->index()];
  }
}

// Serves those readers of a moved node's result that stay as they are.
void Region::rewrite_readers(Patch& patch, Source& source) {
  const auto serve = [&](const Value& old, const View& view) {
    const auto stays = [&](const Use& use) {
      return !moves_.contains(use.node) && !(&old == source.root && use.index == 0 && view_by(*use.node));
    };
    if (std::ranges::any_of(old.uses(), stays))
      patch.replace(old, provide(patch, source, view, *old.producer()));
  };
  serve(*source.root, source.own);
  for (const auto& [node, view] : source.view_nodes) serve(node->output(), view);
}

void Region::rewrite(Patch& patch) {
  std::vector<const Node*> nodes;
  for (const auto& [node, move] : moves_) nodes.push_back(node);
  sort_nodes(nodes);
  for (const Node* node : nodes) {
    rewrite_node(patch, *node, moves_.at(node));
    patch.absorb(*node);
  }
  for (const Node* node : nodes) {
    for (const Value* output : node->outputs()) {
      if (output->is_used()) rewrite_readers(patch, sources_.at(output));
    }
  }
}

}  // namespace onnxhone
