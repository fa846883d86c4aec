#include "kernels/text/family.h"

namespace onnxhone {

Operators text_operators() {
  return joined({ngram_operators(), normalizer_operators(), string_operators(), tokenizer_operators()});
}

}  // namespace onnxhone
