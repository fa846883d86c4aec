#include "verify/layers/segment.h"

#include <cmath>
#include <random>
#include <unordered_set>

#include "interpreter/semantics.h"
#include "ir/hash.h"
#include "ir/traversal.h"
#include "verify/chunks.h"
#include "verify/layers/distance.h"
#include "verify/nodes.h"
#include "verify/operator_kinds.h"
#include "verify/rounding.h"

namespace onnxhone {
namespace {

// How far, in ulps, two sound computations of what flows into a decision may be apart.
constexpr double decision_margin = 16;

// Makes a run round another way. What a decision reads is moved by the whole margin, and in every second run
// the opposite way, so that each decision that rounding could change does change.
class Shaker final : public Observer {
 public:
  Shaker(uint64_t seed, int number)
      : random_(mix_hash((number + 1) / 2, seed)), direction_(number % 2 == 0 ? 1 : -1) {}

  bool enters_functions() const override { return true; }

  void before(const Node& node, std::span<Datum> inputs) override {
    const bool decides = makes_decision(node, inputs) && only_decides(node);
    for (int i = 0; i < std::ssize(inputs); ++i) {
      if (!is_real(inputs[i])) continue;
      if (decides) {
        if (!is_random(node)) inputs[i] = pushed(inputs[i].tensor());
        return;
      }
      if (rounds_input(node, i)) inputs[i] = nudged(std::move(inputs[i].tensor()), random_);
    }
  }

 private:
  // The error of a sum does not shrink where its terms cancel, so the typical element counts too.
  Tensor pushed(const Tensor& tensor) {
    const double step = direction_ * decision_margin * epsilon_of(tensor.type());
    const double typical = mean_magnitude(tensor);
    return map_elements(tensor, [&](double value) {
      const double change = (random_() % 2 == 0 ? step : -step) * (std::abs(value) + typical);
      return value == std::trunc(value) ? value : value + change;
    });
  }

  static double mean_magnitude(const Tensor& tensor) {
    double sum = 0;
    for_each_element<1>({&tensor}, [&](int64_t, const std::array<double, 1>& elements) {
      if (std::isfinite(elements[0]) && elements[0] != std::trunc(elements[0])) sum += std::abs(elements[0]);
    });
    return sum / std::max<int64_t>(tensor.size(), 1);
  }

  std::mt19937_64 random_;
  const double direction_;
};

}  // namespace

Segment segment_behind(const Value& result, FunctionRef<bool(const Value&)> stops_at) {
  Segment segment{&result};
  std::unordered_set<const Value*> seen{&result};
  std::unordered_set<const Node*> entered;
  for (Values open{&result}; !open.empty();) {
    const Value& value = *open.back();
    open.pop_back();
    if (!value.producer() || (&value != &result && stops_at(value))) {
      if (!value.constant() || value.producer()) segment.boundary.push_back(&value);
    } else if (entered.insert(value.producer()).second) {
      segment.nodes.push_back(value.producer());
      for (const Value* operand : distinct_operands(*value.producer())) {
        if (seen.insert(operand).second) open.push_back(operand);
      }
    }
  }
  sort_nodes(segment.nodes);
  return segment;
}

bool is_deterministic(const Model& model, const Segment& segment) {
  return std::ranges::all_of(segment.nodes, [&](const Node* node) { return is_deterministic(model, *node); });
}

void hold(Walk& walk, const Segment& segment) {
  walk.hold(*segment.result);
  for (const Value* value : segment.boundary) walk.hold(*value);
}

void release(Walk& walk, const Segment& segment) {
  walk.release(*segment.result);
  for (const Value* value : segment.boundary) walk.release(*value);
}

std::vector<Tensor> SegmentJudge::rerun(const Segment& segment, Walk& walk, int number) const {
  Shaker shaker(options_.seed, number);
  Walk again(model_, number == 0 ? in_float64(options_) : options_, {}, number == 0 ? nullptr : &shaker);
  for (const Value* value : segment.boundary) again.set(*value, walk.get(*value));
  try {
    return tensors_in(again.get(*segment.result));
  } catch (const Error&) {
    return {};
  }
}

void SegmentJudge::judge(const Segment& segment, Walk& walk, const Datum& theirs, Layer& layer,
                         bool deterministic) const {
  const auto convict = [&](std::string cause) {
    layer.status = Layer::Status::differs;
    if (layer.cause.empty()) layer.cause = std::move(cause);
  };
  const Datum ours = walk.get(*segment.result);
  if (outline(ours) != outline(theirs))
    return convict(
        text_of("it is ", outline(ours), " in the original and ", outline(theirs), " in the candidate"));
  if (!deterministic) {
    layer.status = Layer::Status::unchecked;
    return;
  }
  layer.local = distance_between(ours, theirs);

  const std::vector<Tensor> originals = tensors_in(ours), candidates = tensors_in(theirs);
  std::vector<Suspect> suspects;
  Ints positions;
  for (size_t i = 0; i < originals.size(); ++i) {
    const ElementType type = originals[i].type();
    const Difference difference = compare(originals[i], candidates[i], tolerance_);
    // An integer may have been rounded from a float.
    const bool is_measurable = !tolerance_ && !is_ordinary_float(type) && difference.max_absolute > 0;
    if (difference.mismatch && !is_measurable) {
      convict(describe_element(originals[i], candidates[i], *difference.mismatch));
    } else if (is_measurable || (!tolerance_ && !difference.is_within_ulps(type))) {
      suspects.push_back({i, originals[i], candidates[i]});
      positions.push_back(difference.max_position);
    }
  }

  measure_against_rounding(suspects, [&](int number) { return rerun(segment, walk, number); }, leeway_);
  for (size_t i = 0; i < suspects.size(); ++i) {
    const Suspect& suspect = suspects[i];
    const bool is_real = is_ordinary_float(suspect.original.type());
    if (is_real) layer.error_ratio = std::max(layer.error_ratio.value_or(0), suspect.ratio);
    if (suspect.is_rounding()) continue;
    convict(
        text_of(is_real ? text_of("its error is ", ratio_text(suspect.ratio), " times the original's: ") : "",
                describe_element(suspect.original, suspect.candidate, positions[i])));
  }
}

}  // namespace onnxhone
