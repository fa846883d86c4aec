#include "verify/memo.h"

#include <utility>

#include "ir/hash.h"
#include "kernels/registry.h"
#include "verify/nodes.h"

namespace onnxhone {
namespace {

// A node that reads fewer elements is as quick to run as to look up.
constexpr int64_t least_elements = 512;
// A byte that is kept costs fresh memory and a comparison, and the candidate may never ask for it.
constexpr int64_t least_multiply_adds_per_byte = 32;

// These are slow, and their operands and results are kept in any case, as decisions.
bool sorts(const Node& node) { return is_any(node, {Op::NonMaxSuppression, Op::TopK}); }

bool may_be_costly(const Node& node, std::span<const Datum> inputs) {
  int64_t elements = 0;
  for (const Datum& input : inputs) {
    if (!input.is_tensor() && !input.is_nothing()) return false;
    elements += input.is_tensor() ? input.tensor().size() : 0;
  }
  // An operator that ONNX does not define may be a function, with another body in each model.
  if (elements < least_elements || !node.schema().is_defined() || !node.bodies().empty()) return false;
  const Operator* op = find_operator(node.schema());
  return op && !op->is_random && op->multiply_adds;
}

size_t hash_of(const Node& node, std::span<const Datum> inputs) {
  size_t hash = static_cast<size_t>(node.op());
  for (const Datum& input : inputs) hash = mix_hash(hash, input.is_tensor() ? quick_hash(input.tensor()) : 0);
  return hash;
}

int64_t bytes_of(const Datum& datum) { return datum.is_tensor() ? std::ssize(datum.tensor().bytes()) : 0; }

bool is_same_operation(const Node& a, const Node& b) {
  const auto is_left_out = [](const Value* output) { return output->name.empty(); };
  return a.op_type() == b.op_type() && a.schema().domain == b.schema().domain && a.opset() == b.opset() &&
         same_attributes(a.attributes, b.attributes) &&
         std::ranges::equal(a.outputs(), b.outputs(), {}, is_left_out, is_left_out);
}

bool is_same_input(const Datum& a, const Datum& b) {
  return a.is_tensor() && b.is_tensor() ? identical(a.tensor(), b.tensor())
                                        : a.is_nothing() && b.is_nothing();
}

}  // namespace

void Memo::before(const Node& node, std::span<const Datum> inputs, int64_t multiply_adds) {
  if (max_bytes_ == 0 || !may_be_costly(node, inputs)) return;
  running_ = {&node, {inputs.begin(), inputs.end()}};
  earlier_multiply_adds_ = multiply_adds;
}

void Memo::after(const Node& node, std::span<const Datum> results, int64_t multiply_adds) {
  if (&node != running_.node) return;
  Entry entry = std::exchange(running_, {});
  int64_t bytes = 0;
  for (const Datum& result : results) bytes += bytes_of(result);
  for (int i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && !node.input(i).initializer()) bytes += bytes_of(entry.inputs[i]);
  }
  const bool pays =
      sorts(node) || (multiply_adds - earlier_multiply_adds_) / least_multiply_adds_per_byte > bytes;
  if (!pays || bytes > max_bytes_ - kept_bytes_) return;
  entry.bytes = bytes;
  entry.results.assign(results.begin(), results.end());
  const size_t hash = hash_of(node, entry.inputs);
  if (entries_.try_emplace(hash, std::move(entry)).second) kept_bytes_ += bytes;
}

bool Memo::recall(const Node& node, std::span<const Datum> inputs, std::span<Datum> results) {
  if (entries_.empty() || !may_be_costly(node, inputs)) return false;
  const auto found = entries_.find(hash_of(node, inputs));
  if (found == entries_.end()) return false;
  const Entry& entry = found->second;
  if (!is_same_operation(*entry.node, node) || !std::ranges::equal(entry.inputs, inputs, is_same_input))
    return false;
  std::ranges::copy(entry.results, results.begin());
  recalled_bytes_ += entry.bytes;
  return true;
}

}  // namespace onnxhone
