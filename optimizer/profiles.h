// The sets of rules that a user can choose. To add a profile, add a row to the table in profiles.cpp.
#pragma once

#include <span>

#include "optimizer/rule.h"

namespace onnxhone {

struct Profile {
  std::string_view name;
  std::string_view summary;
  // In the order in which they are tried within a stage.
  Rules (*rules)();
  // What verification demands of the result.
  Accuracy accuracy;
  // Whether results agree only while values are finite, and fit in int32 where they are cast to it.
  bool assumes_tame_values = false;
};

std::span<const Profile> profiles();

Rules default_rules();

}  // namespace onnxhone
