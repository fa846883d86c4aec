#pragma once

#include <optional>

#include "api/options.h"

namespace onnxhone::api {

struct BenchOptions : CommonOptions {
  // How many runs to time. By default as many as fit in two seconds, from 5 to 10,000.
  std::optional<int> runs;
};

struct BenchReport {
  std::vector<NamedDatum> inputs;
  int threads = 0;
  std::string instruction_set;
  // The first run also plans the graph and packs its weights. The other figures leave it out.
  double first_ms = 0;
  int runs = 0;
  double median_ms = 0, min_ms = 0, max_ms = 0;
  // Of one run.
  int64_t multiply_adds = 0;
  Strings notes;
};

// Times whole runs of the graph as written, all on the same inputs.
BenchReport bench(const Model& model, const BenchOptions& options = {});

}  // namespace onnxhone::api
