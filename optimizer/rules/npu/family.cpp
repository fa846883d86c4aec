#include "optimizer/rules/npu/family.h"

namespace onnxhone {

Rules npu_rules() { return family("npu", {}); }

}  // namespace onnxhone
