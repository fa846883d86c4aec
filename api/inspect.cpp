#include "api/inspect.h"

#include "api/fixed_sizes.h"
#include "api/totals.h"
#include "interpreter/costs.h"
#include "interpreter/semantics.h"
#include "ir/clone.h"
#include "verify/size_search.h"

namespace onnxhone::api {
namespace {

constexpr size_t most_heavy_nodes = 10;
constexpr size_t longest_formula = 80;

// The data that an attribute holds, as opposed to a setting. False if there is none.
Tensor weight_in(const Model& model, const Node& node, const Attribute& attribute) {
  const Attribute::Content& content = attribute.content;
  const bool is_constant = node.is(Op::Constant);
  if (const auto* tensor = std::get_if<Tensor>(&content))
    return is_constant || model.function_for(node) ? *tensor : Tensor();
  if (const auto* list = std::get_if<Floats>(&content))
    return is_constant || node.schema().domain == "ai.onnx.ml" ? Tensor::list(*list) : Tensor();
  if (!is_constant) return {};
  if (const auto* list = std::get_if<Ints>(&content)) return Tensor::list(*list);
  if (const auto* number = std::get_if<float>(&content)) return Tensor::scalar(*number);
  if (const auto* number = std::get_if<int64_t>(&content)) return Tensor::scalar(*number);
  const auto* sparse = std::get_if<Attribute::Verbatim>(&content);
  return sparse ? sparse->dense : Tensor();
}

void count_weights(const Model& model, Inspection& result) {
  // Tied weights may share their external data. Holding a tensor keeps its address from being used again.
  std::map<std::pair<const std::byte*, size_t>, Tensor> seen;
  const auto count = [&](const Tensor& tensor) {
    if (!tensor || tensor.type() == ElementType::string) return;
    if (!seen.try_emplace({tensor.bytes().data(), tensor.bytes().size()}, tensor).second) return;
    const int64_t bytes = stored_size(tensor.type(), tensor.shape());
    Inspection::Weights& kind = result.weights[to_text(tensor.type())];
    kind = {kind.tensors + 1, kind.elements + tensor.size(), kind.bytes + bytes};
    result.weight_bytes += bytes;
    // These two types hold sizes, indices and masks.
    if (tensor.type() != ElementType::int64 && tensor.type() != ElementType::boolean)
      result.parameters += tensor.size();
  };
  std::vector<const Graph*> graphs{model.graph.get()};
  for (const Function& function : model.functions) graphs.push_back(function.body.get());
  for (const Graph* outermost : graphs) {
    for_each_graph(*outermost, [&](const Graph& graph) {
      for (const Value* value : graph.initializers()) count(*value->initializer());
    });
    for_each_node(*outermost, [&](const Node& node) {
      for (const Attribute& attribute : node.attributes) count(weight_in(model, node, attribute));
    });
  }
}

void describe_contents(const Model& model, Inspection& result) {
  result.ir_version = model.ir_version;
  result.file_bytes = file_bytes(model);
  for (const auto& [domain, version] : model.graph->opsets().imports())
    result.opsets[domain.empty() ? "ai.onnx" : domain] = version;
  result.operators = ops_of(model);
  for (const auto& [op_type, count] : result.operators) result.nodes += count;
  count_weights(model, result);
  for (const Node* node : unsupported_nodes(model)) result.unsupported.push_back(operator_label(*node));
}

// The symbols in the shapes of the inputs. A size that has no name is given one, as in x[0].
Strings name_open_sizes(Graph& graph) {
  Strings symbols;
  for (const Value* input : graph.required_inputs()) {
    std::optional<Dims>& shape = graph.edit(*input).stored.type->shape;
    for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
      Dim& size = (*shape)[axis];
      if (!size.is_known()) size = Dim::symbol(text_of(input->name, "[", axis, "]"));
      const std::string* symbol = size.symbol_name();
      if (symbol && std::ranges::count(symbols, *symbol) == 0) symbols.push_back(*symbol);
    }
  }
  return symbols;
}

// The declared type, with the sizes that inference has found to be numbers.
Type output_type(const Value& output) {
  Type type = output.stored.type.value_or(output.type());
  const Dims* inferred = output.shape();
  if (inferred && type.kind == Type::Kind::tensor) {
    if (!type.shape || type.shape->size() != inferred->size()) type.shape = *inferred;
    for (size_t axis = 0; axis < inferred->size(); ++axis) {
      Dim& size = (*type.shape)[axis];
      if ((*inferred)[axis].is_constant() || !size.is_known()) size = (*inferred)[axis];
    }
  }
  return map_sizes(type, [](const Dim& size) { return size.is_nameable() ? size : Dim::unknown(); });
}

// 1 for each symbol, but for those that the graph ties to others. If that conflicts, small sizes that do not.
Sizes assume_sizes(const Model& model, const Strings& symbols, size_t standing_conflicts) {
  Sizes sizes;
  for (const std::string& symbol : symbols) sizes[symbol] = 1;
  SizeEquations(*model.graph, symbols, {}).settle(sizes);
  Model trial = clone(model);
  InputSpec spec{.sizes = sizes};
  fix_sizes(trial, spec);
  Inference inference(trial);
  inference.infer_model();
  if (inference.conflicts().size() <= standing_conflicts) return sizes;
  return SizeSearch(model, {}).choose({.checked = true});
}

// A symbol is left only where the model declares one for the result of an unknown operator.
Figure figure_of(const Tally& tally) {
  const Dim least = tally.amount.substitute([](const Dim&) { return Dim(0); });
  return {least.constant().value_or(0), tally.is_lower_bound || !tally.amount.is_constant()};
}

std::vector<Inspection::HeavyNode> heaviest_nodes(const Graph& graph, const GraphCost& cost) {
  std::vector<Inspection::HeavyNode> nodes;
  for (int64_t position = -1; const Node& node : graph.nodes()) {
    const NodeCost& own = cost.nodes[++position];
    if (node.is(Op::Constant)) continue;
    nodes.push_back({position, node.name, node.op_type(), node.has_output(0) ? node.output().name : "",
                     figure_of(own.multiply_adds), figure_of(own.bytes_read), figure_of(own.bytes_written)});
  }
  std::ranges::stable_sort(nodes, std::greater(), [](const Inspection::HeavyNode& node) {
    return std::pair(node.multiply_adds.value, static_cast<uint64_t>(node.bytes_read.value) +
                                                   static_cast<uint64_t>(node.bytes_written.value));
  });
  nodes.resize(std::min(nodes.size(), most_heavy_nodes));
  return nodes;
}

void describe_costs(Model& model, Inspection& result) {
  const Strings symbols = name_open_sizes(*model.graph);
  Inference inference(model);
  inference.infer_model();
  for (const Value* output : model.graph->outputs())
    result.outputs.push_back({output->name, output_type(*output)});
  if (!symbols.empty()) {
    const size_t standing_conflicts = inference.conflicts().size();
    const Tally general = CostCounter(model, inference).count_model().multiply_adds;
    const std::string formula = to_text(general.amount);
    if (!general.is_lower_bound && !general.amount.is_constant() && formula.size() <= longest_formula)
      result.multiply_adds_formula = formula;
    InputSpec assumed{.sizes = result.assumed_sizes = assume_sizes(model, symbols, standing_conflicts)};
    fix_sizes(model, assumed);
    inference.infer_model();
  }
  result.conflicts = inference.conflicts();
  CostCounter counter(model, inference);
  const GraphCost cost = counter.count_model();
  result.multiply_adds = figure_of(cost.multiply_adds);
  result.peak_activation_bytes = figure_of(cost.peak_bytes);
  result.heaviest = heaviest_nodes(*model.graph, cost);
  result.lower_bound_reasons.assign(counter.gaps().begin(), counter.gaps().end());
}

// Takes out of `spec` the names that `graph` lacks and `other` has.
void drop_names_of_other(InputSpec& spec, const Graph& graph, const Graph& other) {
  const auto has_size = [](const Graph& owner, const std::string& name) {
    const Dim symbol = Dim::symbol(name);
    return std::ranges::any_of(owner.required_inputs(), [&](const Value* input) {
      const std::optional<Dims>& shape = input->stored.type->shape;
      return shape && std::ranges::count(*shape, symbol) > 0;
    });
  };
  const auto has_input = [](const Graph& owner, const std::string& name) {
    return std::ranges::count(owner.inputs(), name, &Value::name) > 0;
  };
  std::erase_if(spec.sizes, [&](const auto& size) {
    return !has_size(graph, size.first) && has_size(other, size.first);
  });
  std::erase_if(spec.shapes, [&](const auto& shape) {
    return !has_input(graph, shape.first) && has_input(other, shape.first);
  });
}

Inspection describe(Model& model, InputSpec spec) {
  check_input_spec(model, spec);
  fix_sizes(model, spec);
  // An input that has an initializer is a weight.
  model.graph->set_inputs(model.graph->required_inputs());
  Inspection result;
  for (const Value* input : model.graph->inputs())
    result.inputs.push_back({input->name, *input->stored.type});
  describe_contents(model, result);
  describe_costs(model, result);
  return result;
}

}  // namespace

InspectReport inspect(std::vector<Outline> outlines, const Strings& paths, const InputSpec& spec) {
  std::vector<InputSpec> specs(paths.size(), spec);
  for (size_t i = 0; i < paths.size(); ++i) {
    for (const Outline& other : outlines)
      drop_names_of_other(specs[i], *outlines[i].model.graph, *other.model.graph);
  }
  InspectReport report;
  for (size_t i = 0; i < paths.size(); ++i) {
    Outline& outline = outlines[i];
    const std::string name = printable(paths[i]);
    report.models.push_back(
        in_context([&] { return to_text(name); }, [&] { return describe(outline.model, specs[i]); }));
    report.models.back().path = paths[i];
    report.models.back().producer = outline.producer;
    if (!outline.data_fault.empty())
      report.notes.push_back(text_of(name, " is described without its data: ", outline.data_fault));
  }
  return report;
}

InspectReport inspect_files(const Strings& paths, const InputSpec& spec) {
  std::vector<Outline> outlines;
  for (const std::string& path : paths) outlines.push_back(load_outline(path));
  return inspect(std::move(outlines), paths, spec);
}

}  // namespace onnxhone::api
