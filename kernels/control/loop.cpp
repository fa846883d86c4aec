// Loop(limit, condition, carried...) -> carried..., scanned...
// Its body is (trip, condition, carried...) -> condition, carried..., scanned...
//
// The body's condition ends the loop even where the node has no condition input. The specification would
// ignore it there, but runtimes do not. The shape rule holds either way.
#include "kernels/control/bodies.h"
#include "kernels/control/family.h"
#include "kernels/control/passes.h"
#include "kernels/control/stack.h"
#include "kernels/control/trips.h"

namespace onnxhone {
namespace {

constexpr int limit_input = 0, condition_input = 1, first_carried = 2;

// Also checks the body's signature.
int carried_count(const Node& node) {
  const int carried = std::max(node.input_count() - first_carried, 0);
  require(node.output_count() >= carried, "it carries ", carried, " values, but has only ",
          node.output_count(), " outputs");
  check_arity(node, "body", first_carried + carried, 1 + node.output_count());
  return carried;
}

// The trip number and the first condition are scalars, unless the body asks for lists of one.
Shape counter_shape(const Node& node, int input) {
  const std::optional<Type>& declared = node.body("body").required_inputs()[input]->stored.type;
  return declared && declared->shape && declared->shape->size() == 1 ? Shape{1} : Shape{};
}

Type trip_type(const Node& node) {
  return Type::tensor(ElementType::int64, to_dims(counter_shape(node, limit_input)));
}

int depth_of(const Graph& graph) { return graph.owner() ? 1 + depth_of(graph.owner()->graph()) : 0; }

// For a `wider` that was made from `type` by `either_type`.
bool says_the_same(const Type& type, const Type& wider) {
  if (type.kind != wider.kind || type.element != wider.element) return false;
  if (type.content) return says_the_same(*type.content, *wider.content);
  if (!type.shape || !wider.shape) return type.shape.has_value() == wider.shape.has_value();
  return std::ranges::equal(*type.shape, *wider.shape, {}, &Dim::is_known, &Dim::is_known);
}

// Widens `state`, the types of the condition and the carried values, until it holds on every trip.
// Returns the body's outputs, and leaves facts in the body that hold on every trip too.
std::vector<Fact> infer_all_trips(const ShapeCall& call, std::vector<Type>& state) {
  const int passes = depth_of(call.node().graph()) < deepest_with_passes ? most_passes : 1;
  for (int pass = 1;; ++pass) {
    if (pass == passes) std::ranges::transform(state, state.begin(), without_shapes);
    std::vector<Fact> inputs{{.type = trip_type(call.node())}};
    for (const Type& type : state) inputs.push_back({.type = type});
    std::vector<Fact> outputs = call.infer_body("body", std::move(inputs));
    bool stable = true;
    for (size_t i = 0; i < state.size(); ++i) {
      require(!conflict(without_shapes(state[i]), outputs[i].type), "input ", i + 1, " of the body is ",
              state[i], ", but the body hands on ", outputs[i].type);
      Type wider = either_type(state[i], outputs[i].type);
      stable = stable && says_the_same(state[i], wider);
      state[i] = std::move(wider);
    }
    if (stable || pass == passes) return outputs;
  }
}

// Whether the body's condition is true, or is the one that it was given.
bool never_breaks(const Graph& body) {
  const Value* condition = body.outputs().front();
  while (const Node* copy = condition->producer_if(Op::Identity)) condition = &copy->input(0);
  if (condition == body.required_inputs()[condition_input]) return true;
  const std::optional<Dims> elements = elements_of(condition->fact);
  return elements && elements->size() == 1 && differ(elements->front(), 0);
}

void loop_shape(ShapeCall& call) {
  const Node& node = call.node();
  const int carried = carried_count(node);
  std::vector<Type> state{Type::tensor(ElementType::boolean, to_dims(counter_shape(node, condition_input)))};
  for (int i = 0; i < carried; ++i) state.push_back(call.type(first_carried + i));
  const std::vector<Fact> outputs = infer_all_trips(call, state);
  for (int i = 0; i < carried; ++i) {
    // An optional may start a loop that hands on its content.
    const Type& type = state[1 + i];
    const Type::Kind handed_on = outputs[1 + i].type.kind;
    const bool unwrapped =
        type.kind == Type::Kind::optional && handed_on != type.kind && handed_on != Type::Kind::unknown;
    call.set_type(i, unwrapped ? *type.content : type);
  }
  const Dim trips = loop_trips(call);
  // After no trips, onnxruntime gives 0 for each size that is not a constant.
  const bool runs = below(0, trips);
  const auto settled = [&](const Dim& size) { return runs || size.is_constant() ? size : Dim::unknown(); };
  for (int i = carried; i < node.output_count(); ++i)
    call.set_type(i, stack_type(map_sizes(outputs[1 + i].type, settled), trips, 0));
}

void set_empty_scan_outputs(KernelCall& call, std::span<const Datum> state) {
  std::vector<Type> inputs{trip_type(call.node())};
  for (const Datum& datum : state) inputs.push_back(type_of(datum));
  const std::vector<Type> outputs = call.infer_body("body", inputs);
  for (int i = static_cast<int>(state.size()); i < std::ssize(outputs); ++i)
    call.set_output(i - 1, empty_stack(call, outputs[i], 0));
}

void loop_kernel(KernelCall& call) {
  const int carried = carried_count(call.node());
  const int64_t limit = call.has_input(limit_input)
                            ? single_element(call.datum(limit_input), ElementType::int64, "the trip count")
                            : INT64_MAX;
  bool goes_on = !call.has_input(condition_input) ||
                 single_element(call.datum(condition_input), ElementType::boolean, "the condition") != 0;
  std::vector<Datum> state{Tensor::scalar(true).reshaped(counter_shape(call.node(), condition_input))};
  for (int i = 0; i < carried; ++i) state.push_back(call.datum(first_carried + i));
  std::vector<std::vector<Tensor>> scanned(call.output_count() - carried);

  const Shape trip_shape = counter_shape(call.node(), limit_input);
  for (int64_t trip = 0; trip < limit && goes_on; ++trip) {
    // The state is moved, so that the body may work on it in place.
    state.insert(state.begin(), Tensor::of<int64_t>(trip_shape, {trip}));
    state = call.run_body("body", std::move(state));
    goes_on = single_element(state.front(), ElementType::boolean, "the body's condition") != 0;
    for (size_t i = 0; i < scanned.size(); ++i) scanned[i].push_back(state[1 + carried + i].tensor());
    state.resize(1 + carried);
  }

  if (!scanned.empty() && scanned.front().empty()) {
    set_empty_scan_outputs(call, state);
  } else {
    for (int i = 0; i < std::ssize(scanned); ++i) call.set_output(carried + i, stack(call, scanned[i], 0));
  }
  for (int i = 0; i < carried; ++i) call.set_output(i, std::move(state[1 + i]));
}

}  // namespace

Dim loop_trips(const ShapeCall& call) {
  const Dim limit = call.has_input(limit_input)
                        ? single_element(call, limit_input, ElementType::int64, "the trip count")
                        : Dim::unknown();
  const Dim starts = call.has_input(condition_input)
                         ? single_element(call, condition_input, ElementType::boolean, "the condition")
                         : 1;
  if (at_most(limit, 0) || starts == 0) return 0;
  return differ(starts, 0) && never_breaks(call.node().body("body")) ? max(limit, 0) : Dim::unknown();
}

Operators loop_operators() { return {{"Loop", loop_shape, loop_kernel, Trait::self_typed}}; }

}  // namespace onnxhone
