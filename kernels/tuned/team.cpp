#include "kernels/tuned/team.h"

#include <algorithm>
#include <exception>

#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>

namespace onnxhone::tuned {
namespace {

// About three microseconds of work: what it costs to hand a range to another thread and wait for it.
constexpr double cost_per_thread = 32768;

// Stacks count against a cap on memory, and OpenMP ends the process if it cannot have one. So they get a
// quarter of the cap at most.
int affordable(int threads) {
  rlimit cap{};
  if (threads == 1 || getrlimit(RLIMIT_DATA, &cap) != 0 || cap.rlim_cur == RLIM_INFINITY) return threads;
  pthread_attr_t defaults;
  size_t stack_bytes = 1;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  return static_cast<int>(std::min<rlim_t>(threads, 1 + cap.rlim_cur / 4 / stack_bytes));
}

}  // namespace

Team::Team(int threads) : scratch_(affordable(threads > 0 ? threads : omp_get_max_threads())) {}

int Team::threads_for(double cost) const {
  return omp_in_parallel() ? 1 : static_cast<int>(std::clamp(cost / cost_per_thread, 1.0, 1.0 * size()));
}

void Team::parallel_for(int64_t count, int64_t item_cost, FunctionRef<void(int64_t, int64_t)> body) const {
  if (count <= 0) return;
  const double cost = static_cast<double>(count) * static_cast<double>(item_cost);
  const int threads = static_cast<int>(std::min<int64_t>(threads_for(cost), count));
  if (threads == 1) return body(0, count);

  // The child of a fork would wait forever for OpenMP's threads, which it does not have.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

  std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
  try {
    const int64_t part = omp_get_thread_num();
    const int64_t parts = omp_get_num_threads();
    body(count * part / parts, count * (part + 1) / parts);
  } catch (...) {
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

int Team::thread() { return omp_get_thread_num(); }

void* Team::reserve(Scratch& scratch, size_t bytes) {
  if (bytes > scratch.bytes) {
    scratch = {};
    scratch = {std::make_unique_for_overwrite<Line[]>(bytes / sizeof(Line) + 1), bytes};
  }
  return scratch.lines.get();
}

}  // namespace onnxhone::tuned
