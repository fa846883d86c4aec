// The lists of rules and of operators.
#include "api/json.h"
#include "api/json/parts.h"

namespace onnxhone::api {
namespace {

Json profile_json(const ProfileEntry& profile) {
  return {{"name", profile.name}, {"summary", profile.summary}};
}

Json rule_json(const RuleEntry& rule) {
  return {
      {"name", rule.name}, {"family", rule.family}, {"formula", rule.formula}, {"profiles", rule.profiles}};
}

Json range_json(const OpsetRange& range) {
  return {{"first", range.first}, {"last", range.last ? Json(*range.last) : Json()}};
}

Json variable_json(const TypeVariable& variable) {
  Strings names;
  for (const ElementType type : variable.element_types) names.push_back(to_text(type));
  return {{"name", variable.name}, {"element_types", names}, {"containers", variable.containers}};
}

Json supported_json(const SupportedOperator& op) {
  return {{"domain", op.domain},
          {"name", op.name},
          {"opsets", list_of(op.opsets, range_json)},
          {"types", op.types ? list_of(*op.types, variable_json) : Json()}};
}

Json needed_json(const NeededOperator& op) {
  return {{"domain", op.domain}, {"name", op.name},           {"opset", op.opset},
          {"nodes", op.nodes},   {"supported", op.supported}, {"opsets", list_of(op.opsets, range_json)}};
}

}  // namespace

std::string to_json(const RuleList& list) {
  return document(
      "rules",
      {{"profiles", list_of(list.profiles, profile_json)}, {"rules", list_of(list.rules, rule_json)}}, {});
}

std::string to_json(const std::vector<SupportedOperator>& operators) {
  return document("ops", {{"operators", list_of(operators, supported_json)}}, {});
}

std::string to_json(const std::vector<NeededOperator>& operators) {
  const bool runnable = std::ranges::all_of(operators, &NeededOperator::supported);
  return document("ops", {{"runnable", runnable}, {"operators", list_of(operators, needed_json)}}, {});
}

std::string to_json(const std::vector<ImportedOperators>& lists) {
  Json imported = Json::object();
  for (const auto& [framework, ops] : lists) imported[framework] = ops;
  return document("ops", {{"imported", imported}}, {});
}

}  // namespace onnxhone::api
