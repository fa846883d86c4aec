#include "verify/interface.h"

namespace onnxhone {
namespace {

constexpr size_t max_listed_values = 8;

Type declared_type(const Value& value) { return value.stored.type.value_or(Type{}); }

// Some exporters declare an open size as 0.
Type accepted_type(const Value& input) {
  return map_sizes(declared_type(input), [](const Dim& size) { return size == 0 ? Dim::unknown() : size; });
}

std::string list_of(const Values& values) {
  Strings parts;
  for (const Value* value : std::span(values).first(std::min(values.size(), max_listed_values))) {
    parts.push_back(text_of(printable(value->name), " ", printable(to_text(declared_type(*value)))));
  }
  if (values.size() > parts.size()) parts.push_back(text_of("and ", values.size() - parts.size(), " more"));
  return text_of("(", join(parts, ", "), ")");
}

std::string signature(const Graph& graph) {
  return text_of(list_of(graph.required_inputs()), " -> ", list_of(graph.outputs()));
}

// For each of `originals`, a position in `candidates`, which are as many.
std::vector<size_t> pair_values(const Values& originals, const Values& candidates, Strings& notes) {
  std::multimap<std::string_view, size_t> unpaired;
  for (size_t i = 0; i < candidates.size(); ++i) unpaired.emplace(candidates[i]->name, i);
  std::vector<size_t> positions(originals.size(), SIZE_MAX);
  for (size_t i = 0; i < originals.size(); ++i) {
    const auto found = unpaired.lower_bound(originals[i]->name);
    if (found != unpaired.end() && found->first == originals[i]->name) {
      positions[i] = unpaired.extract(found).mapped();
    }
  }
  std::set<size_t> left_over;
  for (const auto& [name, position] : unpaired) left_over.insert(position);
  Strings renames;
  for (size_t i = 0; i < originals.size(); ++i) {
    if (positions[i] != SIZE_MAX) continue;
    positions[i] = left_over.extract(left_over.begin()).value();
    renames.push_back(text_of(quote(originals[i]->name), " with ", quote(candidates[positions[i]]->name)));
  }
  if (!renames.empty()) notes.push_back(text_of("Paired by position: ", join(renames, ", "), "."));
  return positions;
}

// The inputs that must be given, but for those that `other` lets the caller give without needing them.
Values needed_inputs(const Graph& graph, const std::set<std::string>& optional_in_other) {
  Values inputs = graph.required_inputs();
  std::erase_if(inputs, [&](const Value* input) { return optional_in_other.contains(input->name); });
  return inputs;
}

std::set<std::string> overridable_inputs(const Graph& graph) {
  std::set<std::string> names;
  for (const Value* input : graph.inputs()) {
    if (input->initializer() && !input->constant()) names.insert(input->name);
  }
  return names;
}

// These return what keeps the two from pairing, if anything.
std::string pair_inputs(const Graph& original, const Graph& candidate, Interface& interface) {
  const std::set<std::string> optional = overridable_inputs(candidate);
  for (const std::string& name : overridable_inputs(original)) {
    if (optional.contains(name)) interface.overridable.insert(name);
  }
  const size_t frozen = overridable_inputs(original).size() - interface.overridable.size();
  if (frozen > 0) {
    interface.notes.push_back(text_of("Initializers that only the original lets the caller override (",
                                      frozen, ") kept their defaults."));
  }
  const Values ours = needed_inputs(original, optional);
  const Values theirs = candidate.required_inputs();
  if (ours.size() != theirs.size()) return "the number of inputs differs";
  const std::vector<size_t> positions = pair_values(ours, theirs, interface.notes);
  for (size_t i = 0; i < ours.size(); ++i) {
    const Value& partner = *theirs[positions[i]];
    if (conflict(accepted_type(*ours[i]), accepted_type(partner))) {
      return text_of("the input ", quote(ours[i]->name), " has another type");
    }
    if (partner.name != ours[i]->name) interface.renamed_inputs[ours[i]->name] = partner.name;
  }
  return "";
}

std::string pair_outputs(const Graph& original, const Graph& candidate, Interface& interface) {
  if (original.outputs().size() != candidate.outputs().size()) return "the number of outputs differs";
  interface.outputs = pair_values(original.outputs(), candidate.outputs(), interface.notes);
  if (!std::ranges::is_sorted(interface.outputs))
    interface.notes.emplace_back("The outputs are in another order.");
  for (size_t i = 0; i < original.outputs().size(); ++i) {
    // A declared shape may be stale. The runs show the true one.
    Type type = declared_type(*original.outputs()[i]);
    type.shape.reset();
    if (conflict(type, declared_type(*candidate.outputs()[interface.outputs[i]]))) {
      return text_of("the output ", quote(original.outputs()[i]->name), " has another type");
    }
  }
  return "";
}

}  // namespace

std::string Interface::candidate_name(const std::string& input) const {
  const auto renamed = renamed_inputs.find(input);
  return renamed == renamed_inputs.end() ? input : renamed->second;
}

std::vector<NamedDatum> Interface::candidate_feeds(std::span<const NamedDatum> feeds) const {
  std::vector<NamedDatum> renamed;
  for (const NamedDatum& feed : feeds) renamed.push_back({candidate_name(feed.name), feed.datum});
  return renamed;
}

Interface pair_interfaces(const Model& original, const Model& candidate) {
  Interface interface;
  std::string cause = pair_inputs(*original.graph, *candidate.graph, interface);
  if (cause.empty()) cause = pair_outputs(*original.graph, *candidate.graph, interface);
  if (cause.empty()) return interface;
  return {.mismatch = text_of("the interfaces do not match: ", cause, ".\n  original:  ",
                              signature(*original.graph), "\n  candidate: ", signature(*candidate.graph))};
}

}  // namespace onnxhone
