#include "verify/layers/pass.h"

#include "ir/convert.h"
#include "verify/layers/measures.h"
#include "verify/layers/segment.h"
#include "verify/layout.h"
#include "verify/operator_kinds.h"

namespace onnxhone {
namespace {

constexpr double leeway = 2;
// Unrelated values are further apart than this, as a relative RMS, unless they have very few elements.
constexpr double far_apart = 0.1;
constexpr int64_t few_elements = 16;

// Sizes and indices are exact, so there is no need to look behind them.
bool is_exact(const Sketch& sketch) {
  return !sketch.is_data && sketch.has_numbers() && sketch.type != ElementType::float32;
}

class Pass {
 public:
  Pass(const Side& original, const Side& candidate, const RunOptions& options,
       const std::optional<Tolerance>& tolerance)
      : original_(original),
        candidate_(candidate),
        judge_(original.model, options, tolerance, leeway),
        our_rows_(*original.model.graph),
        their_rows_(*candidate.model.graph),
        our_walk_(original.model, options, original.feeds),
        their_walk_(candidate.model, options, candidate.feeds) {}

  std::vector<JudgedPair> run(std::span<const Pair> pairs) && {
    for (const Pair& pair : pairs) plan(pair);
    for (size_t i = 0; i < judged_.size(); ++i) {
      judge(judged_[i], segments_[i]);
      release(our_walk_, segments_[i].ours);
      their_walk_.release(*pairs[i].candidate);
    }
    return std::move(judged_);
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
    their_walk_.hold(*pair.candidate);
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

  // Where the layout is all that a node changes, another layout is a fault.
  static bool may_change_layout(const Pair& pair, const Tensor& ours, const Tensor& theirs) {
    if (pair.pairing == Pairing::output) return false;
    const bool only_moves = pair.is_twin && moves_input(*pair.candidate->producer(), 0);
    return !only_moves || (pair.pairing != Pairing::name && ours.shape() != theirs.shape());
  }

  static bool are_comparable(const Datum& ours, const Datum& theirs) {
    if (!is_numeric(ours) || !is_numeric(theirs) || ours.tensor().size() != theirs.tensor().size())
      return false;
    return ours.tensor().type() == theirs.tensor().type() || (is_real(ours) && is_real(theirs));
  }

  std::optional<Datum> run_candidate(const Value& value, Layer& layer) {
    try {
      return their_walk_.get(value);
    } catch (const Unsupported&) {
      throw;
    } catch (const Error& error) {
      layer.status = Layer::Status::differs;
      layer.cause = text_of("the candidate fails: ", error.what());
      return std::nullopt;
    }
  }

  void judge(JudgedPair& judged, const Segments& segments) {
    const Pair& pair = judged.pair;
    Layer& layer = judged.layer;
    // The original's content, in the form in which the candidate has it.
    Datum replacement = our_walk_.get(*pair.original);
    if (std::optional<Datum> theirs = run_candidate(*pair.candidate, layer)) {
      if (are_comparable(replacement, *theirs) &&
          may_change_layout(pair, replacement.tensor(), theirs->tensor())) {
        const Tensor our_tensor = replacement.tensor(), their_tensor = theirs->tensor();
        layer.axes = likeliest_axes(our_tensor, their_tensor);
        theirs =
            converted(in_original_layout(their_tensor, layer.axes, our_tensor.shape()), our_tensor.type());
        replacement =
            converted(in_candidate_layout(our_tensor, layer.axes, their_tensor.shape()), their_tensor.type());
      }
      if (is_deterministic(original_.model, segments.ours) &&
          is_deterministic(candidate_.model, segments.theirs)) {
        judge_.judge(segments.ours, our_walk_, *theirs, layer);
      } else {
        layer.status = Layer::Status::unchecked;
      }
    }
    if (layer.status == Layer::Status::differs) {
      layer.nodes = our_rows_.depths_of(segments.ours.nodes);
      layer.candidate_nodes = their_rows_.depths_of(segments.theirs.nodes);
      judged.is_far = !layer.local || !(layer.local->relative_rms < far_apart) ||
                      replacement.tensor().size() < few_elements;
      if (is_unrelated(judged)) return;
    }
    their_walk_.set(*pair.candidate, replacement);
  }

  const Side &original_, &candidate_;
  const SegmentJudge judge_;
  const Rows our_rows_, their_rows_;
  Walk our_walk_, their_walk_;
  std::vector<JudgedPair> judged_;
  std::vector<Segments> segments_;
  // Of the last pair so far that has the value, on either side.
  std::unordered_map<const Value*, size_t> positions_;
};

}  // namespace

bool is_unrelated(const JudgedPair& judged) {
  return judged.is_far && judged.pair.pairing == Pairing::content &&
         judged.pair.original->producer()->op_type() != judged.pair.candidate->producer()->op_type();
}

std::vector<JudgedPair> judge_pairs(const Side& original, const Side& candidate, std::span<const Pair> pairs,
                                    const RunOptions& options, const std::optional<Tolerance>& tolerance) {
  return Pass(original, candidate, options, tolerance).run(pairs);
}

}  // namespace onnxhone
