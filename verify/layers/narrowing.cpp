#include "verify/layers/narrowing.h"

#include "verify/layers/arrangement.h"
#include "verify/layers/distance.h"

namespace onnxhone {
namespace {

// Each try runs the candidate's segment once.
constexpr int max_tries = 32;
constexpr size_t max_reach = 256;
// What may be left of the error: a share of it, and no more than the rounding of a few layers.
constexpr double mended_share = 0.1, most_left = 1e-4;

Values inner_values(const HeldSegment& held) {
  Values values;
  for (const Node* node : held.segment.nodes) {
    std::ranges::copy_if(node->outputs(), std::back_inserter(values), [&](const Value* value) {
      return value != held.segment.result && value->is_used() && !node->is(Op::Constant);
    });
  }
  return values;
}

// Runs the segment up to `value`, with `replacement` in the place of `replaced` if that is given.
Datum content_of(const Value& value, const HeldSegment& held, const RunOptions& options,
                 const Value* replaced = nullptr, const Datum& replacement = {}) {
  Walk walk(held.side.model, options);
  for (const Value* input : held.segment.boundary) walk.set(*input, held.walk.get(*input));
  if (replaced) walk.set(*replaced, replacement);
  return walk.get(value);
}

}  // namespace

std::optional<Pair> narrower_pair(const HeldSegment& ours, const HeldSegment& theirs, double error,
                                  const RunOptions& options) {
  const Datum goal = ours.walk.get(*ours.segment.result);
  const auto mends = [&](const Value& original, const Value& candidate) {
    try {
      const Datum replacement =
          arrange(content_of(original, ours, options), content_of(candidate, theirs, options)).ours_as_theirs;
      const Datum result = content_of(*theirs.segment.result, theirs, options, &candidate, replacement);
      const std::optional<Distance> left = distance_between(goal, arrange(goal, result).theirs_as_ours);
      return left && left->relative_rms < std::min(mended_share * error, most_left);
    } catch (const Error&) {
      return false;
    }
  };

  // Where the candidate lacks a node, the value to replace is one that it reads from an earlier layer.
  Values candidates;
  std::ranges::copy_if(theirs.segment.boundary, std::back_inserter(candidates), &Value::producer);
  std::ranges::copy(inner_values(theirs), std::back_inserter(candidates));
  const Values originals = inner_values(ours);
  // What comes before the fault has mostly been paired, so the search spreads from the start of both
  // segments.
  int tries = 0;
  for (size_t sum = 0; sum < std::min(originals.size() + candidates.size(), max_reach); ++sum) {
    for (size_t i = 0; i <= sum && i < originals.size(); ++i) {
      if (sum - i >= candidates.size()) continue;
      const Value &original = *originals[i], &candidate = *candidates[sum - i];
      const Sketch &a = ours.side.sketches.of(original), &b = theirs.side.sketches.of(candidate);
      if (!a.has_numbers() || a.type != b.type || a.size() != b.size()) continue;
      if (++tries > max_tries) return std::nullopt;
      if (mends(original, candidate)) return Pair{&original, &candidate, Pairing::structure};
    }
  }
  return std::nullopt;
}

}  // namespace onnxhone
