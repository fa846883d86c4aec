#include "verify/coverage.h"

#include <cmath>
#include <memory_resource>
#include <unordered_set>

#include "ir/convert.h"
#include "verify/comparison.h"
#include "verify/inputs.h"
#include "verify/nodes.h"

namespace onnxhone {
namespace {

constexpr int max_clamps = 3;

// The bounds that the last few clamps before it put on a value's elements.
Interval bounds_of(const Value& value, int clamps_left) {
  using enum Op;
  if (const Tensor* tensor = value.constant();
      tensor && tensor->size() == 1 && (is_float(tensor->type()) || is_integer(tensor->type())))
    return {to_double(*tensor), to_double(*tensor)};
  const Node* node = value.producer();
  if (!node || clamps_left == 0 || !is_any(*node, {Clip, Min, Max, Relu}) || !node->has_input(0))
    return {-INFINITY, INFINITY};
  Interval bounds = bounds_of(node->input(0), clamps_left - 1);
  if (node->is(Relu)) return {std::max(bounds.low, 0.0), std::max(bounds.high, 0.0)};
  for (int i = 1; i < node->input_count(); ++i) {
    if (!node->has_input(i)) continue;
    const Interval limit = bounds_of(node->input(i), 0);
    const bool raises = node->is(Max) || (node->is(Clip) && i == 1);
    bounds = raises ? Interval{std::max(bounds.low, limit.low), std::max(bounds.high, limit.high)}
                    : Interval{std::min(bounds.low, limit.low), std::min(bounds.high, limit.high)};
  }
  return bounds;
}

bool is_always_empty(const Value& value) {
  return value.shape() && std::ranges::count(*value.shape(), Dim(0)) > 0;
}

bool can_vary(const Value* value) {
  const Interval bounds = bounds_of(*value, max_clamps);
  return !value->constant() && !is_always_empty(*value) && bounds.low != bounds.high;
}

bool reads_elements(const Use& use) {
  using enum Op;
  if (use.node->is(CastLike)) return use.index == 0;
  return !is_any(*use.node, {Shape, Size, EyeLike, RandomNormalLike, RandomUniformLike, SequenceLength});
}

// The outputs of graphs that the elements of these values reach.
std::unordered_set<const Value*> outputs_reached_from(Values pending, size_t node_count) {
  std::unordered_set<const Value*> reached;
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_set<const Node*> passed(node_count, &memory);
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value->is_output()) reached.insert(value);
    for (const Use& use : value->uses()) {
      const Node* node = use.node->is_sink() ? use.node->graph().owner() : use.node;
      if (!node || !reads_elements(use) || !passed.insert(node).second) continue;
      std::ranges::copy_if(node->outputs(), std::back_inserter(pending), can_vary);
    }
  }
  return reached;
}

// An empty optional is a result like any other.
bool holds_number(const Datum& output) {
  return output.is_nothing() || std::ranges::any_of(tensors_in(output), has_number);
}

int64_t count_elements(const Datum& datum) {
  int64_t count = 0;
  for (const Tensor& tensor : tensors_in(datum)) count += tensor.size();
  return count;
}

// Sizes differ between draws, so this looks at as many elements as both have. -0 equals 0.
bool start_alike(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) return false;
  const int64_t count = std::min(a.size(), b.size());
  return !compare(a.part(0, {count}), b.part(0, {count}), Tolerance{}).mismatch;
}

bool is_uniform(const Tensor& tensor) {
  return tensor.size() < 2 || start_alike(tensor, tensor.part(1, {tensor.size() - 1}));
}

}  // namespace

std::vector<OutputFreedom> find_output_freedom(const Graph& graph, const Values& varied) {
  const std::unordered_set<const Value*> reached = outputs_reached_from(varied, graph.nodes().size());
  std::vector<OutputFreedom> outputs;
  for (const Value* output : graph.outputs()) {
    const Dims* shape = output->shape();
    outputs.push_back({.is_fixed = output->constant() || is_always_empty(*output),
                       .follows_elements = reached.contains(output),
                       .has_open_shape = !shape || !std::ranges::all_of(*shape, &Dim::is_nameable)});
  }
  return outputs;
}

Coverage::Coverage(const std::vector<OutputFreedom>& outputs) {
  for (const OutputFreedom& freedom : outputs) outputs_.push_back({freedom});
}

bool Coverage::add(std::span<const Datum> outputs) {
  bool any = outputs_.empty();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Output& output = outputs_[i];
    if (!output.freedom.is_fixed && !holds_number(outputs[i])) continue;
    any = true;
    if (output.samples++ > 0 && !output.has_varied) {
      output.has_varied = (output.freedom.has_open_shape && outline(output.sample) != outline(outputs[i])) ||
                          !std::ranges::equal(tensors_in(output.sample), tensors_in(outputs[i]), start_alike);
    }
    if (output.has_varied) {
      output.sample = {};
    } else if (count_elements(outputs[i]) >= count_elements(output.sample)) {
      output.sample = outputs[i];
    }
  }
  return any;
}

bool Coverage::is_checked(size_t index) const {
  const Output& output = outputs_[index];
  if (output.samples == 0) return false;
  if (output.has_varied || output.freedom.is_fixed || !output.freedom.follows_elements) return true;
  // A large model has one draw. Elements that differ from each other have to do.
  return output.samples == 1 && !std::ranges::all_of(tensors_in(output.sample), is_uniform);
}

bool Coverage::checks_anything() const {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (is_checked(i)) return true;
  }
  return outputs_.empty();
}

}  // namespace onnxhone
