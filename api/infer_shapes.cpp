#include "api/infer_shapes.h"

#include <cctype>
#include <set>
#include <unordered_set>

#include "api/checked_inference.h"
#include "api/declarations.h"
#include "api/fixed_sizes.h"
#include "api/inputs.h"
#include "api/output_paths.h"
#include "api/size_names.h"
#include "ir/load.h"
#include "ir/traversal.h"

namespace onnxhone::api {
namespace {

constexpr std::string_view unknown_prefix = "unknown_";

bool lacks_rank(const Type& type) { return !type.content && !type.shape; }

// A sequence's items share no symbols, so a size of theirs that is not known keeps its declaration.
Type with_declared_item_sizes(Type type, const Type& declared) {
  if (type.kind != declared.kind || conflict(type, declared)) return type;
  if (type.content)
    type.content = std::make_shared<const Type>(with_declared_item_sizes(*type.content, *declared.content));
  for (size_t axis = 0; type.shape && declared.shape && axis < type.shape->size(); ++axis) {
    if (!(*type.shape)[axis].is_known()) (*type.shape)[axis] = (*declared.shape)[axis];
  }
  return type;
}

// The size that an output declares, unless an earlier run made it up.
Dim declared_size(const Value& output, size_t axis) {
  const std::optional<Type>& declared = output.stored.type;
  if (!declared || !declared->shape || output.rank() != std::ssize(*declared->shape)) return Dim::unknown();
  const Dim& size = (*declared->shape)[axis];
  return size.symbol_name() && size.symbol_name()->find(unknown_prefix) != std::string::npos ? Dim::unknown()
                                                                                             : size;
}

// A model may call a size "past + 1", and twice that is not 2*past + 1.
std::string as_operand(const std::string& name) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  return std::ranges::all_of(name, is_plain) ? name : "(" + name + ")";
}

// For the anonymous symbols. A size that an output calls "boxes" has that name everywhere.
SizeNames names_for(const Model& model) {
  std::set<std::string> taken;
  for_each_graph(*model.graph, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      if (value.stored.type && (is_given(model, value) || declaration_says_more(value)))
        add_symbols(*value.stored.type, taken);
    });
  });
  SizeNames names(unknown_prefix, std::move(taken));
  for (const Value* output : model.graph->outputs()) {
    for (int64_t axis = 0; axis < output->rank().value_or(0); ++axis) {
      const Dim& size = (*output->shape())[axis];
      const Dim declared = declared_size(*output, axis);
      size.for_each_symbol([&](const Dim& symbol) {
        if (symbol == size && declared.symbol_name()) names.propose(symbol, *declared.symbol_name());
      });
    }
  }
  return names;
}

// Puts the facts in the place of the declarations, and tallies what they leave unknown.
class Annotator {
 public:
  Annotator(Model& model, ShapesReport& report) : model_(model), report_(report), names_(names_for(model)) {
    for (const Value* input : model.graph->inputs()) add_symbols(input->type(), input_symbols_);
  }

  void annotate(const Graph& graph) {
    const std::unordered_set<const Value*> outputs(graph.outputs().begin(), graph.outputs().end());
    for (const Value* input : graph.inputs()) {
      find_origins(*input);
      declare(*input, true);
    }
    // An initializer tells its own type, so only what the model repeats of it is brought up to date.
    for (const Value* initializer : graph.initializers()) {
      if (initializer->stored.type && !initializer->is_input())
        declare(*initializer, outputs.contains(initializer));
    }
    for (const Node& node : graph.nodes()) {
      for (const Graph* body : node.bodies()) annotate(*body);
      for (const Value* result : node.outputs()) {
        if (result->name.empty()) continue;
        find_origins(*result);
        declare(*result, outputs.contains(result));
        tally(*result);
      }
    }
  }

 private:
  Dim spelled(const Dim& size) {
    return size.substitute([&](const Dim& symbol) {
      const std::string name = names_.name_of(symbol);
      return Dim::symbol(symbol == size ? name : as_operand(name));
    });
  }

