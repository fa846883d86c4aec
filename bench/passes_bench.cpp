// The time of inference and of each family of rules, on graphs of 10,000 and 100,000 nodes. `growth` is the
// ratio of the two, which is 10 for a pass in linear time.
#include <ctime>

#include <benchmark/benchmark.h>

#include "interpreter/inference.h"
#include "ir/clone.h"
#include "ir/load.h"
#include "optimizer/optimize.h"
#include "optimizer/selection.h"

namespace onnxhone {
namespace {

// Nodes that lead from x to y, which both have this shape.
struct Block {
  std::string_view family, nodes, shape = "N,2,4";
};

constexpr Block blocks[] = {
    {"algebra", "a = Neg(x) b = Neg(a) c = Mul(b, one) d = Relu(c) e = Relu(d) y = Tanh(e)"},
    {"attention",
     "t = Transpose<perm = [0, 1, 3, 2]>(x) p = MatMul(x, t) s = Div(p, two) a = Softmax(s) y = MatMul(a, x)",
     "2,2,8,4"},
    {"cleanup", "a = Identity(x) b = Tanh(a) c = Tanh(a) d = Sqrt(two) e = Add(b, c) y = Pow(d, e)"},
    {"control", R"(y = If(yes) <then_branch = t () => (float[N,2,4] a) { a = Tanh(x) },
                                else_branch = e () => (float[N,2,4] b) { b = Relu(x) }>)"},
    {"fusions", R"(m = ReduceMean(x, last) d = Sub(x, m) q = Pow(d, two) v = ReduceMean(q, last)
                   a = Add(v, one) s = Sqrt(a) y = Div(d, s))"},
    {"layout", "a = Flatten(x) b = Unsqueeze(a, last) c = Reshape(b, shape) y = Tanh(c)"},
    {"npu", "a = Sub(x, one) b = Tanh(a) c = Div(b, two) y = Relu(c)"},
    {"sizes", R"(s = Shape<end = 1>(x) t = Concat<axis = 0>(s, rest) a = Flatten(x) b = Tanh(a)
                 y = Reshape(b, t))"},
    {"transposes", R"(a = Transpose<perm = [0, 2, 1]>(x) b = Tanh(a) c = Add(a, b)
                      d = Transpose<perm = [0, 2, 1]>(c) y = Conv(d, w))"},
    {"weights", "a = Conv(x, w) b = BatchNormalization(a, k, k, k, k) y = Relu(b)"},
};

// The block, repeated until the graph has `size` nodes.
Model chain_of(const Block& block, int64_t size) {
  Model model = parse_model(text_of(
      R"(<ir_version: 11, opset_import: ["" : 23]> g (float[)", block.shape, "] x) => (float[", block.shape,
      R"(] y) <int64[3] shape = {0, 2, 4}, int64[2] rest = {2, 4}, int64[1] last = {-1}, bool yes = {1},
      float one = {1}, float two = {2}, float[2,2,1] w = {1, 2, 3, 4}, float[2] k = {0.5, 2}> {)",
      block.nodes, "}"));
  Graph& graph = *model.graph;
  std::vector<const Node*> originals;
  for (const Node& node : graph.nodes()) originals.push_back(&node);
  while (std::ssize(graph.nodes()) < size) {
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

// In processor time, which other programs disturb less.
double seconds_of(FunctionRef<void(Model&)> pass, const Model& original) {
  Model model = clone(original);
  const std::clock_t start = std::clock();
  pass(model);
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// The benchmark's own time is that of the larger graph.
void time_pass(benchmark::State& state, const Block& block, FunctionRef<void(Model&)> pass) {
  const Model small = chain_of(block, 10'000), large = chain_of(block, 100'000);
  double small_seconds = 0, large_seconds = 0;
  for ([[maybe_unused]] auto iteration : state) {
    small_seconds += seconds_of(pass, small);
    const double seconds = seconds_of(pass, large);
    state.SetIterationTime(seconds);
    large_seconds += seconds;
  }
  state.counters["ms_10k"] = {small_seconds * 1000, benchmark::Counter::kAvgIterations};
  state.counters["growth"] = large_seconds / small_seconds;
}

void inference(benchmark::State& state) {
  time_pass(state, *std::ranges::find(blocks, "sizes", &Block::family),
            [](Model& model) { Inference(model).infer_model(); });
}

// The family runs alone, so the time is that of its rules, of inference and of the rewriter.
void rewriting(benchmark::State& state, std::string_view family) {
  const Block* block = std::ranges::find(blocks, family, &Block::family);
  if (block == std::end(blocks)) return state.SkipWithError("the family has no block");
  Rules rules = all_rules();
  std::erase_if(rules, [&](const Rule& rule) { return rule.family != family; });
  size_t rewrites = 0;
  time_pass(state, *block, [&](Model& model) { rewrites = optimize(model, {.rules = &rules}).log.size(); });
  state.counters["rewrites"] = static_cast<double>(rewrites);
  if (rewrites == 0) state.SkipWithError("no rule of the family fires");
}

void settings(benchmark::Benchmark* benchmark) { benchmark->UseManualTime()->Unit(benchmark::kMillisecond); }

bool register_families() {
  std::string_view last;
  for (const Rule& rule : all_rules()) {
    if (rule.family == last) continue;
    last = rule.family;
    benchmark::RegisterBenchmark(text_of("passes/", last), rewriting, last)->Apply(settings);
  }
  return true;
}

BENCHMARK(inference)->Name("passes/inference")->Apply(settings);
[[maybe_unused]] const bool families_are_registered = register_families();

}  // namespace
}  // namespace onnxhone
