#include "api/recording.h"

#include <filesystem>

#include "api/expose.h"
#include "api/inputs.h"
#include "interpreter/inference.h"
#include "interpreter/semantics.h"
#include "ir/clone.h"
#include "ir/name_list.h"
#include "ir/numpy/npz.h"
#include "ir/tensor_files.h"
#include "ir/traversal.h"

namespace onnxhone::api {
namespace {

std::map<std::string, Type> types_by_name(const Model& model) {
  Model inferred = clone(model);
  Inference(inferred).infer_model();
  std::map<std::string, Type> types;
  for_each_value(*inferred.graph, [&](const Value& value) {
    const bool is_known = value.type().kind != Type::Kind::unknown;
    if (!value.name.empty()) types[value.name] = is_known ? value.type() : value.stored.type.value_or(Type{});
  });
  return types;
}

const std::string& name_at(const Values& values, size_t position, const std::string& path) {
  require(position < values.size(), printable(path),
          " names no value, and the model has none at that position.");
  return values[position]->name;
}

}  // namespace

RecordedRun::RecordedRun(const Model& model, const std::string& path, std::string_view name_suffix,
                         Strings& notes)
    : model_(model), path_(path), types_(types_by_name(model)) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    list_folder();
  } else {
    list_archive(name_suffix);
  }
  check_names(notes);
}

void RecordedRun::list_archive(std::string_view name_suffix) {
  require(!path_.ends_with(".npy") && !path_.ends_with(".pb"), printable(path_),
          " holds one value. Give --against an .npz file or a folder of ONNX test data.");
  const auto archive = std::make_shared<const NpzFile>(path_);
  for (size_t i = 0; i < archive->names().size(); ++i)
    readers_[name_in_model(archive->names()[i], name_suffix)] = [archive, i](const Type& expected) {
      return archive->read(i, expected);
    };
}

std::string RecordedRun::name_in_model(const std::string& name, std::string_view suffix) const {
  if (types_.contains(name) || !name.ends_with(suffix)) return name;
  const std::string stem = name.substr(0, name.size() - suffix.size());
  return types_.contains(stem) ? stem : name;
}

void RecordedRun::list_folder() {
  const Graph& graph = *model_.graph;
  const Values required = graph.required_inputs(), exposed = exposed_values(graph);
  for (const auto& [position, path] : list_test_data(path_, TestData::input)) {
    const std::string name = read_datum_name(path);
    const bool is_input = std::ranges::count(graph.inputs(), name, &Value::name) > 0;
    list_file(path, is_input ? name : name_at(required, position, path));
  }
  const std::map<size_t, std::string> outputs = list_test_data(path_, TestData::output);
  // `expose` may leave out values of a model that we cannot run, which shifts those after them.
  const bool positions_hold = outputs.size() == exposed.size() || unsupported_nodes(model_).empty();
  for (const auto& [position, path] : outputs) {
    const std::string name = read_datum_name(path);
    require(!name.empty() || positions_hold || position < graph.outputs().size(), printable(path),
            " names no value, and its position is ambiguous. Save each value with its name.");
    list_file(path, name.empty() ? name_at(exposed, position, path) : name);
  }
}

void RecordedRun::list_file(const std::string& path, const std::string& name) {
  readers_.emplace(name, [path](const Type& expected) { return read_datum(path, expected); });
}

void RecordedRun::check_names(Strings& notes) const {
  Strings results, recorded, foreign;
  for (const Value* value : exposed_values(*model_.graph)) results.push_back(value->name);
  for (const auto& [name, reader] : readers_) {
    recorded.push_back(name);
    if (!types_.contains(name)) foreign.push_back(name);
  }
  require(std::ranges::any_of(results, [&](const std::string& name) { return readers_.contains(name); }),
          printable(path_), " holds no result of the model. It has ",
          recorded.empty() ? "no values" : some_of(recorded),
          ".\nSave each value under its name in the model, which has ", some_of(results), ".");
  if (!foreign.empty())
    notes.push_back(
        text_of("Ignored the recorded values that the main graph lacks: ", some_of(foreign), "."));
}

std::optional<Datum> RecordedRun::read(const std::string& name) const {
  const auto reader = readers_.find(name);
  const auto type = types_.find(name);
  if (reader == readers_.end() || type == types_.end()) return std::nullopt;
  return reader->second(type->second);
}

InputSpec RecordedRun::inputs(const InputOptions& options, Strings& notes) const {
  InputOptions all{read_inputs(model_, options, notes)};
  Strings missing, replaced;
  for (const Value* input : model_.graph->inputs()) {
    if (input->constant()) continue;
    const std::optional<Datum> recorded = read(input->name);
    const auto given = std::ranges::find(all.feeds, input->name, &NamedDatum::name);
    if (given == all.feeds.end()) {
      if (recorded) all.feeds.push_back({input->name, *recorded});
      if (!recorded && !input->initializer()) missing.push_back(input->name);
    } else if (recorded && recorded->is_tensor() && given->datum.is_tensor() &&
               !identical(recorded->tensor(), given->datum.tensor())) {
      replaced.push_back(input->name);
    }
  }
  require(missing.empty(), printable(path_), " lacks the ", missing.size() == 1 ? "input " : "inputs ",
          some_of(missing),
          ". Give the data of the recorded run with --inputs FILE.npz|FOLDER or --input NAME=FILE.\n"
          "To make inputs for the other runtime: onnxhone run MODEL --all -o FILE.npz|FOLDER");
  if (!replaced.empty())
    notes.push_back(
        text_of("Used the given inputs, though the recorded ones differ: ", some_of(replaced), "."));
  return read_inputs(model_, all, notes);
}

}  // namespace onnxhone::api
