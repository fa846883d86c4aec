#include "interpreter/step.h"

#include <new>
#include <utility>

#include "interpreter/body_types.h"
#include "interpreter/meter.h"
#include "interpreter/plan.h"
#include "ir/convert.h"
#include "ir/hash.h"
#include "ir/interruption.h"
#include "ir/limits.h"
#include "ir/override.h"
#include "ir/traversal.h"
#include "kernels/registry.h"

namespace onnxhone {
namespace {

void charge_work(Engine& engine, int64_t multiply_adds) {
  const int64_t limit = engine.options.limits.multiply_adds;
  if (multiply_adds > limit - engine.multiply_adds) refuse_work(limit);
  engine.multiply_adds += multiply_adds;
}

void charge_body_run(Engine& engine) {
  const int64_t limit = engine.options.limits.body_runs;
  if (engine.body_runs++ >= limit)
    throw TooCostly(text_of("the run would pass the limit of ", limit, " loop trips and calls"));
}

bool limits_work(const Engine& engine) { return engine.options.limits.multiply_adds < INT64_MAX; }

// A kernel that types its own results may give the type in the model: that of a custom operator, or any for
// an empty sequence.
void retype_as_held(const Engine& engine, Datum& result) {
  if (result.is_tensor() && engine.held_as(result.tensor().type()) != result.tensor().type())
    result = converted(result.tensor(), engine.held_as(result.tensor().type()));
  if (result.is_sequence() && result.sequence().items.empty())
    result = Sequence{engine.held_as(result.sequence().element_type)};
}

}  // namespace

Values Step::operands_of(const Node& node) {
  Values operands = node.inputs();
  if (!node.bodies().empty()) std::ranges::copy(captures(node), std::back_inserter(operands));
  return operands;
}

Step::Step(Engine& engine, const Node& node, std::vector<bool> fixed)
    : engine_(engine),
      node_(node),
      operator_(engine.model.function_for(node) ? nullptr : find_operator(node.schema())),
      fixed_(std::move(fixed)),
      is_fixed_(std::ranges::count(fixed_, false) == 0 && is_deterministic(engine.model, node)),
      captures_(captures(node)),
      body_plans_(node.bodies().size()) {
  build_ = &tuned::build_for(is_fixed_ ? tuned::Isa::baseline : engine.options.isa);
  if (engine.options.repeated) {
    prepared_.resize(node.input_count());
    caches_.resize(node.input_count());
  }
}

Step::Step(Step&&) noexcept = default;
Step::~Step() = default;

void Step::run(std::span<Datum> operands, std::span<Datum> results, Tail* tail) {
  allow_interruption();
  tail_ = tail;
  operands_ = operands;
  if (Observer* observer = engine_.observer) {
    const std::span<Datum> inputs = operands.first(node_.input_count());
    observer->before(node_, inputs);
    if (observer->recall(node_, inputs, results)) return observer->after(node_, results);
  }
  try {
    in_context([&] { return to_text(node_); },
               [&] { operator_ && operator_->kernel ? run_kernel(results) : run_expansion(results); });
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(text_of(node_, ": there is not enough memory"));
  } catch (const std::length_error&) {
    throw OutOfMemory(text_of(node_, ": there is not enough memory"));
  }
  if (engine_.observer) engine_.observer->after(node_, results);
}

void Step::run_kernel(std::span<Datum> results) {
  const bool typed = !operator_->has(Trait::self_typed);
  if (typed && !signature_holds()) signature_ = find_signature();
  KernelCall call(node_, operands_.first(node_.input_count()), signature_.kernel_results, results, *this);
  if (typed && signature_.all_empty) {
    for (int i = 0; i < node_.output_count(); ++i) {
      if (node_.has_output(i)) call.output(i);
    }
  } else {
    charge_work(engine_, signature_.multiply_adds);
    if (typed && limits_work(engine_))
      charge_work(engine_, work_on_strings(node_, operands_, signature_.kernel_results));
    for (int i = 0; i < node_.input_count(); ++i) prepare_input(i);
    operator_->kernel(call);
  }
  for (int i = 0; !typed && i < node_.output_count(); ++i) retype_as_held(engine_, results[i]);
  for (int i = 0; typed && i < node_.output_count(); ++i) {
    if (!node_.has_output(i)) continue;
    if (results[i].is_nothing())
      throw std::logic_error("the kernel of " + node_.op_type() + " left out a result");
    if (results[i].tensor().type() != signature_.results[i]) {
      results[i] = converted_copy(results[i].tensor(), signature_.results[i]);
    }
  }
}

// A function is expanded once. An operator's body may depend on the types and shapes of its inputs.
void Step::prepare_expansion() {
  if (expansion_plan_ && (!operator_ || signature_holds())) return;
  expansion_plan_.reset();
  if (operator_ && !operator_->has(Trait::self_typed)) signature_ = find_signature();
  std::vector<Type> types;
  for (const Datum& input : operands_.first(node_.input_count())) {
    Type& type = types.emplace_back(type_of(input));
    type.element = engine_.held_as(type.element);
  }
  expansion_ = expand(engine_.model, node_, types);
  expansion_plan_ = std::make_unique<Plan>(engine_, *expansion_);
}

void Step::run_expansion(std::span<Datum> results) {
  require(engine_.call_depth < max_call_depth, "functions call each other more than ", max_call_depth,
          " deep");
  prepare_expansion();
  std::vector<Datum> inputs;
  for (int i = 0; i < node_.input_count(); ++i) {
    if (node_.has_input(i)) inputs.push_back(std::move(operands_[i]));
  }
  const bool observed = !operator_ && engine_.observer && engine_.observer->enters_functions();
  const Override<Observer*> observer(engine_.observer, observed ? engine_.observer : nullptr);
  // The nodes within have the same names in every call, but must not draw the same numbers.
  const Override seed(engine_.seed, next_seed());
  const Override deeper(engine_.call_depth, engine_.call_depth + 1);
  std::ranges::move(run_plan(*expansion_plan_, std::move(inputs)), results.begin());
}

std::vector<Datum> Step::run_body(const Graph& body, std::vector<Datum> inputs) {
  std::unique_ptr<Plan>& plan =
      body_plans_[std::ranges::find(node_.bodies(), &body) - node_.bodies().begin()];
  if (!plan) plan = std::make_unique<Plan>(engine_, body);
  return run_plan(*plan, std::move(inputs));
}

std::vector<Type> Step::infer_body(const Graph& body, std::span<const Type> inputs) {
  if (limits_work(engine_)) for_each_node(body, [&](const Node&) { charge_work(engine_, work_per_node); });
  return body_types(engine_, body, inputs, captures_, operands_.subspan(node_.input_count()));
}

std::vector<Datum> Step::run_plan(Plan& plan, std::vector<Datum> inputs) {
  allow_interruption();
  charge_body_run(engine_);
  const auto captured = [&](const Value& value) -> const Datum& {
    return operands_[node_.input_count() + (std::ranges::find(captures_, &value) - captures_.begin())];
  };
  return plan.run(std::move(inputs), captured);
}

bool Step::signature_holds() const {
  if (!signature_.reusable || (signature_.reads_elements && engine_.watches_values())) return false;
  for (int i = 0; i < node_.input_count(); ++i) {
    if (!node_.has_input(i)) continue;
    const auto& [type, shape] = signature_.inputs[i];
    const Datum& input = operands_[i];
    if (!input.is_tensor() || input.tensor().type() != type || input.tensor().shape() != shape) return false;
  }
  return true;
}

Step::Signature Step::find_signature() const {
  Signature signature;
  signature.inputs.resize(node_.input_count());
  std::vector<Fact> facts(node_.input_count());
  std::vector<const Fact*> inputs(node_.input_count());
  for (int i = 0; i < node_.input_count(); ++i) {
    if (!node_.has_input(i)) continue;
    const Tensor& tensor = operands_[i].tensor();
    signature.inputs[i] = {tensor.type(), tensor.shape()};
    facts[i] = Fact::of(tensor);
    facts[i].type.element = engine_.held_as(tensor.type());
    inputs[i] = &facts[i];
  }
  ShapeCall call(node_, inputs);
  if (operator_->shape) operator_->shape(call);
  if (operator_->multiply_adds)
    signature.multiply_adds = operator_->multiply_adds(call).constant().value_or(0);
  signature.reusable = true;
  for (int i = 0; i < node_.input_count(); ++i) {
    signature.reusable &= fixed_[i] || !call.has_read(i);
    signature.reads_elements |= call.has_read(i);
  }
  signature.reusable &= !(signature.reads_elements && engine_.watches_values());

  signature.kernel_results = call.take_outputs();
  signature.all_empty = true;
  for (int i = 0; Type& type : signature.kernel_results) {
    if (node_.has_output(i++))
      signature.all_empty &= type.shape && std::ranges::count(*type.shape, Dim(0)) > 0 && type.static_shape();
    signature.results.push_back(engine_.held_as(type.element));
    const bool moved = operator_->has(Trait::moves_first_input) && type.element == facts[0].type.element;
    type.element = moved ? facts[0].constant.type() : kernel_type(type.element);
  }
  return signature;
}

ElementType Step::kernel_type(ElementType type) const {
  constexpr Trait takes_half =
      Trait::handles_half | Trait::moves_first_input | Trait::moves_all_inputs | Trait::self_typed;
  return is_half(engine_.held_as(type)) && !operator_->has(takes_half) ? ElementType::float32
                                                                       : engine_.held_as(type);
}

bool Step::arrives_as_stored(int input) const {
  if (input == 0) return operator_->has(Trait::moves_first_input | Trait::ignores_elements);
  const ElementType type = operands_[input].tensor().type();
  return input == 1 && operator_->has(Trait::reads_stored_weight) &&
         (type == ElementType::float32 || type == ElementType::float64);
}

void Step::prepare_input(int index) {
  if (!operands_[index].is_tensor() || arrives_as_stored(index)) return;
  Tensor& tensor = operands_[index].tensor();
  const ElementType type = kernel_type(tensor.type());
  if (type == tensor.type() && tensor.is_aligned()) return;
  if (!engine_.options.repeated || !fixed_[index]) {
    tensor = converted_copy(tensor, type);
    return;
  }
  if (!prepared_[index]) prepared_[index] = converted(tensor, type);
  tensor = prepared_[index];
}

Tensor Step::converted_copy(const Tensor& tensor, ElementType type) {
  Tensor copy = engine_.pool.allocate(type, tensor.shape());
  engine_.team.parallel_for(tensor.size(), byte_size(type), [&](int64_t begin, int64_t end) {
    Tensor part = copy.part(begin, {end - begin});
    convert_into(tensor.part(begin, {end - begin}), part);
  });
  return copy;
}

uint64_t Step::next_seed() {
  if (std::exchange(seeded_run_, engine_.run_number) != engine_.run_number) seeds_drawn_ = 0;
  const size_t name = node_.outputs().empty() ? 0 : hash_of_bytes(std::span(node_.output().name));
  return mix_hash(mix_hash(name, engine_.seed), seeds_drawn_++);
}

std::shared_ptr<const void>* Step::cache_for(int input) {
  return engine_.options.repeated && fixed_[input] ? &caches_[input] : nullptr;
}

// A float16 result is rounded before the next node reads it, which a kernel in float32 would not do.
Tail* Step::tail() { return signature_.results[0] == signature_.kernel_results[0].element ? tail_ : nullptr; }

}  // namespace onnxhone
