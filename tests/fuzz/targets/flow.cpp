// A binary model is loaded, optimized, run beside its result and written.
#include "api/optimize.h"
#include "ir/load.h"
#include "tests/fuzz/target.h"

namespace onnxhone::fuzz {

void try_input(std::string_view input) {
  api::OptimizeOptions options;
  options.threads = 1;
  options.repair = false;
  options.limits = {.multiply_adds = 100'000'000, .body_runs = 200, .bytes = 16 << 20};
  const auto [model, report] = api::optimize(deserialize_model(input), options);
  expect(model.has_value(), report.verification.reason);
  const std::string written = serialize_model(model.value());
  try {
    deserialize_model(written);
  } catch (const Error& error) {
    expect(false, text_of("the result does not load: ", error.what()));
  }
}

}  // namespace onnxhone::fuzz
