#include "interpreter/forecast.h"

#include "interpreter/branches.h"
#include "interpreter/call_sizes.h"
#include "interpreter/costs.h"
#include "interpreter/feeds.h"
#include "interpreter/meter.h"
#include "ir/clone.h"
#include "kernels/control/trips.h"
#include "kernels/operands.h"

namespace onnxhone {
namespace {

double least(const Dim& amount) { return amount.is_known() ? std::max(amount.range().low, 0.0) : 0; }

double least_trips(const Node& node) {
  const std::vector<const Fact*> inputs = input_facts(node);
  const ShapeCall call(node, inputs);
  return least(node.is(Op::Loop) ? loop_trips(call) : scan_trips(call));
}

// The nodes within functions are left out.
double least_metered_work(const Graph& graph) {
  double work = 0;
  for (const Node& node : graph.nodes()) {
    work += work_per_node;
    for (const Value* result : node.outputs()) {
      const std::optional<Shape> shape = result->type().static_shape();
      if (shape && !result->name.empty())
        work += work_per_element * static_cast<double>(element_count(*shape));
    }
    if (const Graph* branch = taken_branch(node)) work += least_metered_work(*branch);
    if (node.is(Op::Loop) || node.is(Op::Scan))
      work += least_trips(node) * least_metered_work(node.body("body"));
  }
  return work;
}

void set_input_facts(Graph& graph, std::span<const NamedDatum> feeds) {
  for (const Value* input : graph.inputs())
    graph.edit(*input).fact = input->initializer() ? Fact::of(*input->initializer()) : Fact();
  for (size_t i = 0; const Value* input : inputs_for(graph, feeds)) {
    const Datum& datum = feeds[i++].datum;
    const bool is_plain = datum.is_tensor() && input->stored.type->kind == Type::Kind::tensor;
    graph.edit(*input).fact = is_plain ? Fact::of(datum.tensor()) : Fact();
  }
}

}  // namespace

bool is_bound_to_pass(int64_t limit, const Model& model, std::span<const NamedDatum> feeds) {
  try {
    check_size_of_calls(model);
    Model copy = clone(model);
    set_input_facts(*copy.graph, feeds);
    Inference inference(copy);
    for (const Node& node : copy.graph->nodes()) inference.infer(node);
    if (!inference.conflicts().empty()) return false;
    const double multiply_adds = least(CostCounter(copy, inference).count_model().multiply_adds.amount);
    return std::max(multiply_adds, least_metered_work(*copy.graph)) > static_cast<double>(limit);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace onnxhone
