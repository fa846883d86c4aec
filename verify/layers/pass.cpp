#include "verify/layers/pass.h"

#include <cmath>

#include "verify/layers/arrangement.h"
#include "verify/layers/distance.h"
#include "verify/layers/narrowing.h"
#include "verify/layers/rows.h"
#include "verify/operator_kinds.h"

namespace onnxhone {
namespace {

constexpr double leeway = 2;
// Unrelated values are further apart than this, as a relative RMS, unless they have very few elements.
constexpr double far_apart = 0.1;
constexpr int64_t few_elements = 16;
constexpr int max_narrowed = 4;
// A difference has ended where a few ulps are left, or a small error that is a small share of it.
constexpr double few_ulps = 1e-6, small_error = 1e-3, small_share = 0.1;

// Sizes and indices are exact, so there is no need to look behind them.
bool is_exact(const Sketch& sketch) {
  return !sketch.is_data && sketch.has_numbers() && sketch.type != ElementType::float32;
}

class Pass {
 public:
  Pass(const Sides& sides, std::span<const Pair> pairs)
      : original_(sides.original),
        candidate_(sides.candidate),
        options_(sides.options),
        judge_(original_.model, options_, sides.tolerance, leeway),
        our_rows_(*original_.model.graph),
        their_rows_(*candidate_.model.graph),
        our_walk_(original_.model, options_, original_.feeds),
        their_walk_(candidate_.model, options_, candidate_.feeds) {
    for (const Pair& pair : pairs) plan(pair);
  }

  std::vector<JudgedPair> judge_all() && {
    for (size_t i = 0; i < judged_.size(); ++i) {
      judge(judged_[i], segments_[i]);
      finish(i);
    }
    return std::move(judged_);
  }

  void follow(std::span<const JudgedPair> earlier, std::vector<bool>& marked) && {
    for (size_t i = 0; i < judged_.size(); ++i) {
      JudgedPair& judged = judged_[i];
      const Arrangement values = compute(judged);
      double inherited = 0;
      for (const size_t source : judged.sources) {
        if (marked[source]) inherited = std::max(inherited, judged_[source].error());
      }
      if (marked[i] || inherited > 0)
        judged.layer.local = distance_between(our_walk_.get(*judged.pair.original), values.theirs_as_ours);
      if (inherited > 0 && judged.pair.pairing != Pairing::output)
        marked[i] = !judged.is_better_than(earlier[i]) &&
                    judged.error() > std::max(few_ulps, std::min(small_error, small_share * inherited));
      if (!marked[i]) their_walk_.set(*judged.pair.candidate, values.ours_as_theirs);
      finish(i);
    }
  }

 private:
  struct Segments {
    Segment ours, theirs;
  };

  void plan(const Pair& pair) {
    JudgedPair judged{pair, our_rows_.row_of(*pair.original)};
    judged.layer.candidate_value = pair.candidate->name;
    judged.layer.pairing = pair.pairing;
    Segment theirs = segment_behind(*pair.candidate, [&](const Value& value) {
      return positions_.contains(&value) || is_exact(candidate_.sketches.of(value));
    });
    for (const Value* value : theirs.boundary) {
      if (const auto found = positions_.find(value); found != positions_.end())
        judged.sources.push_back(found->second);
    }
    Segment ours = segment_behind(*pair.original, [&](const Value& value) {
      const auto found = positions_.find(&value);
      return found == positions_.end() ? is_exact(original_.sketches.of(value))
                                       : !is_bypassed(found->second, judged.sources);
    });
    hold(our_walk_, ours);
    hold(their_walk_, theirs);
    positions_[pair.original] = positions_[pair.candidate] = judged_.size();
    judged_.push_back(std::move(judged));
    segments_.push_back({std::move(ours), std::move(theirs)});
  }

