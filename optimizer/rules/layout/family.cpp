#include "optimizer/rules/layout/family.h"

namespace onnxhone {

Rules layout_rules() {
  return family("layout", {
                              reshape_chain_rules(),
                          });
}

}  // namespace onnxhone
