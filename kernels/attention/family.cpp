#include "kernels/attention/family.h"

namespace onnxhone {

Operators attention_operators() {
  return joined({causal_convolution_operators(), flex_operators(), group_query_operators(),
                 linear_attention_operators(), multi_head_operators(), rotary_operators(),
                 standard_attention_operators()});
}

}  // namespace onnxhone
