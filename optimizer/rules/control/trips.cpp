// A Loop of no trips -> its initial states, and empty stacks
// A Loop or Scan of one trip -> its body, with an Unsqueeze for each stack
#include "optimizer/rules/control/family.h"
#include "optimizer/rules/control/iteration.h"

namespace onnxhone {
namespace {

Outcome remove_idle_loop(const Node& node, Patch& patch) {
  const Iteration loop(node);
  if (!loop.never_runs()) return no_match;
  Values results;
  for (const Value* output : node.outputs()) {
    if (output->index() < loop.state_count()) {
      results.push_back(&loop.initial(output->index()));
    } else if (!output->is_used()) {
      results.push_back(nullptr);
    } else {
      const std::optional<Shape> shape = output->type().static_shape();
      if (!shape || element_count(*shape) != 0 || output->element_type() == ElementType::undefined)
        return declined("the shape of an empty stack is not constant");
      results.push_back(&patch.constant(Tensor(output->element_type(), *shape)));
    }
  }
  return patch.replace(node, results);
}

// The trip number 0 and the condition true, as scalars or as the lists of one that the body asks for.
Values first_counters(const Iteration& loop, Patch& patch) {
  Values counters;
  for (const Tensor& start : {Tensor::scalar(int64_t{0}), Tensor::scalar(true)}) {
    const std::optional<Shape> shape = loop.body_inputs()[counters.size()]->type().static_shape();
    require(shape.has_value(), "the shape of the trip number or the condition is not known");
    counters.push_back(&patch.constant(start.reshaped(*shape)));
  }
  return counters;
}

// Squeeze and Unsqueeze count from the back only from opset 11.
Attributes axes_of(int64_t axis, std::optional<int64_t> rank, const Patch& patch) {
  if (axis >= 0 || patch.opset() >= 11) return {{"axes", Ints{axis}}};
  require(rank.has_value(), "an axis is negative, and the rank is not known");
  return {{"axes", Ints{resolve_axis(axis, *rank)}}};
}

Outcome inline_single_trip(const Node& node, Patch& patch) {
  const Iteration loop(node);
  if (!loop.runs_once()) return no_match;
  Values inputs = node.is(Op::Loop) ? first_counters(loop, patch) : Values{};
  const bool yields_condition = !inputs.empty();
  for (int state = 0; state < loop.state_count(); ++state) {
    if (!loop.takes_initial_as_it_is(state)) return declined("a tensor is passed for an optional");
    inputs.push_back(&loop.initial(state));
  }
  for (int i = static_cast<int>(inputs.size()); i < node.input_count(); ++i)
    inputs.push_back(
        &patch.add(Op::Squeeze, {node.input(i)}, axes_of(loop.input_axis(i), node.input(i).rank(), patch)));

  Values results = patch.inline_graph(loop.body(), inputs);
  if (yields_condition) results.erase(results.begin());
  for (int i = loop.state_count(); i < node.output_count(); ++i)
    results[i] =
        &patch.add(Op::Unsqueeze, {results[i]}, axes_of(loop.stack_axis(i), node.output(i).rank(), patch));
  return patch.replace(node, results);
}

}  // namespace

Rules trip_rules() {
  return {
      {"remove-idle-loop",
       "a Loop of no trips -> its initial states, and empty stacks",
       {Op::Loop},
       remove_idle_loop,
       Stage::clean,
       Accuracy::exact},
      {"inline-single-trip",
       "a Loop or Scan of one trip -> its body",
       {Op::Loop, Op::Scan},
       inline_single_trip,
       Stage::clean,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
