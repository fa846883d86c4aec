#include "interpreter/feeds.h"

#include <unordered_map>
#include <unordered_set>

namespace onnxhone {
namespace {

[[noreturn]] void refuse_name(const Graph& graph, const std::string& name) {
  Strings names;
  for (const Value* input : graph.required_inputs()) names.push_back(quote(input->name));
  fail("the model has no input ", quote(name),
       ". Its inputs are: ", names.empty() ? "none" : join(names, ", "), ".");
}

void check_fit(const Value& input, const Datum& datum) {
  require(!input.constant(), "the input ", quote(input.name),
          " is a constant in a model of IR version 3 or below.");
  // Some exporters declare an open size as 0.
  const Type declared =
      map_sizes(*input.stored.type, [](const Dim& size) { return size == 0 ? Dim::unknown() : size; });
  const bool fits =
      datum.is_nothing() ? declared.kind == Type::Kind::optional : !conflict(declared, type_of(datum));
  require(fits, "the input ", quote(input.name), " must be ", *input.stored.type, ", not ", datum, ".");
}

}  // namespace

Values inputs_for(const Graph& graph, std::span<const NamedDatum> feeds) {
  if (feeds.empty()) return {};
  // Null once it has been fed.
  std::unordered_map<std::string_view, const Value*> open;
  for (const Value* input : graph.inputs()) open.emplace(input->name, input);
  Values inputs;
  for (const NamedDatum& feed : feeds) {
    const auto found = open.find(feed.name);
    if (found == open.end()) refuse_name(graph, feed.name);
    require(found->second, "the input ", quote(feed.name), " is given twice.");
    check_fit(*found->second, feed.datum);
    inputs.push_back(found->second);
    found->second = nullptr;
  }
  return inputs;
}

const Value* missing_input(const Graph& graph, const Values& fed) {
  const std::unordered_set<const Value*> given(fed.begin(), fed.end());
  for (const Value* input : graph.required_inputs()) {
    if (!given.contains(input)) return input;
  }
  return nullptr;
}

}  // namespace onnxhone
