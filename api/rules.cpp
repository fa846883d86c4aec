#include "api/rules.h"

#include "optimizer/selection.h"

namespace onnxhone::api {

RuleList list_rules() {
  RuleList list;
  for (const Rule& rule : all_rules())
    list.rules.push_back({std::string(rule.name), std::string(rule.family), std::string(rule.formula)});
  for (const Profile& profile : profiles()) {
    list.profiles.push_back({std::string(profile.name), std::string(profile.summary)});
    const Rules rules = profile.rules();
    for (RuleEntry& entry : list.rules) {
      if (has_rule(rules, entry.name)) entry.profiles.emplace_back(profile.name);
    }
  }
  return list;
}

}  // namespace onnxhone::api
