#include "api/extract.h"

#include <unordered_set>

#include "api/checked_inference.h"
#include "api/declarations.h"
#include "api/fixed_sizes.h"
#include "api/inputs.h"
#include "api/named_cut.h"
#include "api/output_paths.h"
#include "api/port_types.h"
#include "api/size_names.h"
#include "interpreter/inference.h"
#include "ir/load.h"
#include "ir/name_list.h"
#include "ir/traversal.h"

namespace onnxhone::api {
namespace {

// A dim_param is an identifier, so each size that is an expression or depends on data needs a name.
bool needs_name(const Dim& size) { return size.is_known() && !size.is_constant() && !size.symbol_name(); }

// The sizes are numbered over the whole model, so that all its parts agree on them.
SizeNames number_sizes(const Graph& graph) {
  std::set<std::string> taken;
  for_each_graph(graph, [&](const Graph& scope) {
    for_each_value(scope,
                   [&](const Value& value) { add_symbols(value.stored.type.value_or(Type{}), taken); });
  });
  SizeNames names("size_", std::move(taken));
  for_each_value(graph, [&](const Value& value) {
    for_each_size(value.type(), [&](const Dim& size) {
      if (needs_name(size)) names.name_of(size);
    });
  });
  return names;
}

// Adds the names that it uses to `legend`.
Type with_names(const Type& type, SizeNames& names, std::map<std::string, std::string>& legend) {
  return map_sizes(type, [&](const Dim& size) {
    if (!needs_name(size)) return size;
    const std::string name = names.name_of(size);
    legend[name] = size.is_nameable() ? to_text(size) : "";
    return Dim::symbol(name);
  });
}

// The ends of the cut, each once, but for the model's inputs, which keep their declarations.
Values new_ports(const Cut& cut) {
  Values ports;
  std::unordered_set<const Value*> seen;
  for (const Values* side : {&cut.inputs, &cut.outputs}) {
    for (const Value* value : *side) {
      if (!value->is_input() && seen.insert(value).second) ports.push_back(value);
    }
  }
  return ports;
}

void declare_ports(Model& model, const Cut& cut, const InputSpec& inputs, int threads,
                   ExtractReport& report) {
  Graph& graph = *model.graph;
  SizeNames size_names = number_sizes(graph);
  const std::unordered_set<const Value*> own_outputs(graph.outputs().begin(), graph.outputs().end());
  const Values ports = new_ports(cut);
  std::vector<Type> types;
  for (const Value* port : ports) {
    const Type type = own_outputs.contains(port) ? inferred_type(*port, true) : port->type();
    types.push_back(with_names(type, size_names, report.sizes));
  }
  const std::string failure = complete_types(model, ports, inputs, threads, types, report.notes);
  Strings untyped;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!is_complete(types[i])) untyped.push_back(ports[i]->name);
    Value& port = graph.edit(*ports[i]);
    port.stored.type = port.fact.type = types[i];
  }
  require(untyped.empty(), "ONNX demands a type and a rank at the cut, but they are unknown for ",
          some_of(untyped), ". Declare them in the model's value_info, or cut elsewhere.",
          failure.substr(0, failure.find('\n', 1)));
}

std::vector<NamedType> describe(const Values& values) {
  std::vector<NamedType> ports;
  for (const Value* value : values) ports.push_back({value->name, type_at_cut(*value)});
  return ports;
}

}  // namespace

Extracted extract(Model model, const ExtractOptions& options) {
  ExtractReport report{.nodes_before = std::ssize(model.graph->nodes())};
  const Cut cut = named_cut(*model.graph, options.from, options.to, report.notes);
  options.announce("inferring types", 0);
  InputSpec inputs = read_inputs(model, options.inputs, report.notes);
  fix_sizes(model, inputs);
  Inference(model).infer_model();
  declare_ports(model, cut, inputs, options.threads, report);

  note_lost_training_info(model, report.notes);
  Model part = cut_out(model, cut);
  infer_and_check(part, report.notes);
  refresh_declarations(part);
  note_disputed_sizes(*part.graph, report.notes);
  report.inputs = describe(cut.inputs);
  report.outputs = describe(cut.outputs);
  report.nodes_after = std::ssize(part.graph->nodes());
  return {std::move(part), std::move(report)};
}

ExtractReport extract_file(const std::string& input_path, const std::string& output_path,
                           const ExtractOptions& options, const SaveOptions& save_options) {
  check_output_file(output_path);
  check_spares_inputs("-o", output_path, options.inputs);
  auto [part, report] = extract(load_model(input_path), options);
  options.announce("writing", 0.5);
  report.saved = save_model(part, output_path, save_options);
  return report;
}

}  // namespace onnxhone::api
