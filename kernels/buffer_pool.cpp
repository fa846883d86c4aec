#include "kernels/buffer_pool.h"

#include <map>
#include <mutex>

namespace onnxhone {
namespace {

// Below this, malloc is as good as a pool.
constexpr int64_t least_pooled_bytes = 4096;

}  // namespace

struct BufferPool::Store {
  explicit Store(int64_t limit) : max_bytes(limit) {}

  // The newest idle buffer among the smallest that fit without much waste, else a new one.
  Tensor take(int64_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto fit = idle.lower_bound(bytes);
    if (fit != idle.end() && fit->first / 2 <= bytes) {
      Tensor buffer = std::move(idle.extract(fit).mapped());
      idle_bytes -= buffer.size();
      used_bytes += buffer.size();
      return buffer;
    }
    // Idle buffers that fit nothing would pile up as the sizes in a graph change.
    while (!idle.empty() && idle_bytes > std::max(peak_bytes, bytes)) {
      idle_bytes -= idle.begin()->first;
      idle.erase(idle.begin());
    }
    Tensor buffer(ElementType::uint8, {bytes});
    used_bytes += bytes;
    peak_bytes = std::max(peak_bytes, used_bytes);
    return buffer;
  }

  void give_back(Tensor buffer) {
    const std::scoped_lock lock(mutex);
    const int64_t bytes = buffer.size();
    used_bytes -= bytes;
    if (!open) return;
    idle_bytes += bytes;
    idle.emplace_hint(idle.lower_bound(bytes), bytes, std::move(buffer));
  }

  void check_room(ElementType type, const Shape& shape, int64_t bytes) {
    const std::scoped_lock lock(mutex);
    if (bytes <= max_bytes - used_bytes) return;
    throw TooCostly(
        text_of("a tensor of ", type, shape, " would pass the limit of ", max_bytes >> 20, " MiB of memory"));
  }

  std::mutex mutex;
  const int64_t max_bytes;
  int64_t used_bytes = 0, peak_bytes = 0, idle_bytes = 0;
  std::multimap<int64_t, Tensor> idle;
  bool open = true;
};

BufferPool::BufferPool(int64_t max_bytes) : store_(std::make_shared<Store>(max_bytes)) {}

BufferPool::~BufferPool() {
  const std::scoped_lock lock(store_->mutex);
  store_->open = false;
  store_->idle.clear();
}

Tensor BufferPool::allocate(ElementType type, Shape shape) {
  const int64_t bytes = memory_size(type, shape);
  if (bytes < least_pooled_bytes) return {type, std::move(shape)};
  store_->check_room(type, shape, bytes);
  if (type == ElementType::string) return {type, std::move(shape)};

  Tensor buffer = store_->take(bytes);
  const void* data = buffer.bytes().data();
  auto give_back = [store = store_, buffer = std::move(buffer)](const void*) mutable {
    store->give_back(std::move(buffer));
  };
  return {type, std::move(shape), data, Tensor::Owner(data, std::move(give_back))};
}

}  // namespace onnxhone
