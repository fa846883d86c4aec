#include "verify/layers/walk.h"

#include <unordered_set>

#include "interpreter/feeds.h"
#include "interpreter/held.h"
#include "interpreter/step.h"
#include "ir/traversal.h"
#include "verify/nodes.h"

namespace onnxhone {

Walk::Walk(const Model& model, const RunOptions& options, std::span<const NamedDatum> feeds,
           Observer* observer)
    : engine_(model, options) {
  engine_.begin_run(observer);
  for (size_t i = 0; const Value* input : inputs_for(*model.graph, feeds)) set(*input, feeds[i++].datum);
}

Walk::Slot& Walk::slot_of(const Value& value) {
  const auto [entry, is_new] = slots_.try_emplace(&value);
  Slot& slot = entry->second;
  if (!is_new) return slot;
  // What no node makes cannot be made again, so it stays.
  slot.claims = value.producer() ? std::ssize(readers_of(value)) : INT32_MAX;
  if (value.initializer()) slot.datum = *value.initializer();
  slot.is_fixed = value.initializer() != nullptr;
  return slot;
}

void Walk::set(const Value& value, const Datum& datum) {
  Slot& slot = slot_of(value);
  slot.datum = with_items_as_held(engine_, datum);
  slot.is_fixed = false;
}

void Walk::release(const Value& value) {
  Slot& slot = slot_of(value);
  if (--slot.claims == 0) slot.datum.reset();
}

std::vector<const Node*> Walk::missing_nodes(const Value& value) {
  std::unordered_set<const Node*> nodes;
  for (Values open{&value}; !open.empty();) {
    const Value& next = *open.back();
    open.pop_back();
    if (slot_of(next).datum) continue;
    require(next.producer(), "the input ", quote(next.name), " is not given.");
    if (nodes.insert(next.producer()).second)
      std::ranges::copy(distinct_operands(*next.producer()), std::back_inserter(open));
  }
  std::vector<const Node*> ordered(nodes.begin(), nodes.end());
  sort_nodes(ordered);
  return ordered;
}

void Walk::run(const Node& node) {
  std::vector<Datum> operands;
  std::vector<bool> fixed;
  for (const Value* operand : Step::operands_of(node)) {
    operands.push_back(operand ? slot_of(*operand).datum.value() : Datum());
    fixed.push_back(!operand || slot_of(*operand).is_fixed);
  }
  std::vector<Datum> results(node.output_count());
  Step step(engine_, node, std::move(fixed));
  step.run(operands, results);
  for (const Value* operand : distinct_operands(node)) release(*operand);
  for (const Value* result : node.outputs()) {
    Slot& slot = slot_of(*result);
    if (slot.datum || slot.claims == 0) continue;
    slot.datum = std::move(results[result->index()]);
    slot.is_fixed = step.is_fixed();
  }
}

Datum Walk::get(const Value& value) {
  hold(value);
  for (const Node* node : missing_nodes(value)) run(*node);
  Datum datum = slot_of(value).datum.value();
  release(value);
  return datum;
}

}  // namespace onnxhone
