// Writes the type and shape of every value into a model.
#pragma once

#include "api/named_type.h"
#include "api/options.h"
#include "ir/save.h"

namespace onnxhone::api {

struct ShapesReport {
  // Where a size or a rank is first unknown.
  struct Origin {
    // What the size is called in the result. Empty for a rank.
    std::string symbol;
    std::string value;
    // These are empty for an input of the model.
    std::string node, op_type;
    // How many sizes depend on it.
    int64_t sizes = 0;
  };

  // Of all nodes, those of a subgraph before those of the node that holds it.
  std::vector<NamedType> values;
  // Of the tensors in those. A size is unknown unless it follows from the inputs' named sizes.
  int64_t sizes = 0, unknown_sizes = 0, unknown_ranks = 0;
  std::vector<Origin> origins;
  std::optional<SavedModel> saved;
  Strings notes;
};

// The sizes and shapes in `options` are fixed in the model. Fails on a conflict in a node that is sure to
// run, and on one between an output and its declaration.
ShapesReport infer_shapes(Model& model, const CommonOptions& options = {});

ShapesReport infer_shapes_file(const std::string& input_path, const std::string& output_path,
                               const CommonOptions& options = {}, const SaveOptions& save_options = {});

}  // namespace onnxhone::api
