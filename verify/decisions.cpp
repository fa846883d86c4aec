#include "verify/decisions.h"

#include "ir/convert.h"
#include "verify/operator_kinds.h"
#include "verify/rounding.h"
#include "verify/stand_ins.h"

namespace onnxhone {

void DecisionObserver::before(const Node& node, std::span<Datum> inputs) {
  if (const std::string* label = probe_label(node)) probes_[*label].push_back(inputs[0]);
  if (!makes_decision(node, inputs)) return;
  deciding_ = &node;
  std::vector<int> operands;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (is_real(inputs[i]) && decides_on(node, i)) operands.push_back(i);
  }
  decide(node, inputs, operands);
}

void DecisionObserver::after(const Node& node, std::span<Datum> results) {
  if (&node != deciding_) return;
  deciding_ = nullptr;
  decided(node, results);
}

void Recorder::before(const Node& node, std::span<Datum> inputs) {
  if (node.is(Op::If) && inputs[0].is_tensor() && inputs[0].tensor().size() == 1 &&
      !node.input(0).constant()) {
    branches_[to_text(node)][to_int(inputs[0].tensor()) != 0] = true;
  }
  DecisionObserver::before(node, inputs);
  memo_.before(node, inputs, runner_.multiply_adds());
}

void Recorder::after(const Node& node, std::span<Datum> results) {
  DecisionObserver::after(node, results);
  memo_.after(node, results, runner_.multiply_adds());
}

void Recorder::decide(const Node& node, std::span<Datum> inputs, std::span<const int> operands) {
  for (const int input : operands) {
    decisions_.operands.push_back({decisions_.steps.size(), input, inputs[input].tensor()});
  }
  Decisions::Step& step = decisions_.steps.emplace_back(node.op(), node.output().name, to_text(node));
  if (!is_random(node) || std::ranges::none_of(node.outputs(), &Value::is_used)) return;
  step.is_random = true;
  step.attributes = node.attributes;
  step.inputs.assign(inputs.begin(), inputs.end());
}

void Recorder::decided(const Node& node, std::span<Datum> results) {
  if (only_decides(node)) decisions_.steps.back().results.assign(results.begin(), results.end());
}

Replayer::Replayer(const Decisions& decisions, std::optional<uint64_t> nudge_seed) : decisions_(decisions) {
  if (nudge_seed) nudges_.emplace(*nudge_seed);
}

void Replayer::before(const Node& node, std::span<Datum> inputs) {
  DecisionObserver::before(node, inputs);
  if (!nudges_ || (is_deciding() && only_decides(node))) return;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (is_real(inputs[i]) && rounds_input(node, i))
      inputs[i] = nudged(std::move(inputs[i].tensor()), *nudges_);
  }
}

// `decided` puts the recorded results in place.
bool Replayer::recall(const Node& node, std::span<const Datum> /*inputs*/, std::span<Datum> /*results*/) {
  return is_deciding() && only_decides(node);
}

void Replayer::decide(const Node& node, std::span<Datum> inputs, std::span<const int> operands) {
  require(next_step_ < decisions_.steps.size() && decisions_.steps[next_step_].name == node.output().name,
          "the run takes another path");
  for (const int input : operands) {
    operands_.push_back(inputs[input].tensor());
    inputs[input] = decisions_.operands.at(operands_.size() - 1).tensor;
  }
}

// A float64 run would divide by a quantizer's scale more exactly, and so round some elements the other way.
void Replayer::decided(const Node& /*node*/, std::span<Datum> results) {
  std::ranges::copy(decisions_.steps[next_step_++].results, results.begin());
}

}  // namespace onnxhone
