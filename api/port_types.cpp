#include "api/port_types.h"

#include <unordered_map>

#include "ir/clone.h"
#include "ir/cut.h"
#include "ir/name_list.h"
#include "ir/traversal.h"
#include "verify/limits.h"
#include "verify/size_search.h"
#include "verify/verify.h"

namespace onnxhone::api {
namespace {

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

Type with_open_sizes(const Datum& datum) {
  return map_sizes(type_of(datum), [](const Dim&) { return Dim::unknown(); });
}

// `inputs`, with a shape for each input that is to be generated, in which no open size is 1.
InputSpec with_larger_sizes(const Model& model, InputSpec inputs) {
  SizeSearch search(model, inputs);
  const Sizes sizes = search.choose({.variant = 1, .checked = true});
  for (size_t i = 0; i < model.graph->inputs().size(); ++i) {
    const Value& input = *model.graph->inputs()[i];
    if (input.initializer() || std::ranges::count(inputs.feeds, input.name, &NamedDatum::name) > 0) continue;
    const Type type =
        map_sizes(search.input_type(i), [&](const Dim& size) { return bind_sizes(size, sizes); });
    if (const std::optional<Shape> shape = type.static_shape()) inputs.shapes.emplace(input.name, *shape);
  }
  return inputs;
}

// A size of 1 is a special case: a Squeeze without axes drops it. So open sizes are larger, unless the model
// then fails or gives its outputs other ranks than it declares.
std::vector<NamedDatum> probe_inputs(const Model& model, const InputSpec& inputs,
                                     const onnxhone::RunOptions& options) {
  const auto is_as_declared = [](const Datum& result, const Value* output) {
    return !conflict(with_open_sizes(result), output->stored.type.value_or(Type{}));
  };
  try {
    std::vector<NamedDatum> feeds = generate_inputs(model, with_larger_sizes(model, inputs), options);
    const std::vector<Datum> results = run_within_limits(model, options, feeds);
    if (std::ranges::equal(results, model.graph->outputs(), is_as_declared)) return feeds;
  } catch (const Error&) {
    return generate_inputs(model, inputs, options);
  }
  return generate_inputs(model, inputs, options);
}

// The types of the named values in one run, with their sizes open.
std::vector<Type> observe_types(const Model& model, const Strings& names, const InputSpec& inputs,
                                int threads) {
  const onnxhone::RunOptions options{
      .threads = threads, .seed = inputs.seed, .limits = default_verify_limits};
  const std::vector<NamedDatum> feeds = probe_inputs(model, inputs, options);
  const Model probe = clone(model);
  std::unordered_map<std::string_view, const Value*> values;
  for_each_value(*probe.graph, [&](const Value& value) { values.emplace(value.name, &value); });
  Values wanted;
  for (const std::string& name : names) wanted.push_back(values.at(name));
  probe.graph->set_outputs(wanted);
  std::vector<Type> types;
  for (const Datum& datum : run_within_limits(probe, options, feeds)) types.push_back(with_open_sizes(datum));
  return types;
}

}  // namespace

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

std::string complete_types(const Model& model, const Values& values, const InputSpec& inputs, int threads,
                           std::vector<Type>& types, Strings& notes) {
  Ints open;
  Strings names;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (is_complete(types[i])) continue;
    open.push_back(i);
    names.push_back(values[i]->name);
  }
  if (open.empty()) return "";
  try {
    const std::vector<Type> seen = observe_types(model, names, inputs, threads);
    for (size_t i = 0; i < open.size(); ++i) types[open[i]] = completed(types[open[i]], seen[i]);
    notes.push_back(text_of("The ranks of these values are from one run, and other inputs may give others: ",
                            some_of(names), "."));
    for (const int64_t i : open) {
      const Type declared = values[i]->stored.type.value_or(Type{});
      if (!conflict(declared, types[i])) continue;
      notes.push_back(text_of(quote(values[i]->name), " is declared as ", declared, ", but is written as ",
                              types[i], ", which that run gave."));
    }
    return "";
  } catch (const Error& error) {
    for (const int64_t i : open) types[i] = completed(types[i], values[i]->stored.type.value_or(Type{}));
    return text_of("\nA run could not tell either: ", error.what());
  }
}

}  // namespace onnxhone::api
