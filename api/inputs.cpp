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

bool is_input(const Graph& graph, std::string_view name) {
  return std::ranges::count(graph.inputs(), name, &Value::name) > 0;
}

// numpy.savez(file, a, b) names its arrays arr_0 and arr_1.
bool is_positional(const Graph& graph, const Strings& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] != text_of("arr_", i) || is_input(graph, names[i])) return false;
  }
  return !names.empty();
}

// An archive that was packed by hand may have its files in a folder.
std::string without_folder(const Graph& graph, const std::string& name) {
  std::string_view rest = name;
  while (!is_input(graph, rest)) {
    const size_t slash = rest.find('/');
    if (slash == std::string_view::npos) return name;
    rest.remove_prefix(slash + 1);
  }
  return std::string(rest);
}

// The archive may hold the results of a run too, as that of `run --all` does.
std::vector<NamedDatum> read_archive(const Graph& graph, const std::string& path, Strings& notes) {
  std::set<std::string_view> results;
  for (const Node& node : graph.nodes()) {
    for (const Value* output : node.outputs()) results.insert(output->name);
  }
  const NpzFile archive(path);
  const Strings& names = archive.names();
  const Values required = graph.required_inputs();
  require(!names.empty() || required.empty(), printable(path), " holds no arrays.");
  const bool by_position = is_positional(graph, names);
  require(!by_position || names.size() == required.size(), printable(path),
          ": the model has no input \"arr_0\", and arrays with no names must be one for each of its ",
          required.size(), ". Name them, as in numpy.savez(path, **{name: array}).");
  std::vector<NamedDatum> feeds;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!by_position && results.contains(names[i])) continue;
    const std::string name = by_position ? required[i]->name : without_folder(graph, names[i]);
    require(std::ranges::count(feeds, name, &NamedDatum::name) == 0, printable(path),
            " has several arrays for the input ", quote(name), ".");
    if (name != names[i])
      notes.push_back(text_of("Took the array ", quote(names[i]), " for the input ", quote(name), "."));
    feeds.push_back({name, archive.read(i, declared_type(graph, name))});
  }
  require(!feeds.empty() || names.empty(), printable(path),
          " holds results of the model, but no input. `run --all` saves both.");
  return feeds;
}

std::vector<NamedDatum> read_bundle(const Graph& graph, const std::string& path, Strings& notes) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) {
    require(!path.ends_with(".npy") && !path.ends_with(".pb"), printable(path),
            " holds one value with no name. Give it with --input NAME=FILE.");
    return read_archive(graph, path, notes);
  }
  const Values required = graph.required_inputs();
  std::vector<NamedDatum> feeds = read_test_data(path, TestData::input, required);
  require(!feeds.empty() || required.empty(), "the folder ", printable(path),
          " has no input_0.pb. Name the folder that has it, or give each file with --input NAME=FILE.");
  return feeds;
}

bool is_convertible(ElementType from, ElementType to) {
  using enum ElementType;
  const bool is_numpy_default = from == float64 || from == int64 || from == int32;
  return (is_ordinary_float(to) && (is_ordinary_float(from) || is_numpy_default)) ||
         (is_integer(to) && (is_integer(from) || is_numpy_default));
}

void check_conversion(const NamedDatum& feed, const Tensor& result) {
  const Tensor& given = feed.datum.tensor();
  const bool may_round = is_float(given.type()) && is_float(result.type());
  const auto refuse = [&](auto value) {
    fail("the input ", quote(feed.name), " must be ", result.type(), ", and converting its ", given.type(),
         " data would change the value ", value, ".");
  };
  // Doubles show an integer that wraps, but not one that is rounded by as much as they are.
  if (given.type() == ElementType::int64) {
    const Ints before = to_ints(given), after = to_ints(result);
    if (const auto changed = std::ranges::mismatch(before, after).in1; changed != before.end())
      refuse(*changed);
  }
  const std::vector<double> before = to_doubles(given), after = to_doubles(result);
  for (size_t i = 0; i < before.size(); ++i) {
    if (may_round ? std::isfinite(before[i]) != std::isfinite(after[i]) : before[i] != after[i])
      refuse(before[i]);
  }
}

bool has_feed(const InputSpec& spec, const std::string& name) {
  return std::ranges::find(spec.feeds, name, &NamedDatum::name) != spec.feeds.end();
}

}  // namespace

void convert_to_declared_type(const Graph& graph, NamedDatum& feed, Strings& notes) {
  const Type declared = declared_type(graph, feed.name);
  const Type& type = declared.kind == Type::Kind::optional ? *declared.content : declared;
  if (type.kind == Type::Kind::sequence && feed.datum.is_sequence() && feed.datum.sequence().items.empty())
    feed.datum =
        Sequence{type.content->kind == Type::Kind::tensor ? type.content->element : ElementType::undefined};
  if (!feed.datum.is_tensor()) return;
  const ElementType given = feed.datum.tensor().type();
  if (type.kind != Type::Kind::tensor || given == type.element || !is_convertible(given, type.element))
    return;
  Tensor result = converted(feed.datum.tensor(), type.element);
  check_conversion(feed, result);
  feed.datum = std::move(result);
  notes.push_back(
      text_of("Converted the input ", quote(feed.name), " from ", given, " to ", type.element, "."));
}

InputSpec read_inputs(const Model& model, const InputOptions& options, Strings& notes) {
  const Graph& graph = *model.graph;
  InputSpec spec = static_cast<const InputSpec&>(options);
  for (const auto& [name, path] : options.files) {
    require(!has_feed(spec, name), "the input ", quote(name), " is given twice.");
    spec.feeds.push_back({name, read_datum(path, declared_type(graph, name))});
  }
  if (!options.bundle.empty()) {
    for (NamedDatum& feed : read_bundle(graph, options.bundle, notes)) {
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
