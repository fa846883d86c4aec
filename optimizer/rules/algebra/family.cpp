#include "optimizer/rules/algebra/family.h"

namespace onnxhone {

Rules algebra_rules() {
  return family("algebra", {
                               neutral_operand_rules(),
                               broadcast_rules(),
                               unary_pair_rules(),
                               constant_chain_rules(),
                               cast_rules(),
                               clamp_rules(),
                               reduction_rules(),
                           });
}

}  // namespace onnxhone
