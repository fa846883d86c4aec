#include "optimizer/name_supply.h"

#include "ir/traversal.h"

namespace onnxhone {

NameSupply::NameSupply(const Graph& graph) {
  names_.reserve(graph.nodes().size() + graph.initializers().size());
  for_each_graph(graph, [&](const Graph& nested) {
    for_each_value(nested, [&](const Value& value) { ++names_[value.name].holders; });
  });
}

std::string NameSupply::like(const std::string& name) {
  const auto& [known, entry] = *names_.try_emplace(name).first;
  const std::string& stem = entry.stem ? *entry.stem : known;
  int64_t& suffix = names_[stem].last_suffix;
  while (true) {
    const auto [added, is_new] = names_.try_emplace(text_of(stem, "_", ++suffix), &stem, 1);
    if (is_new) return added->first;
  }
}

std::string NameSupply::claim(const std::string& name, int leaving) {
  int& holders = names_[name].holders;
  if (holders > leaving) return like(name);
  holders = 1;
  return name;
}

}  // namespace onnxhone
