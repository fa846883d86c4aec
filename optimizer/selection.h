// Finds profiles, families and rules by the names that the user gives.
#pragma once

#include "optimizer/profiles.h"

namespace onnxhone {

// Fails on an unknown name.
const Profile& profile_named(std::string_view name);

// The rules of all profiles, each once, with those of a family together.
Rules all_rules();

bool has_rule(const Rules& rules, std::string_view name);

// The profile's rules that `only` names, or all if it is empty, without those that `skip` names. A name is
// that of a rule or of a family. Fails on an unknown one, and if `only` asks for what the profile lacks.
Rules select_rules(const Profile& profile, const Strings& only, const Strings& skip);

}  // namespace onnxhone
