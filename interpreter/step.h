#pragma once

#include <memory>
#include <span>
#include <vector>

#include "interpreter/engine.h"
#include "interpreter/semantics.h"
#include "kernels/operator.h"

namespace onnxhone {

class Plan;

// A node made ready to run. It keeps what it can from one run to the next.
class Step final : private KernelCall::Host {
 public:
  // The node's inputs, null where left out, followed by the values that its bodies capture.
  static Values operands_of(const Node& node);

  // `fixed` tells for each operand whether it is the same in every run.
  Step(Engine& engine, const Node& node, std::vector<bool> fixed);
  Step(Step&&) noexcept;
  ~Step();

  const Node& node() const { return node_; }
  // Whether the results are the same in every run.
  bool is_fixed() const { return is_fixed_; }
  bool takes_tail() const { return operator_ != nullptr && operator_->has(Trait::takes_tail) && !is_fixed_; }

  // The kernel may overwrite an operand that nothing else shares. An Error names the node.
  void run(std::span<Datum> operands, std::span<Datum> results, Tail* tail = nullptr);

 private:
  // The shape rule's answer, and the inputs that it holds for.
  struct Signature {
    std::vector<std::pair<ElementType, Shape>> inputs;
    bool reusable = false;
    // Those of fixed inputs, which an observer may replace all the same.
    bool reads_elements = false;
    // As the graph sees them, and as the kernel makes them.
    std::vector<ElementType> results;
    std::vector<Type> kernel_results;
    bool all_empty = false;
    int64_t multiply_adds = 0;
  };

  void run_kernel(std::span<Datum> results);
  void prepare_expansion();
  void run_expansion(std::span<Datum> results);
  std::vector<Datum> run_plan(Plan& plan, std::vector<Datum> inputs);
  bool signature_holds() const;
  Signature find_signature() const;
  ElementType kernel_type(ElementType type) const;
  bool arrives_as_stored(int input) const;
  void prepare_input(int index);
  Tensor converted_copy(const Tensor& tensor, ElementType type);

  BufferPool& pool() override { return engine_.pool; }
  tuned::Team& team() override { return engine_.team; }
  const tuned::Build& build() const override { return *build_; }
  std::vector<Datum> run_body(const Graph& body, std::vector<Datum> inputs) override;
  std::vector<Type> infer_body(const Graph& body, std::span<const Type> inputs) override;
  uint64_t next_seed() override;
  std::shared_ptr<const void>* cache_for(int input) override;
  Tail* tail() override;

  Engine& engine_;
  const Node& node_;
  // Null for a call of a local function, and for an operator that we cannot run.
  const Operator* operator_;
  const tuned::Build* build_;
  std::vector<bool> fixed_;
  bool is_fixed_;
  Values captures_;

  std::span<Datum> operands_;
  Tail* tail_ = nullptr;
  Signature signature_;
  std::vector<Tensor> prepared_;
  std::vector<std::shared_ptr<const void>> caches_;
  std::vector<std::unique_ptr<Plan>> body_plans_;
  Expansion expansion_;
  std::unique_ptr<Plan> expansion_plan_;
  int64_t seeded_run_ = 0, seeds_drawn_ = 0;
};

}  // namespace onnxhone
