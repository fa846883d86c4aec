#include "cli/limits.h"

#include "cli/options.h"
#include "verify/limits.h"

namespace onnxhone::cli {

Option limits_option(RunLimits& limits) {
  return {"--scale-limits", "N", "Allow each run of the check N times the work, loop trips and memory (1)",
          [&limits](const std::string& text) {
            const double factor = parse_number(text);
            require(factor > 0, "expected a number above 0, not ", quote(text), ".");
            limits = scaled(limits, factor);
          }};
}

}  // namespace onnxhone::cli
