#include "optimizer/profiles.h"

#include "optimizer/rules/algebra/family.h"
#include "optimizer/rules/attention/family.h"
#include "optimizer/rules/cleanup/family.h"
#include "optimizer/rules/control/family.h"
#include "optimizer/rules/fusions/family.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/npu/family.h"
#include "optimizer/rules/sizes/family.h"
#include "optimizer/rules/transposes/family.h"
#include "optimizer/rules/weights/family.h"

namespace onnxhone {
namespace {

Rules joined(std::initializer_list<Rules> lists) {
  Rules all;
  for (const Rules& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Rules exact_rules() {
  Rules rules = default_rules();
  std::erase_if(rules, [](const Rule& rule) { return rule.accuracy != Accuracy::exact; });
  return rules;
}

Rules npu_profile_rules() { return joined({without_undoing(default_rules()), npu_rules()}); }

constexpr Profile profile_table[] = {
    {"default", "Those that simplify a model for any runtime. Results may differ by rounding", default_rules,
     Accuracy::rounding},
    {"exact", "Only those that keep every bit of every result", exact_rules, Accuracy::exact},
    {"npu", "Those of default, and others that rewrite a model into the operators of a small NPU",
     npu_profile_rules, Accuracy::rounding, true},
};

}  // namespace

std::span<const Profile> profiles() { return profile_table; }

Rules family(std::string_view name, std::initializer_list<Rules> lists) {
  Rules rules = joined(lists);
  for (Rule& rule : rules) rule.family = name;
  return rules;
}

Rules default_rules() {
  return joined({
      cleanup_rules(),
      control_rules(),
      size_rules(),
      fusion_rules(),
      attention_rules(),
      algebra_rules(),
      transpose_rules(),
      layout_rules(),
      weight_rules(),
  });
}

}  // namespace onnxhone
