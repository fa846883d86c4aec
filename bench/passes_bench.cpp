// The speed of inference and of the rewriter, in nodes of the original graph a second.
#include <benchmark/benchmark.h>

#include "interpreter/inference.h"
#include "ir/clone.h"
#include "ir/load.h"
#include "optimizer/optimize.h"

namespace onnxhone {
namespace {

// Each block leads from x to y, which have the same shape.
constexpr std::string_view nothing_to_do = "a = Tanh(x) y = Exp(a)";
constexpr std::string_view no_ops = "a = Identity(x) b = Dropout(a) c = Cast<to = 1>(b) y = Tanh(c)";
constexpr std::string_view constants = "a = Constant<value = float {2}>() b = Sqrt(a) y = Pow(b, x)";
constexpr std::string_view duplicates = "a = Tanh(x) b = Tanh(x) y = Pow(a, b)";
constexpr std::string_view layout =
    "a = Transpose(x) b = Transpose(a) c = Flatten(b) d = Reshape(c, shape) y = Tanh(d)";
constexpr std::string_view weights = "a = Conv(x, w) b = BatchNormalization(a, k, k, k, k) y = Relu(b)";

// The block, repeated until the graph has as many nodes as the benchmark's argument.
Model chain_of(std::string_view block, const benchmark::State& state) {
  Model model = parse_model(text_of(R"(<ir_version: 8, opset_import: ["" : 13]>
    g (float[N,2,4] x) => (float[N,2,4] y)
    <int64[3] shape = {0, 2, 4}, float[2,2,1] w = {1, 2, 3, 4}, float[2] k = {0.5, 2}> {)",
                                    block, "}"));
  Graph& graph = *model.graph;
  std::vector<const Node*> originals;
  for (const Node& node : graph.nodes()) originals.push_back(&node);
  while (std::ssize(graph.nodes()) < state.range()) {
    Cloner cloner;
    cloner.bind(*graph.inputs()[0], graph.outputs()[0]);
    for (const Node* original : originals) {
      Node& copy = cloner.clone(*original, graph);
      graph.edit(copy.output()).name += to_text(graph.nodes().size());
      graph.insert(copy, graph.sink());
    }
    graph.set_outputs({&graph.nodes().back().output()});
  }
  return model;
}

void time_pass(benchmark::State& state, std::string_view block, void (*pass)(Model&)) {
  const Model original = chain_of(block, state);
  Model model;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    model = clone(original);
    state.ResumeTiming();
    pass(model);
  }
  state.counters["nodes"] = {static_cast<double>(original.graph->nodes().size()),
                             benchmark::Counter::kIsIterationInvariantRate};
}

void inference(benchmark::State& state, std::string_view block) {
  time_pass(state, block, [](Model& model) { Inference(model).infer_model(); });
}

void rewriting(benchmark::State& state, std::string_view block) {
  time_pass(state, block, [](Model& model) { optimize(model); });
}

// A pass in linear time has the same rate at both sizes.
void sizes(benchmark::Benchmark* benchmark) {
  benchmark->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(inference, layout, layout)->Apply(sizes);
BENCHMARK_CAPTURE(rewriting, nothing_to_do, nothing_to_do)->Apply(sizes);
BENCHMARK_CAPTURE(rewriting, no_ops, no_ops)->Apply(sizes);
BENCHMARK_CAPTURE(rewriting, constants, constants)->Apply(sizes);
BENCHMARK_CAPTURE(rewriting, duplicates, duplicates)->Apply(sizes);
BENCHMARK_CAPTURE(rewriting, layout, layout)->Apply(sizes);
BENCHMARK_CAPTURE(rewriting, weights, weights)->Apply(sizes);

}  // namespace
}  // namespace onnxhone
