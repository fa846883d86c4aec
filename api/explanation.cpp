#include "api/explanation.h"

#include <map>
#include <unordered_map>

#include "ir/traversal.h"
#include "optimizer/rule.h"

namespace onnxhone::api {
namespace {

// The reason without its quoted names and its digits.
std::string kind_of(std::string_view reason) {
  std::string kind;
  bool is_quoted = false;
  for (const char letter : reason) {
    is_quoted = is_quoted != (letter == '"');
    if (!is_quoted && (letter < '0' || letter > '9')) kind += letter;
  }
  return kind;
}

class Gathering {
 public:
  void add(std::string_view rule, const std::string& reason, const std::string& node) {
    const auto [entry, is_new] = entries_.try_emplace({rule, kind_of(reason)});
    if (is_new) entry->second = {std::string(rule), reason};
    entry->second.nodes.push_back(node);
  }

  std::vector<Explanation::Entry> entries() && {
    std::vector<Explanation::Entry> list;
    list.reserve(entries_.size());
    for (auto& [key, entry] : entries_) list.push_back(std::move(entry));
    return list;
  }

 private:
  std::map<std::pair<std::string_view, std::string>, Explanation::Entry> entries_;
};

}  // namespace

Explanation explain(const OptimizerResult& result) {
  Gathering fired, near_matches;
  for (const Rewrite& rewrite : result.log) fired.add(rewrite.rule, "", rewrite.node);
  for (const NearMatch& near : result.near_matches) near_matches.add(near.rule, near.reason, near.node);
  return {std::move(fired).entries(), std::move(near_matches).entries()};
}

std::optional<std::vector<Leftover>> leftovers_of(const Model& model, const OptimizerResult& result,
                                                  const Rules& rules) {
  std::map<std::string_view, Stage> stages;
  for (const Rule& rule : rules) {
    if (rule.stage >= Stage::lower) stages.emplace(rule.name, rule.stage);
  }
  if (stages.empty()) return std::nullopt;

  // A later rule takes what an earlier one leaves, so its reason says why the node is still there.
  std::unordered_map<const Node*, const NearMatch*> last_chances;
  for (const NearMatch& near : result.near_matches) {
    if (!stages.contains(near.rule)) continue;
    const NearMatch*& last = last_chances[near.subject];
    if (!last || stages.at(last->rule) <= stages.at(near.rule)) last = &near;
  }

  std::vector<Leftover> leftovers;
  for_each_node(*model.graph, [&](const Node& node) {
    const auto found = last_chances.find(&node);
    if (found == last_chances.end()) return;
    const auto named = std::ranges::find_if(node.outputs(), [](const Value* y) { return !y->name.empty(); });
    leftovers.push_back({to_text(node), node.op_type(), named == node.outputs().end() ? "" : (*named)->name,
                         std::string(found->second->rule), found->second->reason});
  });
  return leftovers;
}

std::vector<Explanation::Entry> gathered(std::span<const Leftover> leftovers) {
  Gathering gathering;
  for (const Leftover& leftover : leftovers) gathering.add(leftover.op, leftover.reason, leftover.node);
  return std::move(gathering).entries();
}

}  // namespace onnxhone::api
