// Gives the nodes and values of a model readable names.
#pragma once

#include "ir/rename.h"
#include "ir/save.h"

namespace onnxhone::api {

struct RenameReport {
  Renaming renaming;
  SavedModel saved;
  Strings notes;
};

RenameReport rename(Model& model, const RenameOptions& options = {});

// `output_path` may be `input_path`.
RenameReport rename_file(const std::string& input_path, const std::string& output_path,
                         const RenameOptions& options = {}, const SaveOptions& save_options = {});

}  // namespace onnxhone::api
