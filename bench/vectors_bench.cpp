// The streaming loops on one thread, in float32, on shapes from real models. Rates count bytes read and
// written. ONNXHONE_ISA chooses the build.
#include <algorithm>
#include <cmath>
#include <memory>

#include <benchmark/benchmark.h>

#include "kernels/tuned/build.h"
#include "kernels/tuned/processor.h"
#include "kernels/tuned/team.h"

namespace onnxhone::tuned {
namespace {

using Sizes = std::vector<int64_t>;

const VectorLoops<float>& loops() { return build_for(default_isa()).float32.vectors; }

// Times run(input, output, team), which moves `arrays` arrays of `count` floats.
template <class Run>
void measure(benchmark::State& state, int64_t count, int arrays, Run run) {
  Team team(1);
  const std::span<float> input = team.scratch<float>(count);
  const std::span<float> output = team.shared_scratch<float>(count);
  for (int64_t i = 0; i < count; ++i) input[i] = 3 * std::sin(static_cast<float>(i)) + 0.1F;
  std::ranges::fill(output, 1);
  for ([[maybe_unused]] auto iteration : state) {
    run(input.data(), output.data(), team);
    benchmark::ClobberMemory();
  }
  const double gigabytes = 1e-9 * static_cast<double>(count * arrays * sizeof(float));
  state.counters["GB"] = {gigabytes, benchmark::Counter::kIsIterationInvariantRate};
}

void unary(benchmark::State& state, Unary kind) {
  constexpr int64_t count = 16384;
  measure(state, count, 2, [&, run = loops().unary](const float* input, float* output, const Team&) {
    run({kind, 1, 6}, input, output, count);
  });
}
BENCHMARK_CAPTURE(unary, relu, Unary::relu);
BENCHMARK_CAPTURE(unary, hard_swish, Unary::hard_swish);
BENCHMARK_CAPTURE(unary, exp, Unary::exp);
BENCHMARK_CAPTURE(unary, log, Unary::log);
BENCHMARK_CAPTURE(unary, sigmoid, Unary::sigmoid);
BENCHMARK_CAPTURE(unary, tanh, Unary::tanh);
BENCHMARK_CAPTURE(unary, erf, Unary::erf);
BENCHMARK_CAPTURE(unary, gelu, Unary::gelu);
BENCHMARK_CAPTURE(unary, gelu_tanh, Unary::gelu_tanh);

// The right operand has one number per column if `column_stride` is 1, and one per row if it is 0.
void add(benchmark::State& state, int64_t rows, int64_t columns, int64_t column_stride) {
  measure(state, rows * columns, 2,
          [&, run = loops().binary](const float* input, float* output, const Team&) {
            run(Binary::add,
                {rows, columns, {input, columns, 1}, {input, 1 - column_stride, column_stride}, output});
          });
}
BENCHMARK_CAPTURE(add, bias_of_768, 128, 768, 1);
BENCHMARK_CAPTURE(add, bias_of_64, 784, 64, 1);
BENCHMARK_CAPTURE(add, channels_of_49, 960, 49, 0);

void softmax(benchmark::State& state, AroundAxis shape) {
  measure(state, shape.outer * shape.size * shape.inner, 2,
          [&, run = loops().softmax](const float* input, float* output, const Team& team) {
            run(shape, input, output, team);
          });
}
BENCHMARK_CAPTURE(softmax, rows_of_128, {512, 128, 1});
BENCHMARK_CAPTURE(softmax, rows_of_49, {1176, 49, 1});
BENCHMARK_CAPTURE(softmax, channels, {1, 21, 4096});

void layer_normalization(benchmark::State& state, int64_t rows, int64_t size) {
  measure(state, rows * size, 2,
          [&, run = loops().normalize](const float* input, float* output, const Team& team) {
            run({rows, size, input, output, 1e-5F, true, input, input}, team);
          });
}
BENCHMARK_CAPTURE(layer_normalization, rows_of_768, 128, 768);
BENCHMARK_CAPTURE(layer_normalization, rows_of_96, 784, 96);

void sum(benchmark::State& state, AroundAxis shape) {
  measure(state, shape.outer * shape.size * shape.inner, 1,
          [&, run = loops().reduce](const float* input, float* output, const Team& team) {
            run(Reduction::sum, shape, input, output, team);
          });
}
BENCHMARK_CAPTURE(sum, rows_of_768, {128, 768, 1});
BENCHMARK_CAPTURE(sum, rows_of_49, {2048, 49, 1});
BENCHMARK_CAPTURE(sum, columns, {1, 1024, 1024});

// Swaps the first two axes of [rows, columns, run].
void transpose(benchmark::State& state, int64_t rows, int64_t columns, int64_t run) {
  const Sizes sizes{rows, columns, run};
  const Sizes from{columns * run, run, 1};
  const Sizes to{run, rows * run, 1};
  const MoveLoops moves = build_for(default_isa()).moves;
  measure(state, rows * columns * run, 2, [&](const float* input, float* output, const Team& team) {
    moves.copy(
        {sizes, reinterpret_cast<const std::byte*>(input), from, reinterpret_cast<std::byte*>(output), to, 4},
        team);
  });
}
BENCHMARK_CAPTURE(transpose, heads, 128, 12, 64);
BENCHMARK_CAPTURE(transpose, to_channels_last, 96, 3136, 1);
BENCHMARK_CAPTURE(transpose, to_channels_first, 3136, 96, 1);
BENCHMARK_CAPTURE(transpose, image, 50176, 3, 1);
BENCHMARK_CAPTURE(transpose, weight, 2048, 2048, 1);

}  // namespace
}  // namespace onnxhone::tuned
