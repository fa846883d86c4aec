// The program's operator new. A graph is millions of small objects, and with malloc most of the time goes to
// its bookkeeping and to cache misses. Here objects of one size lie side by side, in huge pages.
//
// Memory for small objects is used again but never given back, which suits a process that does one job. So
// this is part of the program, and the libraries leave the choice to theirs.
#ifndef __SANITIZE_ADDRESS__

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include <sys/mman.h>

namespace {

constexpr size_t grain = alignof(std::max_align_t), largest_small = 1024;
// A slab holds objects of one size, and a thread takes a stretch of slabs at a time.
constexpr size_t slab_size = 16 << 10, stretch_size = 2 << 20, arena_size = size_t{4} << 30;

// Address space for all small objects, so that the address tells whether an object is one, and its size.
class Arena {
 public:
  // Null once it is used up.
  std::byte* take_stretch() {
    static std::byte* const start = reserve();
    const size_t offset = taken_.fetch_add(stretch_size);
    if (!start || offset >= arena_size || mprotect(start + offset, stretch_size, PROT_READ | PROT_WRITE) != 0)
      return nullptr;
    // A small model would not fill its first huge page.
    if (offset > 0) madvise(start + offset, stretch_size, MADV_HUGEPAGE);
    return start + offset;
  }

  bool holds(const void* object) const { return offset_of(object) < size_.load(std::memory_order_relaxed); }
  // Of the objects in the slab that holds this one.
  uint8_t& grains_at(const void* object) { return grains_[offset_of(object) / slab_size]; }

 private:
  std::byte* reserve() {
    void* start = mmap(nullptr, arena_size + stretch_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    const size_t to_boundary = -reinterpret_cast<uintptr_t>(start) % stretch_size;
    start_ = reinterpret_cast<uintptr_t>(start) + to_boundary;
    size_ = arena_size;
    return static_cast<std::byte*>(start) + to_boundary;
  }

  size_t offset_of(const void* object) const {
    return reinterpret_cast<uintptr_t>(object) - start_.load(std::memory_order_relaxed);
  }

  std::atomic<uintptr_t> start_ = 0, size_ = 0, taken_ = 0;
  std::array<uint8_t, arena_size / slab_size> grains_{};
};

constinit Arena arena;

// One thread's share. An object joins the heap of the thread that deletes it.
class Heap {
 public:
  // Null if the arena is used up.
  void* allocate(size_t grains) {
    if (!free_[grains]) add_slab(grains);
    return free_[grains] ? std::exchange(free_[grains], free_[grains]->next) : nullptr;
  }

  void release(void* object, size_t grains) { free_[grains] = new (object) Link{free_[grains]}; }

 private:
  struct Link {
    Link* next;
  };

  [[gnu::noinline]] void add_slab(size_t grains) {
    if (reinterpret_cast<uintptr_t>(next_slab_) % stretch_size == 0) next_slab_ = arena.take_stretch();
    if (!next_slab_) return;
    arena.grains_at(next_slab_) = static_cast<uint8_t>(grains);
    for (size_t i = slab_size / (grains * grain); i-- > 0;) release(next_slab_ + i * grains * grain, grains);
    next_slab_ += slab_size;
  }

  std::array<Link*, largest_small / grain + 1> free_{};
  std::byte* next_slab_ = nullptr;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Heap heap;

}  // namespace

void* operator new(size_t size) {
  void* object = size <= largest_small ? heap.allocate(size == 0 ? 1 : (size + grain - 1) / grain) : nullptr;
  if (!object) object = std::malloc(size);
  if (!object) throw std::bad_alloc();
  return object;
}

void operator delete(void* object) noexcept {
  arena.holds(object) ? heap.release(object, arena.grains_at(object)) : std::free(object);
}

void operator delete(void* object, size_t /*size*/) noexcept { operator delete(object); }

#endif
