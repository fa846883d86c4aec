#include "cli/saving.h"

#include "cli/options.h"

namespace onnxhone::cli {

Option external_data_flag(SaveOptions& options) {
  return flag("--external-data", "Write large weights to a .data file beside the result",
              options.external_data);
}

std::string wrote(const std::string& path, const SavedModel& saved) {
  return text_of("wrote ", printable(path),
                 saved.data_path.empty() ? "" : " and " + printable(saved.data_path));
}

}  // namespace onnxhone::cli
