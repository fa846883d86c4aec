// The results of the original's costly nodes. Where the candidate has the same node, and its inputs have the
// same bits, it would only compute them again.
#pragma once

#include <span>
#include <unordered_map>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxhone {

class Memo {
 public:
  Memo() = default;
  // `max_bytes` bounds the tensors that it keeps alive.
  explicit Memo(int64_t max_bytes) : max_bytes_(max_bytes) {}

  // Called around each node of the original, with the multiply-adds of the run so far. The nodes must outlive
  // the memo.
  void before(const Node& node, std::span<const Datum> inputs, int64_t multiply_adds);
  void after(const Node& node, std::span<const Datum> results, int64_t multiply_adds);

  // Sets the results of the candidate's node, if it has them.
  bool recall(const Node& node, std::span<const Datum> inputs, std::span<Datum> results);
  // Whether much of what it keeps has been recalled. Little is, once the two models have rounded differently.
  bool has_paid() const { return 4 * recalled_bytes_ >= kept_bytes_; }

 private:
  struct Entry {
    const Node* node = nullptr;
    std::vector<Datum> inputs, results;
    int64_t bytes = 0;
  };

  int64_t max_bytes_ = 0, kept_bytes_ = 0, recalled_bytes_ = 0;
  // The node that is running, if it may be worth keeping, and the multiply-adds before it.
  Entry running_;
  int64_t earlier_multiply_adds_ = 0;
  // By a hash of the operator and the inputs. One for each hash, so that a look-up takes constant time.
  std::unordered_map<size_t, Entry> entries_;
};

}  // namespace onnxhone
