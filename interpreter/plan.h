#pragma once

#include <unordered_map>
#include <vector>

#include "interpreter/step.h"
#include "kernels/linear/tail.h"

namespace onnxhone {

// A graph made ready to run. Each value has a slot, which is emptied when its last reader runs, so that the
// reader may overwrite the memory or the pool may hand it out again.
//
// Unless an observer looks at the values, it takes two shortcuts, neither of which changes a bit: a kernel
// may do the work of the nodes that follow it, and a graph that runs many times computes its fixed values
// once.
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
  // A step whose work an earlier one may do. It then only passes on one of its operands.
  struct Dependent {
    int step, operand;
    int addend_slot;
  };
  struct Wiring {
    std::vector<Read> operands;
    // `no_slot` for a result that nothing reads.
    std::vector<int> results;
    Tail tail;
    // One for each of the tail's operations.
    std::vector<Dependent> dependents;
    // In this run, the operand that is already the result.
    std::optional<int> finished_operand;
  };
  // The memory of one run.
  struct Frame {
    std::vector<Datum> slots, operands, results;
    bool takes_shortcuts;
  };

  void mark_last_reads();
  void find_lasting_values();
  void find_tails();
  void run_step(size_t index, Frame& frame);
  void run_with_tail(size_t index, Frame& frame);

  Engine& engine_;
  const Graph& graph_;
  // By slot. The inputs come first.
  Values values_;
  int input_count_;
  // The slots of initializers and of captured values.
  std::vector<int> preset_;
  std::vector<Step> steps_;
  std::vector<Wiring> wiring_;
  std::vector<int> outputs_;
  // By slot, the results of fixed steps that are outputs or that other steps read, once a run has ended.
  std::unordered_map<int, Datum> lasting_;
  bool has_lasting_ = false;
};

}  // namespace onnxhone
