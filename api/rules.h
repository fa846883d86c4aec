// The rules and profiles that `optimize` has.
#pragma once

#include <string>
#include <vector>

namespace onnxhone::api {

struct RuleEntry {
  std::string name, family, formula;
  // Those that have the rule.
  std::vector<std::string> profiles;
};

struct ProfileEntry {
  std::string name, summary;
};

struct RuleList {
  std::vector<ProfileEntry> profiles;
  // Those of a family are together.
  std::vector<RuleEntry> rules;
};

RuleList list_rules();

}  // namespace onnxhone::api
