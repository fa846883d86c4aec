#include "kernels/tuned/team.h"

#include <algorithm>
#include <exception>

#include <omp.h>

namespace onnxhone::tuned {
namespace {

// About three microseconds of work: what it costs to hand a range to another thread and wait for it.
constexpr double cost_per_thread = 32768;

}  // namespace

Team::Team(int threads) : scratch_(threads > 0 ? threads : omp_get_max_threads()) {}

void Team::parallel_for(int64_t count, int64_t item_cost, FunctionRef<void(int64_t, int64_t)> body) const {
  if (count <= 0) return;
  const double worthwhile = static_cast<double>(count) * static_cast<double>(item_cost) / cost_per_thread;
  const int threads = static_cast<int>(std::min({worthwhile, static_cast<double>(count), 1.0 * size()}));
  if (threads <= 1 || omp_in_parallel()) return body(0, count);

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
