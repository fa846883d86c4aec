// One view of Loop and Scan, which both hand states from trip to trip and stack the body's other results.
#pragma once

#include "optimizer/patch.h"

namespace onnxhone {

class Iteration {
 public:
  // Fails if the body does not fit the node, and on the batched Scan of opset 8.
  explicit Iteration(const Node& node);

  const Graph& body() const { return body_; }
  // Without those that have an initializer.
  const Values& body_inputs() const { return body_inputs_; }

  // The node's outputs are the final states, and then the stacks.
  int state_count() const { return state_count_; }
  const Value& initial(int state) const { return node_.input(first_state_ + state); }
  // What the body reads of a state.
  const Value& current(int state) const { return *body_inputs_[first_state_ + state]; }
  // What the body gives towards an output of the node.
  const Value& yielded(int output) const { return *body_.outputs()[is_loop() + output]; }
  // Whether the body could read the initial value itself, where no tensor is passed for an optional.
  bool takes_initial_as_it_is(int state) const;

  // The axis along which a Scan reads one of its inputs, and that along which an output is stacked.
  int64_t input_axis(int input) const { return entry("scan_input_axes", input - state_count_); }
  int64_t stack_axis(int output) const { return entry("scan_output_axes", output - state_count_); }

  // These are true only where that is shown.
  bool never_runs() const;
  bool always_runs() const;
  bool runs_once() const;

  // Replaces the node by one with only the `kept` outputs and their states. The body reads other values in
  // place of those that `cloner` has bound, as it must for any other state that it needs.
  Outcome remake(const std::vector<bool>& kept, Cloner cloner, Patch& patch) const;

 private:
  bool is_loop() const { return node_.is(Op::Loop); }
  int64_t entry(std::string_view attribute, int position) const;
  // The most trips; unknown if there is no limit.
  Dim limit() const;
  Dim first_condition() const;

  const Node& node_;
  const Graph& body_;
  Values body_inputs_;
  // Among the inputs of the node, and of the body.
  int first_state_;
  int state_count_ = 0;
};

}  // namespace onnxhone
