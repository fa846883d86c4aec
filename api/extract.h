// Cuts out the graph between named values. See docs/graph-tools.md.
#pragma once

#include <map>

#include "api/named_type.h"
#include "api/options.h"
#include "ir/save.h"

namespace onnxhone::api {

// The sizes and shapes of the inputs are fixed in the result. Where inference cannot tell a type or a rank,
// the model is run once, on those inputs.
struct ExtractOptions : CommonOptions {
  // Each entry is the name of a value or else a list of names, with commas between them. No entry stands for
  // the model's inputs, as far as they are needed, or for its outputs.
  Strings from, to;
};

struct ExtractReport {
  // Of the result. An input that has an initializer is not listed.
  std::vector<NamedType> inputs, outputs;
  // For each size that was given a name: its expression in the model's sizes, or nothing if it has none.
  std::map<std::string, std::string> sizes;
  // Of the main graph.
  int64_t nodes_before = 0, nodes_after = 0;
  std::optional<SavedModel> saved;
  Strings notes;
};

struct Extracted {
  Model model;
  ExtractReport report;
};

Extracted extract(Model model, const ExtractOptions& options);

ExtractReport extract_file(const std::string& input_path, const std::string& output_path,
                           const ExtractOptions& options, const SaveOptions& save_options = {});

}  // namespace onnxhone::api
