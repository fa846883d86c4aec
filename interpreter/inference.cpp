#include "interpreter/inference.h"

#include <cmath>

#include "interpreter/call_sizes.h"
#include "interpreter/semantics.h"
#include "ir/convert.h"
#include "ir/override.h"
#include "kernels/operands.h"
#include "kernels/registry.h"

namespace onnxhone {
namespace {

// Inference runs only nodes whose inputs and results are small. These limits are a safety net.
constexpr RunLimits small_work{.multiply_adds = 1'000'000, .body_runs = 100, .bytes = 16 << 20};

bool is_small(const Type& type) {
  const std::optional<Shape> shape = type.static_shape();
  return shape && element_count(*shape) <= max_symbolic_elements;
}

bool holds_sizes(const Type& type) {
  return (is_integer(type.element) || type.element == ElementType::boolean) && is_small(type);
}

// Whether `element` does not wrap. Models count their elements in int32, so such arithmetic is taken not to
// overflow, unless modest sizes already make it.
bool fits(const Dim& element, ElementType type) {
  constexpr int64_t modest_size = 64;
  const int bits = type == ElementType::boolean ? 1 : stored_bits(type);
  const bool is_signed = is_signed_integer(type);
  if (is_signed && bits == 64) return true;
  const auto modest = [](const Dim&) { return Dim(modest_size); };
  const Dim::Range range = (type == ElementType::int32 ? element.substitute(modest) : element).range();
  const double limit = std::ldexp(1.0, bits - is_signed);
  return range.low >= (is_signed ? -limit : 0) && range.high < limit;
}

void set_elements(Fact& fact, Dims elements) {
  for (Dim& element : elements) {
    if (!fits(element, fact.type.element)) element = Dim::unknown();
  }
  if (const std::optional<Ints> values = to_constants(elements)) {
    fact.constant = converted(Tensor::of(*fact.type.static_shape(), *values), fact.type.element);
  } else if (std::ranges::any_of(elements, &Dim::is_known)) {
    fact.elements = std::move(elements);
  }
}

bool reads_small_constants(const Node& node) {
  return std::ranges::all_of(node.inputs(), [](const Value* input) {
    return !input || (input->constant() && is_small(input->type()));
  });
}

// Models declare seq(float[N]) for items of differing lengths, so a name there stands for no one size.
Type trusted_part(Type declared) {
  if (declared.kind == Type::Kind::optional) return Type::optional(trusted_part(*declared.content));
  if (declared.kind != Type::Kind::sequence) return declared;
  return map_sizes(declared, [](const Dim& size) { return size.is_constant() ? size : Dim::unknown(); });
}

}  // namespace

Inference::Inference(Model& model) : model_(model), evaluator_(model, small_work, 1) {}

void Inference::infer_model() {
  check_size_of_calls(model_);
  conflicts_.clear();
  Graph& graph = *model_.graph;
  for (const Value* input : graph.inputs()) {
    if (input->constant()) continue;
    graph.edit(*input).fact = {.type = trusted_part(*input->stored.type)};
    name_unknown_sizes(graph.edit(*input).fact.type);
  }
  for (const Node& node : graph.nodes()) infer(node);
}

void Inference::infer(const Node& node) {
  std::vector<Fact> facts(node.output_count());
  try {
    facts = facts_of(node);
  } catch (const Error& error) {
    conflicts_.push_back(text_of(node, ": ", error.what()));
  }
  for (int i = 0; i < node.output_count(); ++i) {
    name_unknown_sizes(facts[i].type);
    model_.graph->edit(node.output(i)).fact = std::move(facts[i]);
  }
}

void Inference::name_unknown_sizes(Type& type) {
  if (!type.shape) return;
  for (Dim& size : *type.shape) {
    if (!size.is_known()) size = Dim::anonymous(anonymous_count_++);
  }
}

std::vector<Fact> Inference::infer_graph(const Graph& graph, std::vector<Fact> inputs) {
  const Values formals = graph.required_inputs();
  require(formals.size() == inputs.size(), "the graph ", quote(graph.name), " takes ", formals.size(),
          " inputs, not ", inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    name_unknown_sizes(inputs[i].type);
    model_.graph->edit(*formals[i]).fact = std::move(inputs[i]);
  }
  for (const Node& node : graph.nodes()) infer(node);
  std::vector<Fact> outputs;
  for (const Value* output : graph.outputs()) outputs.push_back(output->fact);
  return outputs;
}

std::vector<Fact> Inference::facts_of(const Node& node) {
  const bool is_call = model_.function_for(node) != nullptr;
  const Operator* op = find_operator(node.schema());
  if (is_call && call_depth_ == 0 && expands_too_far(model_, node))
    return std::vector<Fact>(node.output_count());
  if (is_call || (op && !op->shape)) return facts_through_expansion(node);

  std::vector<Fact> facts(node.output_count());
  if (!op) {
    for (const Graph* body : node.bodies())
      infer_graph(*body, std::vector<Fact>(body->required_inputs().size()));
    for (int i = 0; i < node.output_count() && !node.schema().is_defined(); ++i)
      facts[i].type = trusted_part(node.output(i).stored.type.value_or(Type{}));
    return facts;
  }

  const std::vector<const Fact*> inputs = input_facts(node);
  const auto infer_body = [&](const Graph& body, std::vector<Fact> given) {
    return infer_graph(body, std::move(given));
  };
  const ShapeCall::BodyInference body_inference = infer_body;
  ShapeCall call(node, inputs, &body_inference);
  if (op->has(Trait::any_rank | Trait::self_typed) || call.all_ranks_known()) op->shape(call);
  for (int i = 0; i < node.output_count(); ++i) facts[i].type = call.output_type(i);
  try {
    find_contents(node, *op, call, facts);
  } catch (const Error&) {
    return facts;  // The types hold all the same, and a run reports the error if it gets here.
  }
  return facts;
}

std::vector<Fact> Inference::facts_through_expansion(const Node& node) {
  require(call_depth_ < max_call_depth, "functions call each other more than ", max_call_depth, " deep");
  std::vector<Type> types;
  std::vector<Fact> inputs;
  for (const Value* input : node.inputs()) {
    types.push_back(input ? input->type() : Type{});
    if (input) inputs.push_back(input->fact);
  }
  // An operator's body may depend on the types and ranks of its inputs.
  const auto is_open = [](const Fact& input) {
    return !input.type.shape || input.type.element == ElementType::undefined;
  };
  if (!model_.function_for(node) && std::ranges::any_of(inputs, is_open))
    return std::vector<Fact>(node.output_count());

  const Expansion expansion = expand(model_, node, types);
  const Override deeper(call_depth_, call_depth_ + 1);
  return infer_graph(*expansion, std::move(inputs));
}

void Inference::find_contents(const Node& node, const Operator& op, const ShapeCall& call,
                              std::vector<Fact>& facts) {
  // A quantized weight must not pass for a constant, or rules would fold it into its readers.
  if (facts.empty() || !node.bodies().empty() || node.op_type() == "DequantizeLinear") return;
  const bool small = std::ranges::all_of(facts, [](const Fact& fact) { return is_small(fact.type); });
  if (node.is(Op::Constant) || (small && reads_small_constants(node) && is_deterministic(model_, node))) {
    const std::vector<Datum> results = evaluator_.evaluate(node);
    for (int i = 0; i < node.output_count(); ++i) {
      if (results[i].is_tensor()) facts[i].constant = results[i].tensor();
    }
  } else if (small && node.is(Op::CastLike) && node.input(0).constant() &&
             facts[0].type.element != ElementType::undefined) {
    // Of its second input it reads only the type.
    const Tensor like = Tensor::zeros(facts[0].type.element, {0});
    facts[0].constant = evaluator_.evaluate(node, {*node.input(0).constant(), like}).front().tensor();
  } else if (small && holds_sizes(facts[0].type) &&
             op.has(Trait::moves_first_input | Trait::moves_all_inputs)) {
    carry_elements(node, op, facts);
  } else if (small && holds_sizes(facts[0].type) && op.elements) {
    if (std::optional<Dims> elements = op.elements(call)) set_elements(facts[0], std::move(*elements));
  }
}

// Runs the kernel on the positions of the elements, and looks up where each one went.
void Inference::carry_elements(const Node& node, const Operator& op, std::vector<Fact>& facts) {
  Dims table;
  std::vector<Datum> operands;
  for (const Value* input : node.inputs()) {
    if (!operands.empty() && !op.has(Trait::moves_all_inputs)) {
      if (input && !input->constant()) return;
      operands.emplace_back(input ? *input->constant() : Tensor());
      continue;
    }
    const std::optional<Dims> elements = elements_of(input->fact);
    if (!elements) return;
    Ints positions;
    for (const Dim& element : *elements) {
      positions.push_back(std::ssize(table));
      table.push_back(element);
    }
    operands.emplace_back(Tensor::of(*input->type().static_shape(), positions));
  }
  if (std::ranges::none_of(table, &Dim::is_known)) return;
  const std::vector<Datum> results = evaluator_.evaluate(node, std::move(operands));
  for (int i = 0; i < node.output_count(); ++i) {
    if (!node.has_output(i)) continue;
    Dims elements;
    for (const int64_t position : to_ints(results[i].tensor())) elements.push_back(table.at(position));
    set_elements(facts[i], std::move(elements));
  }
}

}  // namespace onnxhone
