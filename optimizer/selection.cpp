#include "optimizer/selection.h"

#include "ir/spelling.h"

namespace onnxhone {
namespace {

bool goes_by(const Rule& rule, std::string_view name) { return rule.name == name || rule.family == name; }

bool is_among(const Rule& rule, const Strings& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return goes_by(rule, name); });
}

void check_known(std::string_view flag, const Strings& names) {
  if (names.empty()) return;
  Strings known;
  for (const Rule& rule : all_rules()) {
    known.emplace_back(rule.name);
    known.emplace_back(rule.family);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0)
      fail(flag, ": no rule or family is called ", quote(name), ".", suggestion(name, known),
           " `onnxhone rules` lists them.");
  }
}

}  // namespace

const Profile& profile_named(std::string_view name) {
  Strings known;
  for (const Profile& profile : profiles()) {
    if (profile.name == name) return profile;
    known.emplace_back(profile.name);
  }
  fail("--profile: no profile is called ", quote(name), ".", suggestion(name, known),
       " The profiles are: ", join(known, ", "), ".");
}

Rules all_rules() {
  Rules all;
  for (const Profile& profile : profiles()) {
    for (const Rule& rule : profile.rules()) {
      if (has_rule(all, rule.name)) continue;
      const auto sibling = std::ranges::find(all.rbegin(), all.rend(), rule.family, &Rule::family);
      all.insert(sibling == all.rend() ? all.end() : sibling.base(), rule);
    }
  }
  return all;
}

bool has_rule(const Rules& rules, std::string_view name) {
  return std::ranges::count(rules, name, &Rule::name) > 0;
}

Rules select_rules(const Profile& profile, const Strings& only, const Strings& skip) {
  check_known("--only", only);
  check_known("--skip", skip);
  Rules rules = profile.rules();
  for (const std::string& name : only) {
    require(std::ranges::any_of(rules, [&](const Rule& rule) { return goes_by(rule, name); }),
            "--only: ", quote(name), " is not in the profile ", profile.name, ".");
  }
  std::erase_if(rules, [&](const Rule& rule) {
    return (!only.empty() && !is_among(rule, only)) || is_among(rule, skip);
  });
  return rules;
}

}  // namespace onnxhone