  // Whether a layer with these sources computes an earlier layer's value once more for itself, as a fused
  // attention does with the keys that it also returns. That rounding is then part of the layer.
  bool is_bypassed(size_t earlier, const std::vector<size_t>& sources) const {
    const auto is_source = [&](size_t position) {
      return std::ranges::any_of(sources, [&](size_t source) {
        return judged_[source].pair.original == judged_[position].pair.original;
      });
    };
    return !is_source(earlier) && std::ranges::any_of(judged_[earlier].sources, is_source);
  }

  void finish(size_t position) {
    release(our_walk_, segments_[position].ours);
    release(their_walk_, segments_[position].theirs);
  }

  // The same operator on the same values has no reason for another layout, unless it drops or adds axes.
  bool may_change_layout(const JudgedPair& judged) const {
    const Pair& pair = judged.pair;
    if (!pair.is_twin) return true;
    if (moves_input(*pair.candidate->producer(), 0)) return false;
    const Sketch &ours = original_.sketches.of(*pair.original),
                 &theirs = candidate_.sketches.of(*pair.candidate);
    return ours.shape != theirs.shape || std::ranges::any_of(judged.sources, [&](size_t source) {
             return !judged_[source].layer.axes.empty();
           });
  }

  // If the candidate fails, the layer differs.
  Arrangement compute(JudgedPair& judged) {
    const Datum ours = our_walk_.get(*judged.pair.original);
    try {
      const Datum theirs = their_walk_.get(*judged.pair.candidate);
      return judged.pair.pairing == Pairing::output ? Arrangement{ours, theirs}
                                                    : arrange(ours, theirs, may_change_layout(judged));
    } catch (const Unsupported&) {
      throw;
    } catch (const Error& error) {
      judged.layer.status = Layer::Status::differs;
      judged.layer.cause = text_of("the candidate fails: ", error.what());
      return {ours};
    }
  }

  void judge(JudgedPair& judged, const Segments& segments) {
    const Arrangement values = compute(judged);
    Layer& layer = judged.layer;
    layer.axes = values.axes;
    const bool deterministic = is_deterministic(original_.model, segments.ours) &&
                               is_deterministic(candidate_.model, segments.theirs);
    if (!judged.differs())
      judge_.judge(segments.ours, our_walk_, values.theirs_as_ours, layer, deterministic);
    if (judged.differs()) {
      layer.nodes = our_rows_.depths_of(segments.ours.nodes);
      layer.candidate_nodes = their_rows_.depths_of(segments.theirs.nodes);
      judged.is_far = judged.error() > far_apart || values.ours_as_theirs.tensor().size() < few_elements;
      if (judged.is_unrelated()) return;
      if (narrowed_++ < max_narrowed) {
        judged.narrower = narrower_pair({original_, segments.ours, our_walk_},
                                        {candidate_, segments.theirs, their_walk_}, judged.error(), options_);
      }
    }
    their_walk_.set(*judged.pair.candidate, values.ours_as_theirs);
  }

  const Side &original_, &candidate_;
  const RunOptions& options_;
  const SegmentJudge judge_;
  const Rows our_rows_, their_rows_;
  Walk our_walk_, their_walk_;
  std::vector<JudgedPair> judged_;
  std::vector<Segments> segments_;
  // Of the last pair so far that has the value, on either side.
  std::unordered_map<const Value*, size_t> positions_;
  int narrowed_ = 0;
};

}  // namespace

double JudgedPair::error() const {
  return layer.local && !std::isnan(layer.local->relative_rms) ? layer.local->relative_rms : INFINITY;
}

bool JudgedPair::is_unrelated() const {
  return is_far && pair.pairing == Pairing::content &&
         pair.original->producer()->op_type() != pair.candidate->producer()->op_type();
}

std::vector<JudgedPair> judge_pairs(const Sides& sides, std::span<const Pair> pairs) {
  return Pass(sides, pairs).judge_all();
}

std::vector<bool> follow_differences(const Sides& sides, std::span<const JudgedPair> earlier,
                                     std::vector<bool> marked) {
  std::vector<Pair> pairs;
  for (const JudgedPair& judged : earlier) pairs.push_back(judged.pair);
  Pass(sides, pairs).follow(earlier, marked);
  return marked;
}

}  // namespace onnxhone
