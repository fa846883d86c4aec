// Makes the values within a graph outputs, so that any runtime shows them.
#pragma once

#include "api/named_type.h"
#include "api/options.h"
#include "ir/save.h"

namespace onnxhone::api {

// The graph's outputs, then the other results of its nodes, in the order in which they are made.
Values exposed_values(const Graph& graph);

struct ExposeReport {
  // Of the result. The model's own come first.
  std::vector<NamedType> outputs;
  int64_t added = 0;
  // The values that cannot be outputs, since ONNX demands a type and a rank of those.
  Strings left_out;
  std::optional<SavedModel> saved;
  Strings notes;
};

// The sizes and shapes in `options` are fixed in the model. Where inference cannot tell a type or a rank, the
// model is run once, on the inputs that `options` describes.
ExposeReport expose(Model& model, const CommonOptions& options = {});

ExposeReport expose_file(const std::string& input_path, const std::string& output_path,
                         const CommonOptions& options = {}, const SaveOptions& save_options = {});

}  // namespace onnxhone::api
