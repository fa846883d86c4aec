#include "optimizer/rules/fusions/family.h"

namespace onnxhone {

Rules fusion_rules() {
  return family("fusions", {
                               activation_rules(),
                               normalization_rules(),
                           });
}

}  // namespace onnxhone
