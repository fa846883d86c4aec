#include "optimizer/rules/layout/family.h"

namespace onnxhone {

Rules layout_rules() {
  return family("layout", {
                              reshape_chain_rules(),
                              slice_rules(),
                              concat_rules(),
                              phase_rules(),
                              growth_chain_rules(),
                              sequence_rules(),
                              reshaped_arithmetic_rules(),
                              seam_rules(),
                              lookup_rules(),
                          });
}

}  // namespace onnxhone
