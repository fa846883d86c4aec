#include "api/rename.h"

#include "api/output_paths.h"
#include "ir/load.h"

namespace onnxhone::api {

RenameReport rename(Model& model, const RenameOptions& options) {
  RenameReport report{.renaming = onnxhone::rename(model, options)};
  if (!model.functions.empty())
    report.notes.emplace_back(
        "The names within local functions stay. `optimize --rename` inlines those first.");
  return report;
}

RenameReport rename_file(const std::string& input_path, const std::string& output_path,
                         const RenameOptions& options, const SaveOptions& save_options) {
  check_output_file(output_path);
  Model model = load_model(input_path);
  RenameReport report = api::rename(model, options);
  report.saved = save_model(model, output_path, save_options);
  return report;
}

}  // namespace onnxhone::api
