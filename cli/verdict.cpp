#include "cli/verdict.h"

namespace onnxhone::cli {

ExitStatus exit_status(Verdict verdict) {
  if (verdict == Verdict::equal) return ExitStatus::done;
  return verdict == Verdict::different ? ExitStatus::different : ExitStatus::not_checked;
}

}  // namespace onnxhone::cli
