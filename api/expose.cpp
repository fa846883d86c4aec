#include "api/expose.h"

#include <unordered_set>

#include "api/fixed_sizes.h"
#include "api/inputs.h"
#include "api/name_list.h"
#include "api/output_paths.h"
#include "interpreter/inference.h"
#include "ir/clone.h"
#include "ir/load.h"
#include "ir/names.h"
#include "verify/verify.h"

namespace onnxhone::api {
namespace {

bool has_element_type(const Type& type) {
  return type.content ? has_element_type(*type.content) : type.element != ElementType::undefined;
}

// ONNX demands a rank of an output that is a tensor, but not of the tensors within a container.
bool can_be_output(const Type& type) {
  return has_element_type(type) && (type.kind != Type::Kind::tensor || type.shape);
}

// `known`, with what it lacks taken from `other`.
Type completed(Type known, const Type& other) {
  if (known.kind == Type::Kind::unknown) return other;
  // A datum does not show that it is optional.
  if (known.kind == Type::Kind::optional && other.kind != known.kind)
    return Type::optional(completed(*known.content, other));
  if (conflict(known, other) || other.kind != known.kind) return known;
  if (known.element == ElementType::undefined) known.element = other.element;
  if (!known.shape) known.shape = other.shape;
  if (known.content) known.content = std::make_shared<const Type>(completed(*known.content, *other.content));
  return known;
}

// Sizes that no input names are left open. The model's own outputs keep the names of their sizes.
Type inferred_type(const Value& value, bool is_own_output) {
  Type type =
      map_sizes(value.type(), [](const Dim& size) { return size.is_nameable() ? size : Dim::unknown(); });
  if (!is_own_output || !value.stored.type) return type;
  const Type& declared = *value.stored.type;
  if (!type.shape || !declared.shape || type.shape->size() != declared.shape->size())
    return completed(type, declared);
  for (size_t axis = 0; axis < type.shape->size(); ++axis) {
    Dim& size = (*type.shape)[axis];
    const Dim& stated = (*declared.shape)[axis];
    if (!size.is_known() || (!size.is_constant() && stated.symbol_name())) size = stated;
  }
  return completed(type, declared);
}

// The types of `exposed_values` at `positions` in one run, with their sizes open.
std::vector<Type> observe_types(const Model& model, const Ints& positions, const InputSpec& inputs,
                                int threads) {
  const onnxhone::RunOptions options{
      .threads = threads, .seed = inputs.seed, .limits = default_verify_limits};
  const std::vector<NamedDatum> feeds = generate_inputs(model, inputs, options);
  const Model probe = clone(model);
  const Values values = exposed_values(*probe.graph);
  Values wanted;
  for (const int64_t position : positions) wanted.push_back(values[position]);
  probe.graph->set_outputs(wanted);
  std::vector<Type> types;
  for (const Datum& datum : Interpreter(probe, options).run(feeds))
    types.push_back(map_sizes(type_of(datum), [](const Dim&) { return Dim::unknown(); }));
  return types;
}

// Fills the gaps that inference leaves from a run or, since those may be stale, only failing that from the
// model's declarations. Gives why the model could not be run, if so.
std::string complete_types(const Model& model, const InputSpec& inputs, int threads, std::vector<Type>& types,
                           Strings& notes) {
  const Values values = exposed_values(*model.graph);
  Ints open;
  Strings names;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (can_be_output(types[i])) continue;
    open.push_back(i);
    names.push_back(values[i]->name);
  }
  if (open.empty()) return "";
  try {
    const std::vector<Type> seen = observe_types(model, open, inputs, threads);
    for (size_t i = 0; i < open.size(); ++i) types[open[i]] = completed(types[open[i]], seen[i]);
    notes.push_back(text_of("The ranks of these values are from one run, and other inputs may give others: ",
                            some_of(names), "."));
    return "";
  } catch (const Error& error) {
    for (const int64_t i : open) types[i] = completed(types[i], values[i]->stored.type.value_or(Type{}));
    return text_of("\nA run could not tell either: ", error.what());
  }
}

}  // namespace

Values exposed_values(const Graph& graph) {
  Values values = graph.outputs();
  // `is_output` also holds for a value that a subgraph returns.
  const std::unordered_set<const Value*> listed(values.begin(), values.end());
  for (const Node& node : graph.nodes()) {
    for (const Value* value : node.outputs()) {
      if (!value->name.empty() && !listed.contains(value)) values.push_back(value);
    }
  }
  return values;
}

ExposeReport expose(Model& model, const CommonOptions& options) {
  ExposeReport report;
  options.announce("inferring types", 0);
  InputSpec inputs = read_inputs(model, options.inputs, report.notes);
  fix_sizes(model, inputs);
  Inference(model).infer_model();

  Graph& graph = *model.graph;
  const Values values = exposed_values(graph);
  const size_t own = graph.outputs().size();
  std::vector<Type> types;
  for (const Value* value : values) types.push_back(inferred_type(*value, types.size() < own));
  const std::string failure = complete_types(model, inputs, options.threads, types, report.notes);

  for (size_t i = 0; i < values.size(); ++i) {
    if (i >= own && !can_be_output(types[i])) {
      report.left_out.push_back(values[i]->name);
      continue;
    }
    // An input may be an output too, and must keep its declaration.
    if (values[i]->producer()) graph.edit(*values[i]).stored.type = types[i];
    if (i >= own) graph.add_output(*values[i]);
    report.outputs.push_back({values[i]->name, types[i]});
  }
  report.added = static_cast<int64_t>(report.outputs.size() - own);
  if (!report.left_out.empty()) {
    report.notes.push_back(
        text_of("Left out the values whose type or rank is unknown: ", some_of(report.left_out),
                ". Declare them in the model's value_info.", failure));
  }
  settle_names(model);
  return report;
}

ExposeReport expose_file(const std::string& input_path, const std::string& output_path,
                         const CommonOptions& options, const SaveOptions& save_options) {
  check_output_file(output_path);
  Model model = load_model(input_path);
  ExposeReport report = expose(model, options);
  options.announce("writing", 0.5);
  report.saved = save_model(model, output_path, save_options);
  return report;
}

}  // namespace onnxhone::api
