#include "interpreter/plan.h"

#include <ranges>
#include <unordered_map>

#include "ir/convert.h"

namespace onnxhone {

Plan::Plan(Engine& engine, const Graph& graph, const Values& inputs)
    : engine_(engine), input_count_(static_cast<int>(inputs.size())), graph_(graph) {
  std::unordered_map<const Value*, int> slots(graph.nodes().size());
  std::vector<bool> fixed;
  const auto add_slot = [&](const Value* value, bool is_fixed) {
    values_.push_back(value);
    fixed.push_back(is_fixed);
    return slots[value] = static_cast<int>(values_.size()) - 1;
  };
  const auto slot_of = [&](const Value* value) {
    if (!value) return no_slot;
    if (const auto found = slots.find(value); found != slots.end()) return found->second;
    const bool own = &value->graph() == &graph;
    return preset_.emplace_back(add_slot(value, value->initializer() && (own || value->constant())));
  };

  for (const Value* input : inputs) add_slot(input, false);
  steps_.reserve(graph.nodes().size());
  for (const Node& node : graph.nodes()) {
    Wiring& wiring = wiring_.emplace_back();
    std::vector<bool> fixed_operands;
    for (const Value* operand : Step::operands_of(node)) {
      wiring.operands.push_back({slot_of(operand)});
      fixed_operands.push_back(!operand || fixed[wiring.operands.back().slot]);
    }
    const Step& step = steps_.emplace_back(engine, node, std::move(fixed_operands));
    for (const Value* result : node.outputs()) {
      // The body of a node that is only proposed, as for a fold, has no lists of uses.
      const bool read = result->is_used() || !node.is_attached();
      wiring.results.push_back(read ? add_slot(result, step.is_fixed()) : no_slot);
    }
  }
  for (const Value* output : graph.outputs()) outputs_.push_back(slot_of(output));
  mark_last_reads();
}

void Plan::mark_last_reads() {
  std::vector<bool> read_later(values_.size());
  for (const int slot : outputs_) read_later[slot] = true;
  for (Wiring& wiring : wiring_ | std::views::reverse) {
    for (auto& [slot, is_last] : wiring.operands | std::views::reverse) {
      if (slot == no_slot) continue;
      is_last = !read_later[slot];
      read_later[slot] = true;
    }
  }
}

std::vector<Datum> Plan::run(std::vector<Datum> inputs, Scope scope) {
  require(std::ssize(inputs) == input_count_, "the graph ", quote(graph_.name), " takes ", input_count_,
          " inputs, not ", inputs.size());
  std::vector<Datum> slots = std::move(inputs);
  slots.resize(values_.size());
  for (const int slot : preset_) {
    const Value& value = *values_[slot];
    slots[slot] = &value.graph() == &graph_ ? Datum(*value.initializer()) : scope(value);
  }

  std::vector<Datum> operands;
  std::vector<Datum> results;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Wiring& wiring = wiring_[i];
    for (const auto& [slot, is_last] : wiring.operands) {
      operands.push_back(slot == no_slot ? Datum() : is_last ? std::move(slots[slot]) : slots[slot]);
    }
    results.resize(wiring.results.size());
    steps_[i].run(operands, results);
    for (size_t r = 0; r < results.size(); ++r) {
      if (wiring.results[r] != no_slot) slots[wiring.results[r]] = std::move(results[r]);
    }
    operands.clear();
    results.clear();
  }

  for (const int slot : outputs_) {
    Datum& output = results.emplace_back(slots[slot]);
    if (output.is_tensor()) output = converted(output.tensor(), engine_.held_as(output.tensor().type()));
  }
  return results;
}

}  // namespace onnxhone