  bool is_unknown(const Dim& symbol) const {
    return !symbol.symbol_name() || !input_symbols_.contains(*symbol.symbol_name());
  }

  // The names of the symbols in `size` that no input has.
  std::set<std::string> unknowns_in(const Dim& size) {
    std::set<std::string> unknowns;
    size.for_each_symbol([&](const Dim& symbol) {
      if (is_unknown(symbol)) unknowns.insert(names_.name_of(symbol));
    });
    return unknowns;
  }

  void find_origins(const Value& value) {
    const Node* node = value.producer() ? value.producer() : value.graph().owner();
    const auto add = [&](const std::string& symbol) {
      report_.origins.push_back({symbol, value.name, node ? node->name : "", node ? node->op_type() : ""});
    };
    const auto hands_it_on = [](const Value* input) { return input && lacks_rank(input->type()); };
    if (lacks_rank(value.type()) && (!node || std::ranges::none_of(node->inputs(), hands_it_on))) add("");
    for_each_size(value.type(), [&](const Dim& size) {
      for (const std::string& symbol : unknowns_in(size)) {
        if (origin_positions_.emplace(symbol, report_.origins.size()).second) add(symbol);
      }
    });
  }

  void tally(const Value& value) {
    report_.values.push_back({value.name, value.stored.type.value_or(Type{})});
    report_.unknown_ranks += lacks_rank(value.type());
    for_each_size(value.type(), [&](const Dim& size) {
      const std::set<std::string> unknowns = unknowns_in(size);
      ++report_.sizes;
      report_.unknown_sizes += !size.is_known() || !unknowns.empty();
      for (const std::string& symbol : unknowns) ++report_.origins[origin_positions_.at(symbol)].sizes;
    });
  }

  // `is_interface` holds for the inputs and outputs of a graph.
  void declare(const Value& value, bool is_interface) {
    if (is_given(model_, value) || declaration_says_more(value)) return;
    Value::Stored& stored = model_.graph->edit(value).stored;
    Type type = map_sizes(value.type(), [&](const Dim& size) { return spelled(size); });
    if (stored.type && type.content) type = with_declared_item_sizes(type, *stored.type);
    if (is_interface && !value.graph().owner()) keep_declared_sizes(value, type);
    // The saved TypeProto would fill the gaps with stale sizes.
    if (!type.shape) stored.type_proto.clear();
    if (has_element_type(type)) {
      stored.type = std::move(type);
    } else if (!is_interface) {
      stored.type.reset();
    }
  }

  void keep_declared_sizes(const Value& output, Type& type) {
    for (int64_t axis = 0; axis < output.rank().value_or(0); ++axis) {
      const Dim declared = declared_size(output, axis);
      if (declared.is_known() && !unknowns_in((*output.shape())[axis]).empty())
        (*type.shape)[axis] = declared;
    }
  }

  Model& model_;
  ShapesReport& report_;
  SizeNames names_;
  std::set<std::string> input_symbols_;
  std::map<std::string, size_t> origin_positions_;
};

}  // namespace

ShapesReport infer_shapes(Model& model, const CommonOptions& options) {
  ShapesReport report;
  options.announce("inferring shapes", 0);
  InputSpec inputs = read_inputs(model, options.inputs, report.notes);
  fix_sizes(model, inputs);
  infer_and_check(model, report.notes);
  note_disputed_sizes(*model.graph, report.notes);
  Annotator(model, report).annotate(*model.graph);
  return report;
}

ShapesReport infer_shapes_file(const std::string& input_path, const std::string& output_path,
                               const CommonOptions& options, const SaveOptions& save_options) {
  check_output_file(output_path);
  Model model = load_model(input_path);
  ShapesReport report = infer_shapes(model, options);
  options.announce("writing", 0.5);
  report.saved = save_model(model, output_path, save_options);
  return report;
}

}  // namespace onnxhone::api
