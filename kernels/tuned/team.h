#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ir/function_ref.h"

namespace onnxhone::tuned {

// The threads that one run may use, each with working memory that lasts from loop to loop.
class Team {
 public:
  // 0 threads means all the cores that the process may use.
  explicit Team(int threads = 0);

  int size() const { return static_cast<int>(scratch_.size()); }

  // How many threads parallel_for would use for work of this total cost.
  int threads_for(double cost) const;

  // Splits [0, count) into one range per thread, unless the work is too small to pay for waking them.
  // `item_cost` is about the number of bytes that an item moves, or of vector instructions that it runs.
  // Results must not depend on where the ranges split. An exception in `body` reaches the caller.
  // Inside another parallel_for, the whole range runs on the calling thread.
  void parallel_for(int64_t count, int64_t item_cost,
                    FunctionRef<void(int64_t begin, int64_t end)> body) const;

  // Uninitialized memory of the calling thread, aligned to a cache line, until its next call here.
  template <class T>
  std::span<T> scratch(int64_t count) {
    return {static_cast<T*>(reserve(scratch_[thread()], count * sizeof(T))), static_cast<size_t>(count)};
  }

  // The same for memory that all threads share. Call it outside parallel_for.
  template <class T>
  std::span<T> shared_scratch(int64_t count) {
    return {static_cast<T*>(reserve(shared_, count * sizeof(T))), static_cast<size_t>(count)};
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  struct Scratch {
    std::unique_ptr<Line[]> lines;
    size_t bytes = 0;
  };

  static int thread();
  static void* reserve(Scratch& scratch, size_t bytes);

  std::vector<Scratch> scratch_;
  Scratch shared_;
};

}  // namespace onnxhone::tuned
