#pragma once

#include <vector>

#include "interpreter/step.h"

namespace onnxhone {

// A graph made ready to run. Each value has a slot, which is emptied when its last reader runs, so that the
// reader may overwrite the memory or the pool may hand it out again.
class Plan {
 public:
  // Finds the values of enclosing graphs.
  using Scope = FunctionRef<const Datum&(const Value&)>;

  // `inputs` are those that each run supplies. The graph's other inputs must have initializers.
  Plan(Engine& engine, const Graph& graph, const Values& inputs);
  Plan(Engine& engine, const Graph& graph) : Plan(engine, graph, graph.required_inputs()) {}

  // The outputs are aligned and, in a float64 run, widened.
  std::vector<Datum> run(std::vector<Datum> inputs, Scope scope);

 private:
  static constexpr int no_slot = -1;

  struct Read {
    int slot;
    bool is_last = false;
  };
  struct Wiring {
    std::vector<Read> operands;
    // `no_slot` for a result that nothing reads.
    std::vector<int> results;
  };

  void mark_last_reads();

  Engine& engine_;
  // By slot. The inputs come first.
  Values values_;
  int input_count_;
  // The slots of initializers and of captured values.
  std::vector<int> preset_;
  std::vector<Step> steps_;
  std::vector<Wiring> wiring_;
  std::vector<int> outputs_;
  const Graph& graph_;
};

}  // namespace onnxhone
