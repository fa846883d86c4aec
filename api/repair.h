// Finds the rewrites that made a result different, and does the work again without them.
#pragma once

#include <string>
#include <vector>

#include "api/candidate.h"

namespace onnxhone::api {

// Each repair costs a search and a verification. So many faults have a cause that no ban will cure.
inline constexpr size_t max_repairs = 10;

// A rewrite that turned a model that agreed with the original into one that did not.
struct Repair {
  // For that node alone, unless the rule had failed before.
  Ban ban;
  // The node that the rule matched on, and how the model differed right after the rewrite.
  std::string node, cause;
};

struct RepairReport {
  std::vector<Repair> repairs;
  // Why the result is still different. Empty if it is not, or if no repair was tried.
  std::string failure;
};

// `recipe` made `candidate` from `original`, and `verification` found it different under `options`. Replaces
// the last two with those of the last attempt.
RepairReport repair(const Model& original, const Recipe& recipe, const onnxhone::VerifyOptions& options,
                    Candidate& candidate, Verification& verification);

// As --skip has it: RULE or RULE@SITE.
Ban parse_ban(std::string_view text);
std::string ban_text(const Ban& ban);

}  // namespace onnxhone::api
