// Strings, and the counting of n-grams.
#pragma once

#include "kernels/operator.h"

namespace onnxhone {

Operators text_operators();

Operators ngram_operators();
Operators normalizer_operators();
Operators string_operators();
Operators tokenizer_operators();

}  // namespace onnxhone
