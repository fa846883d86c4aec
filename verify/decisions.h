// Discontinuous and random steps. One rounding error before an ArgMax or a QuantizeLinear may change all that
// follows, and a real fault may change nothing. So what flows into such a step is judged like an output, and
// every later run goes on from the original's values.
#pragma once

#include <array>
#include <map>
#include <random>

#include "interpreter/interpreter.h"
#include "verify/memo.h"

namespace onnxhone {

// The steps of the original's run, in order.
struct Decisions {
  struct Step {
    Op op;
    // Of its first output.
    std::string name;
    // For messages.
    std::string label;
    std::vector<Datum> results;
    // These are kept for random steps alone.
    bool is_random = false;
    Attributes attributes;
    std::vector<Datum> inputs;
  };
  // A float input that has a part in a decision.
  struct Operand {
    size_t step;
    int input;
    Tensor tensor;
  };

  std::vector<Step> steps;
  std::vector<Operand> operands;
};

// By label, what flowed into a probe each time that it ran. See stand_ins.h.
using Probes = std::map<std::string, std::vector<Datum>>;

// Calls `decide` before each step that makes a decision, and `decided` after it.
class DecisionObserver : public Observer {
 public:
  bool enters_functions() const final { return true; }
  void before(const Node& node, std::span<Datum> inputs) override;
  void after(const Node& node, std::span<Datum> results) override;

  const Probes& probes() const { return probes_; }

 protected:
  // `operands` are the positions of the float inputs that have a part in it.
  virtual void decide(const Node& node, std::span<Datum> inputs, std::span<const int> operands) = 0;
  virtual void decided(const Node& node, std::span<Datum> results) = 0;

  bool is_deciding() const { return deciding_ != nullptr; }

 private:
  const Node* deciding_ = nullptr;
  Probes probes_;
};

// For each If, as `to_text` names it, whether the else and the then branch have run.
using Branches = std::map<std::string, std::array<bool, 2>>;

// Watches the original.
class Recorder final : public DecisionObserver {
 public:
  // `runner` is the interpreter that it watches.
  Recorder(const Interpreter& runner, Decisions& decisions, Branches& branches, Memo& memo)
      : runner_(runner), decisions_(decisions), branches_(branches), memo_(memo) {}

  void before(const Node& node, std::span<Datum> inputs) override;
  void after(const Node& node, std::span<Datum> results) override;

 private:
  void decide(const Node& node, std::span<Datum> inputs, std::span<const int> operands) override;
  void decided(const Node& node, std::span<Datum> results) override;

  const Interpreter& runner_;
  Decisions& decisions_;
  Branches& branches_;
  Memo& memo_;
};

// Watches another run of the original, and makes it decide as the first did.
class Replayer final : public DecisionObserver {
 public:
  // With a seed, it moves the inputs of all arithmetic by up to an ulp, so that each run rounds another way.
  Replayer(const Decisions& decisions, std::optional<uint64_t> nudge_seed);

  void before(const Node& node, std::span<Datum> inputs) override;
  bool recall(const Node& node, std::span<const Datum> inputs, std::span<Datum> results) override;

  // What this run had in place of each of the recorded operands.
  std::vector<Tensor> take_operands() { return std::move(operands_); }

 private:
  void decide(const Node& node, std::span<Datum> inputs, std::span<const int> operands) override;
  void decided(const Node& node, std::span<Datum> results) override;

  const Decisions& decisions_;
  std::optional<std::mt19937_64> nudges_;
  size_t next_step_ = 0;
  std::vector<Tensor> operands_;
};

}  // namespace onnxhone
