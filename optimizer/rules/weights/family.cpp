#include "optimizer/rules/weights/family.h"

namespace onnxhone {

Rules weight_rules() {
  return family("weights", {
                               step_into_producer_rules(),
                               step_into_reader_rules(),
                               padding_rules(),
                               gemm_rules(),
                               layer_chain_rules(),
                               sibling_rules(),
                           });
}

}  // namespace onnxhone
