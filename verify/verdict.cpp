#include "verify/verify.h"

namespace onnxhone {

std::string to_text(Verdict verdict) {
  if (verdict == Verdict::not_checked) return "not_checked";
  return verdict == Verdict::equal ? "equal" : "different";
}

}  // namespace onnxhone
