// Describes models without reading their weights. docs/graph-tools.md defines the figures.
#pragma once

#include <map>

#include "api/named_type.h"
#include "api/options.h"
#include "ir/outline.h"
#include "ir/traversal.h"

namespace onnxhone::api {

struct Figure {
  int64_t value = 0;
  bool is_lower_bound = false;
};

struct Inspection {
  struct Weights {
    int64_t tensors = 0, elements = 0, bytes = 0;
  };
  struct HeavyNode {
    // In the main graph.
    int64_t position = 0;
    std::string name, op_type, output;
    Figure multiply_adds, bytes_read, bytes_written;
  };

  std::string path, producer;
  int64_t ir_version = 0, file_bytes = 0;
  std::map<std::string, int64_t> opsets;
  std::vector<NamedType> inputs, outputs;
  OpCounts operators;
  int64_t nodes = 0, parameters = 0, weight_bytes = 0;
  // By element type.
  std::map<std::string, Weights> weights;
  // The figures below hold at these values of the sizes that were left open.
  std::map<std::string, int64_t> assumed_sizes;
  Figure multiply_adds, peak_activation_bytes;
  // The multiply-adds in terms of those sizes. Empty unless that is exact and short.
  std::string multiply_adds_formula;
  std::vector<HeavyNode> heaviest;
  Strings lower_bound_reasons, unsupported, conflicts;
};

struct InspectReport {
  std::vector<Inspection> models;
  Strings notes;
};

// Each size and shape in `spec` applies to the models that have its name, and at least one must.
// `paths` are what the report calls the models.
InspectReport inspect(std::vector<Outline> outlines, const Strings& paths, const InputSpec& spec = {});
InspectReport inspect_files(const Strings& paths, const InputSpec& spec = {});

}  // namespace onnxhone::api
