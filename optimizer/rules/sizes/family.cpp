#include "optimizer/rules/sizes/family.h"

namespace onnxhone {

Rules size_rules() {
  return family("sizes", {
                             size_operand_rules(),
                             size_source_rules(),
                         });
}

}  // namespace onnxhone
