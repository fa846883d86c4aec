#include "optimizer/rule.h"
#include "optimizer/rules/algebra/family.h"
#include "optimizer/rules/cleanup/family.h"
#include "optimizer/rules/control/family.h"
#include "optimizer/rules/fusions/family.h"
#include "optimizer/rules/layout/family.h"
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

}  // namespace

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
      algebra_rules(),
      transpose_rules(),
      layout_rules(),
      weight_rules(),
  });
}

}  // namespace onnxhone
