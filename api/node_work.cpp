#include "api/node_work.h"

#include <unordered_map>

#include "interpreter/costs.h"
#include "interpreter/semantics.h"
#include "kernels/registry.h"

namespace onnxhone::api {
namespace {

std::span<const std::byte> memory_of(const Datum& datum) {
  return datum.is_tensor() ? datum.tensor().bytes() : std::span<const std::byte>();
}

bool lies_within(std::span<const std::byte> part, std::span<const std::byte> whole) {
  const std::less_equal<> at_most;
  return at_most(whole.data(), part.data()) &&
         at_most(part.data() + part.size(), whole.data() + whole.size());
}

int64_t bytes_moved(const Operator& op, std::span<const Datum> inputs, std::span<const Datum> results) {
  int64_t written = 0;
  for (const Datum& result : results) {
    const auto holds_it = [&](const Datum& input) {
      return lies_within(memory_of(result), memory_of(input));
    };
    if (std::ranges::none_of(inputs, holds_it)) written += std::ssize(memory_of(result));
  }
  if (written == 0) return 0;
  int64_t read = 0;
  for (size_t i = op.has(Trait::ignores_elements) ? 1 : 0; i < inputs.size(); ++i) {
    const int64_t size = std::ssize(memory_of(inputs[i]));
    // A Gather reads only the rows that it gives.
    read += i == 0 && op.has(Trait::moves_first_input) ? std::min(size, written) : size;
  }
  return read + written;
}

Strings types_of(std::span<const Datum> data) {
  Strings types;
  for (const Datum& datum : data) {
    if (!datum.is_nothing()) types.push_back(to_text(datum));
  }
  return types;
}

class WorkCounter final : public Observer {
 public:
  WorkCounter(const Model& model, const Interpreter& interpreter)
      : model_(model), interpreter_(interpreter) {}

  bool watches_values() const override { return false; }
  bool enters_functions() const override { return true; }

  void before(const Node& node, std::span<Datum> inputs) override {
    if (positions_.emplace(&node, efforts_.size()).second) efforts_.emplace_back(&node, NodeEffort());
    calls_.push_back({{inputs.begin(), inputs.end()}, interpreter_.multiply_adds()});
  }

  void after(const Node& node, std::span<Datum> results) override {
    const Call call = std::move(calls_.back());
    calls_.pop_back();
    NodeEffort& effort = efforts_[positions_.at(&node)].second;
    if (effort.calls++ == 0) {
      effort.name = node.name;
      effort.op_type = operator_label(node);
      effort.output = node.has_output(0) ? node.output().name : "";
      effort.inputs = types_of(call.inputs);
      effort.outputs = types_of(results);
    }
    const Operator* op = model_.function_for(node) ? nullptr : find_operator(node.schema());
    if (!op || op->has(Trait::self_typed) || node.is(Op::Constant)) return;
    if (counts_multiply_adds(node)) effort.multiply_adds += interpreter_.multiply_adds() - call.multiply_adds;
    effort.bytes += bytes_moved(*op, call.inputs, results);
  }

  NodeEfforts take() { return std::move(efforts_); }

 private:
  struct Call {
    // While they are held here the kernel cannot overwrite them, so a result in their memory is a view.
    std::vector<Datum> inputs;
    // Of the run, as the call began.
    int64_t multiply_adds;
  };

  const Model& model_;
  const Interpreter& interpreter_;
  NodeEfforts efforts_;
  std::unordered_map<const Node*, size_t> positions_;
  std::vector<Call> calls_;
};

}  // namespace

Effort& Effort::operator+=(const Effort& other) {
  multiply_adds += other.multiply_adds;
  bytes += other.bytes;
  ms += other.ms;
  return *this;
}

NodeEfforts count_work(const Model& model, Interpreter& interpreter, std::span<const NamedDatum> inputs) {
  WorkCounter counter(model, interpreter);
  interpreter.run(inputs, &counter);
  return counter.take();
}

}  // namespace onnxhone::api
