#pragma once

#include "cli/command.h"
#include "cli/console.h"
#include "verify/verify.h"

namespace onnxhone::cli {

ExitStatus exit_status(Verdict verdict);

// Warns of repairs and of a result that was not checked, and says why one was not written.
template <class Report>
void account_for_verdict(const Report& report, Console& console) {
  for (const std::string& warning : warnings_of(report)) console.warning(warning);
  if (const std::string rejection = rejection_of(report); !rejection.empty()) console.error(rejection);
}

}  // namespace onnxhone::cli
