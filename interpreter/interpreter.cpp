#include "interpreter/interpreter.h"

#include "interpreter/feeds.h"
#include "interpreter/held.h"
#include "interpreter/plan.h"

namespace onnxhone {

Interpreter::Interpreter(const Model& model, const RunOptions& options) : engine_(model, options) {}

Interpreter::~Interpreter() = default;

std::vector<Datum> Interpreter::run(std::span<const NamedDatum> feeds, Observer* observer) {
  const Graph& graph = *engine_.model.graph;
  Values fed = inputs_for(graph, feeds);
  if (const Value* missing = missing_input(graph, fed))
    fail("the input ", quote(missing->name), " is not given.");
  std::vector<Datum> inputs;
  for (const NamedDatum& feed : feeds) inputs.push_back(with_items_as_held(engine_, feed.datum));
  if (!plan_ || fed != fed_) plan_ = std::make_unique<Plan>(engine_, graph, fed);
  fed_ = std::move(fed);
  engine_.begin_run(observer);
  return plan_->run(std::move(inputs), [](const Value&) -> const Datum& {
    throw std::logic_error("the main graph captures a value");
  });
}

Evaluator::Evaluator(const Model& model, const RunLimits& limits, int threads)
    : engine_(model, {.threads = threads, .isa = tuned::Isa::baseline, .limits = limits}) {}

std::vector<Datum> Evaluator::evaluate(const Node& node) {
  std::vector<Datum> operands;
  for (const Value* operand : Step::operands_of(node))
    operands.emplace_back(operand ? operand->fact.constant : Tensor());
  return evaluate(node, std::move(operands));
}

std::vector<Datum> Evaluator::evaluate(const Node& node, std::vector<Datum> operands) {
  std::vector<Datum> results(node.output_count());
  engine_.begin_run();
  Step(engine_, node, std::vector<bool>(operands.size(), true)).run(operands, results);
  return results;
}

}  // namespace onnxhone
