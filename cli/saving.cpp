#include "cli/saving.h"

#include "cli/options.h"

namespace onnxhone::cli {

Option external_data_flag(SaveOptions& options) {
  return flag("--external-data", "Write large weights to a .data file beside the result",
              options.external_data);
}

}  // namespace onnxhone::cli
