// Holds results against recorded ones, and inferred facts against results. A mismatch is an Error.
#pragma once

#include <map>
#include <string>

#include "ir/type.h"

namespace onnxhone::testing {

// As ONNX's own test runner compares: |actual - expected| <= 1e-7 + 1e-3 * |expected|, and NaN equals NaN.
void require_close(const Datum& actual, const Datum& expected);

// The sizes that symbols have in one run.
class SymbolValues {
 public:
  void bind(const Dim& symbol, int64_t size) { sizes_.try_emplace(to_text(symbol), size); }

  // Fails unless all that `fact` claims is true of `datum`. A symbol that is new takes the size found.
  void require_true(const Fact& fact, const Datum& datum);

 private:
  Dim evaluate(const Dim& size) const;
  void require_type(const Type& type, const Datum& datum) const;

  std::map<std::string, int64_t> sizes_;
};

}  // namespace onnxhone::testing
