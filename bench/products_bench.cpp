// Products, convolutions and pools in the shapes of common models, on one thread and on two.
#include <algorithm>
#include <vector>

#include <benchmark/benchmark.h>

#include "ir/tensor.h"
#include "kernels/tuned/build.h"
#include "kernels/tuned/processor.h"

namespace onnxhone::tuned {
namespace {

using benchmark::Counter;

template <class T>
const ProductLoops<T>& loops() {
  return build_for(default_isa()).loops<T>().products;
}

// In a tensor's memory, whose alignment and size of pages matter.
template <class T>
class Buffer {
 public:
  explicit Buffer(int64_t size) : values_(element_type_of<T>(), {size}) { std::fill_n(data(), size, T{0.5}); }

  T* data() { return values_.writable<T>().data(); }

 private:
  Tensor values_;
};

// A model's weights do not stay in the cache from run to run, so each run takes the next of many copies.
template <class T>
class ColdWeights {
 public:
  explicit ColdWeights(int64_t size)
      : size_(size), copies_(std::max<int64_t>((96 << 20) / (size * sizeof(T)), 1)), all_(size * copies_) {}

  const T* next() { return all_.data() + turn_++ % copies_ * size_; }

 private:
  int64_t size_;
  int64_t copies_;
  int64_t turn_ = 0;
  Buffer<T> all_;
};

void report(benchmark::State& state, double multiply_adds, double bytes) {
  state.counters["GFLOP"] = Counter(2e-9 * multiply_adds, Counter::kIsIterationInvariantRate);
  state.counters["GB"] = Counter(1e-9 * bytes, Counter::kIsIterationInvariantRate);
}

void multiply_add_peak(benchmark::State& state) {
  constexpr int64_t count = int64_t{3} << 22;
  const auto peak = loops<float>().multiply_add_peak;
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(peak(count));
  report(state, count, 0);
}
BENCHMARK(multiply_add_peak)->UseRealTime()->Unit(benchmark::kMicrosecond);

enum class Layout { by_rows, by_columns, packed };

// The weights are float32 whatever T is, unless they are packed.
template <class T, Layout WeightLayout>
void matrix_product(benchmark::State& state) {
  Team team(state.range(0));
  const int64_t rows = state.range(1);
  const int64_t depth = state.range(2);
  const int64_t columns = state.range(3);
  Buffer<T> a(rows * depth);
  Buffer<T> c(rows * columns);
  using Stored = std::conditional_t<WeightLayout == Layout::packed, T, float>;
  ColdWeights<Stored> weights(loops<T>().packed_size(depth, columns));
  Product<T> product{rows, columns, depth, {a.data(), depth}, {{}, columns}, c.data(), columns};
  if (WeightLayout == Layout::by_columns) product.b = {{}, 1, depth};
  const auto multiply = loops<T>().multiply;
  for ([[maybe_unused]] auto iteration : state) {
    const Stored* const b = weights.next();
    product.b.elements = {reinterpret_cast<const std::byte*>(b), sizeof(Stored)};
    if constexpr (WeightLayout == Layout::packed) product.packed_b = b;
    multiply(product, team);
  }
  report(state, rows * depth * columns, depth * columns * sizeof(Stored));
}

void with_threads(benchmark::Benchmark* family, const std::vector<std::vector<int64_t>>& shapes) {
  for (const int64_t threads : {1, 2}) {
    for (std::vector<int64_t> arguments : shapes) {
      arguments.insert(arguments.begin(), threads);
      family->Args(arguments);
    }
  }
  family->UseRealTime()->Unit(benchmark::kMicrosecond);
}

void product_shapes(benchmark::Benchmark* family) {
  family->ArgNames({"threads", "m", "k", "n"});
  with_threads(family, {{1024, 1024, 1024},  // large
                        {384, 768, 3072},    // BERT, long and short
                        {37, 768, 768},
                        {37, 768, 3072},
                        {37, 3072, 768},
                        {9, 768, 3072},  // decoding
                        {4, 768, 3072},
                        {1, 768, 3072},
                        {1, 3072, 768}});
}
BENCHMARK(matrix_product<float, Layout::by_rows>)->Apply(product_shapes);
BENCHMARK(matrix_product<float, Layout::by_columns>)->Apply(product_shapes);
BENCHMARK(matrix_product<float, Layout::packed>)->Apply(product_shapes);
BENCHMARK(matrix_product<double, Layout::by_rows>)->Apply(product_shapes);

// Queries times transposed keys, for 12 heads of 64 features.
void attention_scores(benchmark::State& state) {
  constexpr int64_t heads = 12;
  constexpr int64_t features = 64;
  Team team(state.range(0));
  const int64_t length = state.range(1);
  Buffer<float> inputs(heads * length * features);
  Buffer<float> scores(heads * length * length);
  std::vector<BatchOffsets> batch;
  for (int64_t i = 0; i < heads; ++i)
    batch.push_back({i * length * features, i * length * features, i * length * length});
  const Matrix<float> queries{inputs.data(), features};
  const Product<float> product{length,        length, features, queries, queries.transposed(),
                               scores.data(), length, {},       batch};
  const auto multiply = loops<float>().multiply;
  for ([[maybe_unused]] auto iteration : state) multiply(product, team);
  report(state, heads * length * length * features, heads * length * length * sizeof(float));
}
BENCHMARK(attention_scores)->Apply([](benchmark::Benchmark* family) {
  with_threads(family->ArgNames({"threads", "length"}), {{37}, {197}});
});

std::vector<WindowAxis> square_window(int64_t size, int64_t kernel, int64_t stride) {
  const WindowAxis axis{size, (size - 1) / stride + 1, kernel, stride, 1, kernel / 2, kernel / 2};
  return {axis, axis};
}

// With `Repeated`, as in a model that runs many times.
template <bool Repeated>
void convolution(benchmark::State& state) {
  Team team(state.range(0));
  const int64_t groups = state.range(1);
  const int64_t channels = state.range(2);
  const int64_t filters = state.range(3);
  const std::vector<WindowAxis> window = square_window(state.range(4), state.range(5), state.range(6));
  const int64_t input_size = groups * channels * volume(window, &WindowAxis::input);
  const int64_t output_size = groups * filters * volume(window, &WindowAxis::output);
  const int64_t depth = channels * volume(window, &WindowAxis::kernel);
  Buffer<float> input(input_size);
  Buffer<float> output(output_size);
  Buffer<float> bias(groups * filters);
  Convolution<float> task{
      1, groups, channels, filters, window, input.data(), {}, output.data(), {.row_bias = bias.data()}};
  const ProductLoops<float>& products = loops<float>();
  const bool transformed = Repeated && products.winograd_tile(task) > 0;
  ColdWeights<float> weights(transformed ? products.transformed_size(task) : groups * filters * depth);
  for ([[maybe_unused]] auto iteration : state) {
    const float* const next = weights.next();
    task.weights = next;
    if (transformed) task.transformed_weights = next;
    products.convolve(task, team);
  }
  report(state, output_size * depth, (input_size + output_size + groups * filters * depth) * sizeof(float));
}
BENCHMARK(convolution<true>)->Apply([](benchmark::Benchmark* family) {
  family->ArgNames({"threads", "groups", "in", "out", "size", "kernel", "stride"});
  with_threads(
      family,
      {{1, 64, 64, 56, 3, 1}, {1, 128, 128, 28, 3, 1}, {1, 256, 256, 14, 3, 1}, {1, 512, 512, 7, 3, 1}});
});
BENCHMARK(convolution<false>)->Apply([](benchmark::Benchmark* family) {
  family->ArgNames({"threads", "groups", "in", "out", "size", "kernel", "stride"});
  with_threads(family, {{1, 3, 64, 224, 7, 2},  // ResNet-50
                        {1, 64, 64, 56, 3, 1},
                        {1, 64, 256, 56, 1, 1},
                        {1, 256, 64, 56, 1, 1},
                        {1, 256, 512, 56, 1, 2},
                        {1, 128, 128, 28, 3, 1},
                        {1, 256, 256, 14, 3, 1},
                        {1, 256, 1024, 14, 1, 1},
                        {1, 1024, 256, 14, 1, 1},
                        {1, 512, 512, 7, 3, 1},
                        {1, 512, 2048, 7, 1, 1},
                        {1, 3, 16, 224, 3, 2},  // MobileNet
                        {1, 16, 64, 112, 1, 1},
                        {1, 960, 240, 1, 1, 1},
                        {64, 1, 1, 112, 3, 2},
                        {72, 1, 1, 56, 3, 1},
                        {672, 1, 1, 14, 3, 1},
                        {960, 1, 1, 7, 5, 1},
                        {96, 1, 1, 56, 7, 1}});  // ConvNeXt
});

template <Pooling Kind>
void pool(benchmark::State& state) {
  Team team(state.range(0));
  const int64_t planes = state.range(1);
  const std::vector<WindowAxis> window = square_window(state.range(2), state.range(3), state.range(4));
  const int64_t input_size = planes * volume(window, &WindowAxis::input);
  const int64_t output_size = planes * volume(window, &WindowAxis::output);
  Buffer<float> input(input_size);
  Buffer<float> output(output_size);
  const auto run = loops<float>().pool;
  for ([[maybe_unused]] auto iteration : state) run(Kind, planes, window, input.data(), output.data(), team);
  state.SetBytesProcessed(state.iterations() * (input_size + output_size) * sizeof(float));
}

void pool_shapes(benchmark::Benchmark* family) {
  family->ArgNames({"threads", "planes", "size", "kernel", "stride"});
  with_threads(family, {{64, 112, 3, 2}, {256, 35, 3, 1}});
}
BENCHMARK(pool<Pooling::max>)->Apply(pool_shapes);
BENCHMARK(pool<Pooling::average>)->Apply(pool_shapes);

}  // namespace
}  // namespace onnxhone::tuned
