#include "api/explanation.h"

#include <map>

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

}  // namespace onnxhone::api
