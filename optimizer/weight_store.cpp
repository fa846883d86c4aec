#include "optimizer/weight_store.h"

#include "ir/mapped_file.h"

namespace onnxhone {
namespace {

// Each file takes a mapping, of which a process has some 65,000.
constexpr int64_t least_bytes_in_a_file = 1 << 20;

}  // namespace

Tensor WeightStore::keep(Tensor weight) {
  const int64_t bytes = std::ssize(weight.bytes());
  if (bytes < least_bytes_in_a_file || weight.type() == ElementType::string || is_mapped(weight))
    return weight;
  std::erase_if(in_memory_, [](const InMemory& held) { return held.owner.expired(); });
  int64_t total = bytes;
  for (const InMemory& held : in_memory_) {
    if (held.owner.lock() == weight.owner()) return weight;
    total += held.bytes;
  }
  if (total > budget_bytes_) return copy_in_temporary_file(weight).value_or(weight);
  in_memory_.push_back({weight.owner(), bytes});
  return weight;
}

}  // namespace onnxhone
