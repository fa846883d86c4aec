#include <benchmark/benchmark.h>

#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

// The price of one parallel loop, which sets the least work that is worth splitting.
void fork_and_join(benchmark::State& state) {
  const tuned::Team team;
  for ([[maybe_unused]] auto iteration : state) {
    team.parallel_for(team.size(), 1'000'000,
                      [](int64_t begin, int64_t) { benchmark::DoNotOptimize(begin); });
  }
}
BENCHMARK(fork_and_join)->UseRealTime();

}  // namespace
}  // namespace onnxhone
