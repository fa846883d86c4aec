#include "interpreter/interpreter.h"

#include "interpreter/held.h"
#include "interpreter/plan.h"

namespace onnxhone {

const Value& input_for(const Graph& graph, const NamedDatum& feed) {
  const auto found = std::ranges::find(graph.inputs(), feed.name, &Value::name);
  if (found == graph.inputs().end()) {
    Strings names;
    for (const Value* input : graph.required_inputs()) names.push_back(quote(input->name));
    fail("the model has no input ", quote(feed.name),
         ". Its inputs are: ", names.empty() ? "none" : join(names, ", "), ".");
  }
  const Value& input = **found;
  require(!input.constant(), "the input ", quote(input.name),
          " is a constant in a model of IR version 3 or below.");
  // Some exporters declare an open size as 0.
  const Type declared =
      map_sizes(*input.stored.type, [](const Dim& size) { return size == 0 ? Dim::unknown() : size; });
  const bool fits = feed.datum.is_nothing() ? declared.kind == Type::Kind::optional
                                            : !conflict(declared, type_of(feed.datum));
  require(fits, "the input ", quote(input.name), " must be ", *input.stored.type, ", not ", feed.datum, ".");
  return input;
}

Interpreter::Interpreter(const Model& model, const RunOptions& options) : engine_(model, options) {}

Interpreter::~Interpreter() = default;

std::vector<Datum> Interpreter::run(std::span<const NamedDatum> feeds, Observer* observer) {
  const Graph& graph = *engine_.model.graph;
  Values fed;
  std::vector<Datum> inputs;
  for (const NamedDatum& feed : feeds) {
    const Value& input = input_for(graph, feed);
    require(std::ranges::count(fed, &input) == 0, "the input ", quote(input.name), " is given twice.");
    fed.push_back(&input);
    inputs.push_back(with_items_as_held(engine_, feed.datum));
  }
  for (const Value* input : graph.required_inputs()) {
    require(std::ranges::count(fed, input) == 1, "the input ", quote(input->name), " is not given.");
  }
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
