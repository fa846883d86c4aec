// What all the nodes of a run share.
#pragma once

#include <span>

#include "ir/model.h"
#include "kernels/buffer_pool.h"
#include "kernels/tuned/processor.h"
#include "kernels/tuned/team.h"

namespace onnxhone {

// A run that would pass one of these stops with TooCostly.
struct RunLimits {
  int64_t multiply_adds = INT64_MAX;
  // How often subgraphs and functions run: mostly the trips of loops.
  int64_t body_runs = INT64_MAX;
  // For the tensors that exist at once, other than the weights in the file.
  int64_t bytes = INT64_MAX;
};

struct RunOptions {
  // 0 for all usable cores.
  int threads = 0;
  // Nodes that read only constants always use the baseline, as folding does.
  tuned::Isa isa = tuned::default_isa();
  // Compute and keep every float16, bfloat16 and float32 in float64.
  bool float64 = false;
  // The graph will run many times, so it pays to keep weights converted, packed and transformed. An observer
  // must not replace those. Some convolutions then round differently (kernels/tuned/products.h).
  bool repeated = false;
  uint64_t seed = 0;
  RunLimits limits;
};

// Sees each node of the model as it runs, in subgraphs too.
class Observer {
 public:
  virtual ~Observer() = default;
  // If not, the plan may take its shortcuts, and the observer sees only the nodes that then run.
  virtual bool watches_values() const { return true; }
  // Whether it also sees the nodes within local functions. Those live only as long as the interpreter.
  virtual bool enters_functions() const { return false; }
  // It may replace the inputs, for this node alone.
  virtual void before(const Node& /*node*/, std::span<Datum> /*inputs*/) {}
  // If it knows the results on the inputs as `before` left them, it may set them and return true. The node
  // then does not run.
  virtual bool recall(const Node& /*node*/, std::span<const Datum> /*inputs*/, std::span<Datum> /*results*/) {
    return false;
  }
  // It may replace the results.
  virtual void after(const Node& /*node*/, std::span<Datum> /*results*/) {}
};

struct Engine {
  Engine(const Model& source, const RunOptions& run_options)
      : model(source), options(run_options), team(options.threads), pool(options.limits.bytes) {}

  // Starts the limits anew.
  void begin_run(Observer* run_observer = nullptr) {
    multiply_adds = body_runs = 0;
    observer = run_observer;
    seed = options.seed;
    ++run_number;
  }

  bool watches_values() const { return observer != nullptr && observer->watches_values(); }

  // The type in which this run keeps a value that the model gives `type`.
  ElementType held_as(ElementType type) const {
    return options.float64 && is_ordinary_float(type) ? ElementType::float64 : type;
  }

  const Model& model;
  const RunOptions options;
  tuned::Team team;
  BufferPool pool;

  Observer* observer = nullptr;
  int64_t run_number = 0;
  int64_t multiply_adds = 0, body_runs = 0;
  int call_depth = 0;
  // That of the run, or of the call that it is in.
  uint64_t seed = 0;
};

}  // namespace onnxhone
