#include "verify/layers/sketch.h"

#include <cmath>

#include "interpreter/feeds.h"
#include "interpreter/interpreter.h"
#include "interpreter/semantics.h"
#include "ir/hash.h"
#include "ir/traversal.h"
#include "kernels/registry.h"
#include "verify/chunks.h"
#include "verify/comparison.h"
#include "verify/nodes.h"

namespace onnxhone {
namespace {

using SketchMap = std::unordered_map<const Value*, Sketch>;

// Larger numbers mask others out, and would be all that the statistics show.
constexpr double masking_magnitude = 1e30;

void summarize(const Tensor& tensor, Sketch& sketch) {
  double sum = 0, magnitudes = 0, squares = 0, lowest = INFINITY, highest = -INFINITY;
  int64_t count = 0;
  for_each_element<1>({&tensor}, [&](int64_t, const std::array<double, 1>& elements) {
    const double x = elements[0];
    if (!(std::abs(x) < masking_magnitude)) return;
    sum += x;
    magnitudes += std::abs(x);
    squares += x * x;
    lowest = std::min(lowest, x);
    highest = std::max(highest, x);
    ++count;
  });
  if (count == 0) return;
  sketch.mean = sum / count;
  sketch.mean_magnitude = magnitudes / count;
  sketch.rms = std::sqrt(squares / count);
  sketch.lowest = lowest;
  sketch.highest = highest;
  sketch.finite_share = static_cast<double>(count) / tensor.size();
  for (size_t i = 0; i < sketch.samples.size(); ++i)
    sketch.samples[i] = to_double(tensor.part(mix_hash(i, 1) % tensor.size(), {}));
}

class Sketcher final : public Observer {
 public:
  explicit Sketcher(SketchMap& sketches) : sketches_(sketches) {}

  void after(const Node& node, std::span<Datum> results) override {
    if (node.graph().owner()) return;
    for (const Value* value : node.outputs()) {
      const Datum& result = results[value->index()];
      if (!result.is_tensor() || !is_numeric(result.tensor().type())) continue;
      const Tensor& tensor = result.tensor();
      Sketch& sketch = sketches_.at(value);
      sketch.type = is_ordinary_float(tensor.type()) ? ElementType::float32 : tensor.type();
      sketch.shape = tensor.shape();
      if (sketch.is_data) summarize(tensor, sketch);
    }
  }

 private:
  SketchMap& sketches_;
};

bool makes_data(const Model& model, const Node& node, const SketchMap& sketches) {
  if (!is_deterministic(model, node)) return true;
  const Operator* op = find_operator(node.schema());
  if (op && op->has(Trait::ignores_elements)) return false;
  if (node.is(Op::CastLike)) return sketches.at(&node.input(0)).is_data;
  return std::ranges::any_of(distinct_operands(node),
                             [&](const Value* operand) { return sketches.at(operand).is_data; });
}

double relative_gap(double a, double b, double scale) { return a == b ? 0 : std::abs(a - b) / scale; }

}  // namespace

double distance(const Sketch& a, const Sketch& b) {
  const double rms = std::max(a.rms, b.rms);
  const double peak = std::max({-a.lowest, a.highest, -b.lowest, b.highest});
  return std::max({relative_gap(a.mean, b.mean, rms), relative_gap(a.mean_magnitude, b.mean_magnitude, rms),
                   relative_gap(a.rms, b.rms, rms), relative_gap(a.lowest, b.lowest, peak),
                   relative_gap(a.highest, b.highest, peak), std::abs(a.finite_share - b.finite_share)});
}

bool in_same_order(const Sketch& a, const Sketch& b) {
  const double spread = std::sqrt(std::max(a.rms * a.rms - a.mean * a.mean, 1e-8 * a.rms * a.rms));
  return std::ranges::equal(a.samples, b.samples,
                            [&](double x, double y) { return !(relative_gap(x, y, spread) > 0.1); });
}

Sketches::Sketches(const Model& model, const RunOptions& options, std::span<const NamedDatum> feeds) {
  const Graph& graph = *model.graph;
  for_each_value(graph, [&](const Value& value) { sketches_[&value]; });
  for (const Value* input : inputs_for(graph, feeds)) sketches_[input].is_data = true;
  for (const Node& node : graph.nodes()) {
    const bool is_data = makes_data(model, node, sketches_);
    for (const Value* result : node.outputs()) sketches_[result].is_data = is_data;
  }
  Sketcher sketcher(sketches_);
  try {
    Interpreter(model, options).run(feeds, &sketcher);
  } catch (const Unsupported&) {
    throw;
  } catch (const Error&) {
    // The layers up to the failure may show its cause.
    return;
  }
}

}  // namespace onnxhone
