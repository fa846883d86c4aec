#include "optimizer/rules/transposes/family.h"

namespace onnxhone {

// A Transpose is first given the chance to cancel, and only then turned into something else.
Rules transpose_rules() {
  return family("transposes", {
                                  transpose_chain_rules(),
                                  transpose_move_rules(),
                                  transpose_product_rules(),
                                  transpose_reshape_rules(),
                              });
}

}  // namespace onnxhone
