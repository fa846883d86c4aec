#include "interpreter/plan.h"

#include <ranges>

#include "interpreter/tail_nodes.h"
#include "ir/convert.h"

namespace onnxhone {

Plan::Plan(Engine& engine, const Graph& graph, const Values& inputs)
    : engine_(engine), graph_(graph), input_count_(static_cast<int>(inputs.size())) {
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
  find_tails();
  if (engine.options.repeated) find_lasting_values();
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

void Plan::find_lasting_values() {
  std::vector<bool> is_needed(values_.size());
  for (const int slot : outputs_) is_needed[slot] = true;
  for (size_t i = steps_.size(); i-- > 0;) {
    if (steps_[i].is_fixed()) {
      for (const int slot : wiring_[i].results) {
        if (slot != no_slot && is_needed[slot]) lasting_[slot] = {};
      }
    } else {
      for (const Read& read : wiring_[i].operands) {
        if (read.slot != no_slot) is_needed[read.slot] = true;
      }
    }
  }
}

void Plan::find_tails() {
  if (std::ranges::none_of(steps_, &Step::takes_tail)) return;
  std::unordered_map<const Node*, int> positions(steps_.size());
  for (int i = 0; i < std::ssize(steps_); ++i) positions[&steps_[i].node()] = i;
  for (int i = 0; i < std::ssize(steps_); ++i) {
    if (!steps_[i].takes_tail()) continue;
    const auto is_ready = [&](const Value& value) {
      return !value.producer() || &value.graph() != &graph_ || positions.at(value.producer()) < i;
    };
    for (const auto& [node, input, addend, clamp] :
         tail_nodes_of(engine_.model, steps_[i].node(), is_ready)) {
      const int step = positions.at(node);
      wiring_[i].dependents.push_back(
          {step, input, addend ? wiring_[step].operands[1 - input].slot : no_slot});
      wiring_[i].tail.operations.push_back(addend ? Tail::Operation(Tail::Sum{}) : clamp);
    }
  }
}

void Plan::run_with_tail(size_t index, Frame& frame) {
  Tail& tail = wiring_[index].tail;
  const std::span<const Dependent> dependents = wiring_[index].dependents;
  for (size_t i = 0; i < dependents.size(); ++i) {
    if (const int slot = dependents[i].addend_slot; slot != no_slot)
      tail.operations[i] = Tail::Sum{&frame.slots[slot]};
  }
  tail.taken = 0;
  steps_[index].run(frame.operands, frame.results, frame.takes_shortcuts ? &tail : nullptr);
  for (size_t i = 0; i < dependents.size(); ++i) {
    wiring_[dependents[i].step].finished_operand =
        i < tail.taken ? std::optional(dependents[i].operand) : std::nullopt;
  }
}

void Plan::run_step(size_t index, Frame& frame) {
  auto& [slots, operands, results, takes_shortcuts] = frame;
  const Wiring& wiring = wiring_[index];
  for (const auto& [slot, is_last] : wiring.operands)
    operands.push_back(slot == no_slot ? Datum() : is_last ? std::move(slots[slot]) : slots[slot]);
  results.resize(wiring.results.size());
  if (wiring.finished_operand) {
    results[0] = std::move(operands[*wiring.finished_operand]);
  } else {
    run_with_tail(index, frame);
  }
  const bool keeps = takes_shortcuts && steps_[index].is_fixed();
  for (size_t i = 0; i < results.size(); ++i) {
    const int slot = wiring.results[i];
    if (keeps && lasting_.contains(slot)) lasting_[slot] = results[i];
    if (slot != no_slot) slots[slot] = std::move(results[i]);
  }
  operands.clear();
  results.clear();
}

std::vector<Datum> Plan::run(std::vector<Datum> inputs, Scope scope) {
  require(std::ssize(inputs) == input_count_, "the graph ", quote(graph_.name), " takes ", input_count_,
          " inputs, not ", inputs.size());
  Frame frame{.slots = std::move(inputs), .takes_shortcuts = !engine_.watches_values()};
  frame.slots.resize(values_.size());
  for (const int slot : preset_) {
    const Value& value = *values_[slot];
    frame.slots[slot] = &value.graph() == &graph_ ? Datum(*value.initializer()) : scope(value);
  }
  const bool skips_fixed_steps = frame.takes_shortcuts && has_lasting_;
  if (skips_fixed_steps) {
    for (const auto& [slot, datum] : lasting_) frame.slots[slot] = datum;
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!skips_fixed_steps || !steps_[i].is_fixed()) run_step(i, frame);
  }
  has_lasting_ |= frame.takes_shortcuts && engine_.options.repeated;

  std::vector<Datum> outputs;
  for (const int slot : outputs_) {
    Datum& output = outputs.emplace_back(frame.slots[slot]);
    if (output.is_tensor()) output = converted(output.tensor(), engine_.held_as(output.tensor().type()));
  }
  return outputs;
}

}  // namespace onnxhone
