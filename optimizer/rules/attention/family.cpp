#include "optimizer/rules/attention/family.h"

namespace onnxhone {

Rules attention_rules() {
  return family("attention", {
                                 attention_core_rules(),
                                 attention_operand_rules(),
                                 attention_head_rules(),
                                 rotary_rules(),
                             });
}

}  // namespace onnxhone
