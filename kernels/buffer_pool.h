#pragma once

#include <cstdint>
#include <memory>

#include "ir/tensor.h"

namespace onnxhone {

// Memory for the tensors of a run. A buffer comes back when its last tensor goes, and is handed out again
// while it is still mapped and in the cache. Tensors may outlive the pool.
class BufferPool {
 public:
  // With more than `max_bytes` in use at once, `allocate` fails with TooCostly.
  explicit BufferPool(int64_t max_bytes = INT64_MAX);
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  // Not initialized.
  Tensor allocate(ElementType type, Shape shape);

 private:
  struct Store;

  std::shared_ptr<Store> store_;
};

}  // namespace onnxhone
