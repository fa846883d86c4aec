#pragma once

#include <optional>

#include "api/node_work.h"
#include "api/options.h"

namespace onnxhone::api {

struct BenchOptions : CommonOptions {
  // How many runs to time. By default as many as fit in two seconds, from 5 to 10,000.
  std::optional<int> runs;
  // Compute and keep every float16, bfloat16 and float32 in float64.
  bool float64 = false;
  // Also time each node, in runs of their own.
  bool by_op = false;
};

struct OperatorEffort : Effort {
  std::string op_type;
  int64_t nodes = 0;
};

struct BenchReport {
  std::vector<NamedDatum> inputs;
  int threads = 0;
  std::string instruction_set;
  // The first run also plans the graph and packs its weights. The other figures leave it out.
  double first_ms = 0;
  int runs = 0;
  double median_ms = 0, min_ms = 0, max_ms = 0;
  // Of one run, as in Effort.
  int64_t multiply_adds = 0;
  // With `by_op`, the slowest first: each node that ran with its median time, and the sums of those.
  std::vector<NodeEffort> nodes;
  std::vector<OperatorEffort> operators;
  Strings notes;
};

// Times whole runs of the graph as written, all on the same inputs.
BenchReport bench(const Model& model, const BenchOptions& options = {});

}  // namespace onnxhone::api
