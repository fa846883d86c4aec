#include "interpreter/costs.h"

#include <array>
#include <unordered_map>

#include "interpreter/branches.h"
#include "interpreter/semantics.h"
#include "ir/traversal.h"
#include "kernels/control/trips.h"
#include "kernels/operands.h"
#include "kernels/registry.h"

namespace onnxhone {
namespace {

// For these, Operator::multiply_adds is a count. For others, such as pools, it only estimates the time.
constexpr auto counted_operators = std::to_array<std::string_view>({"Attention",
                                                                    "CausalConvWithState",
                                                                    "Conv",
                                                                    "ConvInteger",
                                                                    "ConvTranspose",
                                                                    "DeformConv",
                                                                    "DynamicQuantizeMatMul",
                                                                    "Einsum",
                                                                    "FusedConv",
                                                                    "FusedGemm",
                                                                    "FusedMatMul",
                                                                    "GRU",
                                                                    "Gemm",
                                                                    "GroupQueryAttention",
                                                                    "LSTM",
                                                                    "LinearClassifier",
                                                                    "LinearRegressor",
                                                                    "MatMul",
                                                                    "MatMulInteger",
                                                                    "MatMulIntegerToFloat",
                                                                    "MatMulNBits",
                                                                    "MultiHeadAttention",
                                                                    "QGemm",
                                                                    "QLinearConv",
                                                                    "QLinearMatMul",
                                                                    "RNN"});

// These sum products too, but how many depends on the algorithm.
constexpr auto uncounted_operators = std::to_array<std::string_view>(
    {"DFT", "Det", "FlexAttention", "LinearAttention", "STFT", "SVMClassifier", "SVMRegressor"});

constexpr const char* unknown_sizes = "some sizes are not known before the model runs";

bool is_among(std::span<const std::string_view> names, const Node& node) {
  return std::ranges::find(names, node.op_type()) != names.end();
}

Tally larger(const Tally& a, const Tally& b) {
  return {max(a.amount, b.amount), a.is_lower_bound || b.is_lower_bound};
}

// The node of the value's own graph after which it is dead. The sink, for an output.
const Node* last_reader(const Value& value) {
  const Node* last = value.producer();
  for (const Use& use : value.uses()) {
    const Node* reader = ancestor_in(value.graph(), *use.node);
    if (reader && (!last || last->precedes(*reader))) last = reader;
  }
  return last;
}

}  // namespace

bool counts_multiply_adds(const Node& node) { return is_among(counted_operators, node); }

Tally& Tally::operator+=(const Tally& other) {
  is_lower_bound = is_lower_bound || other.is_lower_bound;
  try {
    const Dim sum = amount + other.amount;
    if (sum.is_known()) amount = sum;
    is_lower_bound = is_lower_bound || !sum.is_known();
  } catch (const Error&) {
    is_lower_bound = true;  // The sum overflows.
  }
  return *this;
}

GraphCost CostCounter::count_model() { return count_graph(*model_.graph); }

GraphCost CostCounter::count_graph(const Graph& graph) {
  GraphCost cost;
  Tally live;
  std::unordered_map<const Node*, Tally> freed_after;
  const auto allocate = [&](const Value& value) {
    if (is_weight(value) || value.name.empty()) return;
    const Tally bytes = bytes_of(value);
    live += bytes;
    freed_after[last_reader(value)] += bytes;
  };
  const auto free_after = [&](const Node* node) { live += {-freed_after[node].amount}; };

  // The inputs of any other graph are values of its caller.
  if (&graph == model_.graph.get()) {
    for (const Value* input : graph.inputs()) allocate(*input);
  }
  cost.peak_bytes = live;
  free_after(nullptr);
  for (const Node& node : graph.nodes()) {
    const auto is_fixed = [&](const Value* input) { return !input || is_weight(*input); };
    const bool makes_weights = std::ranges::all_of(node.inputs(), is_fixed) && node.bodies().empty() &&
                               is_deterministic(model_, node);
    const Work work = work_of(node);
    NodeCost& own = cost.nodes.emplace_back(work.multiply_adds, bytes_read(node));
    cost.multiply_adds += work.multiply_adds;
    Tally within = live;
    within += work.peak_bytes;
    for (const Value* output : node.outputs()) {
      mark(*output, makes_weights);
      allocate(*output);
      if (!node.is(Op::Constant) && !output->name.empty()) own.bytes_written += bytes_of(*output);
    }
    cost.peak_bytes = larger(cost.peak_bytes, larger(within, live));
    free_after(&node);
  }
  return cost;
}

CostCounter::Work CostCounter::work_of(const Node& node) {
  try {
    if (model_.function_for(node)) return work_of_expansion(node);
    const Operator* op = find_operator(node.schema());
    if (!op) return {gap("the work of " + operator_label(node) + " is not known")};
    if (is_among(uncounted_operators, node))
      return {gap("the work of " + node.op_type() + " is not counted")};
    if (counts_multiply_adds(node) && op->multiply_adds) return {multiply_adds_of(node, *op)};
    if (node.is(Op::If)) return work_of_branches(node);
    if (!node.bodies().empty()) {
      const std::vector<const Fact*> inputs = input_facts(node);
      const ShapeCall call(node, inputs);
      if (node.is(Op::Loop)) return work_of_trips(node, loop_trips(call));
      return work_of_trips(node, node.is(Op::Scan) ? scan_trips(call) : Dim::unknown());
    }
    // A fused operator keeps no values between its parts.
    return op->shape ? Work() : Work{work_of_expansion(node).multiply_adds};
  } catch (const Error&) {
    const Tally untold = gap("some nodes cannot be counted");
    return {untold, untold};
  }
}

CostCounter::Work CostCounter::work_of_body(const Graph& body) {
  for (const Value* input : body.inputs()) mark(*input, false);
  const GraphCost cost = count_graph(body);
  return {cost.multiply_adds, cost.peak_bytes};
}

CostCounter::Work CostCounter::work_of_branches(const Node& node) {
  if (const Graph* taken = taken_branch(node)) return work_of_body(*taken);
  const auto smaller = [&](const Tally& a, const Tally& b) {
    Tally least = a.amount == b.amount ? Tally() : gap("an If counts as its cheaper branch");
    return least += {min(a.amount, b.amount), a.is_lower_bound || b.is_lower_bound};
  };
  const Work first = work_of_body(node.body("then_branch")), second = work_of_body(node.body("else_branch"));
  return {smaller(first.multiply_adds, second.multiply_adds), smaller(first.peak_bytes, second.peak_bytes)};
}

CostCounter::Work CostCounter::work_of_trips(const Node& node, const Dim& trips) {
  if (trips == 0) return {};
  Work work = work_of_body(*node.bodies().front());
  if (trips.is_nameable()) {
    const bool is_lower_bound = work.multiply_adds.is_lower_bound;
    work.multiply_adds = known_part(work.multiply_adds.amount * trips);
    work.multiply_adds.is_lower_bound |= is_lower_bound;
  } else if (work.multiply_adds.amount != 0) {
    work.multiply_adds += gap("a loop of unknown length counts as one trip");
  }
  return work;
}

CostCounter::Work CostCounter::work_of_expansion(const Node& node) {
  require(!model_.function_for(node) || !expands_too_far(model_, node), "the call expands too far");
  std::vector<Type> types;
  Values given;
  for (const Value* input : node.inputs()) {
    types.push_back(input ? input->type() : Type{});
    if (!input) continue;
    given.push_back(input);
    // An operator's body may depend on the types and ranks of its inputs.
    const bool is_open = !input->shape() || input->element_type() == ElementType::undefined;
    if (is_open && !model_.function_for(node)) return {gap(unknown_sizes)};
  }
  const Expansion expansion = expand(model_, node, types);
  const Values formals = expansion->required_inputs();
  require(formals.size() == given.size(), "the call does not fit its function");
  for (size_t i = 0; i < given.size(); ++i) {
    expansion->edit(*formals[i]).fact = given[i]->fact;
    mark(*formals[i], is_weight(*given[i]));
  }
  for (const Node& inner : expansion->nodes()) inference_.infer(inner);
  const GraphCost cost = count_graph(*expansion);
  return {cost.multiply_adds, cost.peak_bytes};
}

Tally CostCounter::multiply_adds_of(const Node& node, const Operator& op) {
  const std::vector<const Fact*> inputs = input_facts(node);
  ShapeCall call(node, inputs);
  if (!call.all_ranks_known()) return gap(unknown_sizes);
  op.shape(call);
  if (node.output_count() == 0 || (node.has_output(0) && !call.output_type(0).shape))
    return gap(unknown_sizes);
  return known_part(op.multiply_adds(call));
}

Tally CostCounter::bytes_read(const Node& node) {
  const Operator* op = find_operator(node.schema());
  Tally total;
  std::set<const Value*> seen;
  for (int i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i) || (i == 0 && op && op->has(Trait::ignores_elements))) continue;
    if (!seen.insert(&node.input(i)).second) continue;
    Tally bytes = bytes_of(node.input(i));
    // A Gather reads only the rows that it gives.
    if (i == 0 && op && op->has(Trait::moves_first_input)) {
      Tally moved;
      for (const Value* output : node.outputs()) moved += bytes_of(*output);
      bytes = {min(bytes.amount, moved.amount), bytes.is_lower_bound || moved.is_lower_bound};
    }
    total += bytes;
  }
  return total;
}

// Always a number: the maximum of many expressions would be of no use.
Tally CostCounter::bytes_of(const Value& value) {
  const std::optional<Shape> shape = value.type().static_shape();
  const ElementType type = value.element_type();
  if (!shape || type == ElementType::undefined || type == ElementType::string) return gap(unknown_sizes);
  try {
    return {stored_size(type, *shape)};
  } catch (const Error&) {
    return gap("some sizes overflow");
  }
}

Tally CostCounter::known_part(const Dim& amount) {
  return amount.is_nameable() ? Tally{amount} : gap(unknown_sizes);
}

Tally CostCounter::gap(std::string reason) {
  gaps_.insert(std::move(reason));
  return {.is_lower_bound = true};
}

bool CostCounter::is_weight(const Value& value) const {
  return value.constant() || value.initializer() || computed_weights_.contains(&value);
}

// A value of one expansion may have the address of a value of an earlier one, so each is marked either way.
void CostCounter::mark(const Value& value, bool as_weight) {
  if (as_weight) {
    computed_weights_.insert(&value);
  } else {
    computed_weights_.erase(&value);
  }
}

}  // namespace onnxhone
