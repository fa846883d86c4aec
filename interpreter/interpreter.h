#pragma once

#include <memory>
#include <span>
#include <vector>

#include "interpreter/engine.h"

namespace onnxhone {

class Plan;

// Runs a model, which must not change while the interpreter lives.
class Interpreter {
 public:
  explicit Interpreter(const Model& model, const RunOptions& options = {});
  ~Interpreter();

  // Returns the graph's outputs, in order. `feeds` must hold each input that has no initializer, with a type
  // and shape that fit its declaration.
  std::vector<Datum> run(std::span<const NamedDatum> feeds, Observer* observer = nullptr);

  // Of the last run.
  int64_t multiply_adds() const { return engine_.multiply_adds; }

 private:
  Engine engine_;
  Values fed_;
  std::unique_ptr<Plan> plan_;
};

// Runs single nodes for folding: with the baseline loops, so that every machine gets the same bits.
class Evaluator {
 public:
  Evaluator(const Model& model, const RunLimits& limits, int threads = 0);

  // The node's inputs, and the values that its bodies capture, must be constant.
  std::vector<Datum> evaluate(const Node& node);
  // With these in place of the node's inputs.
  std::vector<Datum> evaluate(const Node& node, std::vector<Datum> operands);

 private:
  Engine engine_;
};

}  // namespace onnxhone
