#include "api/inputs.h"

#include <cmath>
#include <filesystem>
#include <set>

#include "ir/convert.h"
#include "ir/numpy/npz.h"
#include "ir/tensor_files.h"

namespace onnxhone::api {
namespace {

// Unknown if the graph has no such input, which `check_input_spec` then reports.
Type declared_type(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.inputs(), name, &Value::name);
  return found == graph.inputs().end() ? Type{} : (*found)->stored.type.value_or(Type{});
}

// The archive may hold the results of a run too, as that of `run --all` does.
std::vector<NamedDatum> read_archive(const Graph& graph, const std::string& path) {
  std::set<std::string_view> results;
  for (const Node& node : graph.nodes()) {
    for (const Value* output : node.outputs()) results.insert(output->name);
  }
  const NpzFile archive(path);
  std::vector<NamedDatum> feeds;
  for (size_t i = 0; const std::string& name : archive.names()) {
    if (!results.contains(name)) feeds.push_back({name, archive.read(i, declared_type(graph, name))});
    ++i;
  }
  require(!feeds.empty() || archive.names().empty(), printable(path),
          " holds results of the model, but no input. `run --all` saves both.");
  return feeds;
}

std::vector<NamedDatum> read_bundle(const Graph& graph, const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) {
    require(!path.ends_with(".npy") && !path.ends_with(".pb"), printable(path),
            " holds one value with no name. Give it with --input NAME=FILE.");
    return read_archive(graph, path);
  }
  const Values required = graph.required_inputs();
  std::vector<NamedDatum> feeds = read_test_data(path, TestData::input, required);
  require(!feeds.empty() || required.empty(), "the folder ", printable(path), " has no input_0.pb.");
  return feeds;
}

bool is_convertible(ElementType from, ElementType to) {
  using enum ElementType;
  return (is_ordinary_float(from) && is_ordinary_float(to)) || (is_integer(from) && is_integer(to)) ||
         (from == float64 && to == int64) || (from == int32 && to == float32);
}

void check_conversion(const NamedDatum& feed, const Tensor& result) {
  const Tensor& given = feed.datum.tensor();
  const bool may_round = is_float(given.type()) && is_float(result.type());
  // Doubles are precise enough: an integer that does not fit wraps to a distant one.
  const std::vector<double> before = to_doubles(given), after = to_doubles(result);
  for (size_t i = 0; i < before.size(); ++i) {
    const bool kept = may_round ? std::isfinite(before[i]) == std::isfinite(after[i]) : before[i] == after[i];
    require(kept, "the input ", quote(feed.name), " must be ", result.type(), ", and converting its ",
            given.type(), " data would change the value ", before[i], ".");
  }
}

void convert_to_declared_type(const Graph& graph, NamedDatum& feed, Strings& notes) {
  if (!feed.datum.is_tensor()) return;
  const Type declared = declared_type(graph, feed.name);
  const Type& type = declared.kind == Type::Kind::optional ? *declared.content : declared;
  const ElementType given = feed.datum.tensor().type();
  if (type.kind != Type::Kind::tensor || given == type.element || !is_convertible(given, type.element))
    return;
  Tensor result = converted(feed.datum.tensor(), type.element);
  check_conversion(feed, result);
  feed.datum = std::move(result);
  notes.push_back(
      text_of("Converted the input ", quote(feed.name), " from ", given, " to ", type.element, "."));
}

bool has_feed(const InputSpec& spec, const std::string& name) {
  return std::ranges::find(spec.feeds, name, &NamedDatum::name) != spec.feeds.end();
}

}  // namespace

InputSpec read_inputs(const Model& model, const InputOptions& options, Strings& notes) {
  const Graph& graph = *model.graph;
  InputSpec spec = static_cast<const InputSpec&>(options);
  for (const auto& [name, path] : options.files) {
    require(!has_feed(spec, name), "the input ", quote(name), " is given twice.");
    spec.feeds.push_back({name, read_datum(path, declared_type(graph, name))});
  }
  if (!options.bundle.empty()) {
    for (NamedDatum& feed : read_bundle(graph, options.bundle)) {
      if (!has_feed(spec, feed.name)) spec.feeds.push_back(std::move(feed));
    }
  }
  for (NamedDatum& feed : spec.feeds) convert_to_declared_type(graph, feed, notes);
  check_input_spec(model, spec);
  return spec;
}

std::vector<NamedDatum> complete_inputs(const Model& model, const InputOptions& options,
                                        const onnxhone::RunOptions& run_options, Strings& notes) {
  const InputSpec spec = read_inputs(model, options, notes);
  std::vector<NamedDatum> feeds = generate_inputs(model, spec, run_options);
  Strings generated;
  for (const NamedDatum& feed : feeds) {
    if (!has_feed(spec, feed.name)) generated.push_back(quote(feed.name));
  }
  // Someone who gives some inputs may have meant to give all.
  if (!spec.feeds.empty() && !generated.empty()) {
    notes.push_back(text_of("Generated the inputs that were not given: ", join(generated, ", "), "."));
  }
  return feeds;
}

}  // namespace onnxhone::api
