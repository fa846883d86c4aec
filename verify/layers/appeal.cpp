#include "verify/layers/appeal.h"

namespace onnxhone {
namespace {

// A smaller error could sink into rounding on a long way, and so seem to be made up for.
constexpr double sizeable_error = 0.005;
// A larger one is no sign of agreement, even where rounding would explain it.
constexpr double telling_error = 0.05;

using Judged = std::vector<JudgedPair>;

// A difference is beyond doubt if what follows is right once it gets the original's value, and the two are
// close or stand in the same place.
std::vector<bool> doubtful_pairs(const Judged& judged) {
  std::vector<bool> doubtful(judged.size()), next_differs(judged.size()), later_differs(judged.size());
  for (size_t i = judged.size(); i-- > 0;) {
    const JudgedPair& one = judged[i];
    for (const size_t source : one.sources) {
      if (one.differs()) next_differs[source] = true;
      if (one.differs() || later_differs[i]) later_differs[source] = true;
    }
    if (!one.differs() || one.pair.pairing == Pairing::output) continue;
    const bool may_be_made_up_for = one.error() < sizeable_error ? next_differs[i] : later_differs[i];
    doubtful[i] = may_be_made_up_for || !one.layer.local || (one.is_far && !one.pair.is_in_place);
  }
  return doubtful;
}

// What the layers after a pair say of the candidate's own value there. The worst counts.
enum class Evidence {
  sound,
  // One still differs, but the original's value made it worse. That clears the nearest pairs that differ...
  misled,
  // ...which have been reached. The fault may lie before them.
  misled_by_last,
  wrong,
};

Evidence evidence_from(const JudgedPair& retried, const JudgedPair& earlier) {
  if (retried.differs()) return retried.is_better_than(earlier) ? Evidence::misled : Evidence::wrong;
  return retried.layer.local && retried.error() > telling_error ? Evidence::wrong : Evidence::sound;
}

Evidence passed_through(const JudgedPair& dropped, Evidence later) {
  if (later == Evidence::misled && dropped.differs()) return Evidence::misled_by_last;
  return later == Evidence::misled_by_last && !dropped.differs() ? Evidence::wrong : later;
}

// Those of the `dropped` pairs against which nothing speaks in `retrial`, the pass without them.
std::vector<bool> cleared_pairs(const Judged& judged, const std::vector<bool>& dropped,
                                const Judged& retrial) {
  std::vector<Evidence> later(judged.size(), Evidence::sound);
  std::vector<bool> cleared(judged.size());
  auto again = retrial.rbegin();
  for (size_t i = judged.size(); i-- > 0;) {
    const Evidence evidence =
        dropped[i] ? passed_through(judged[i], later[i]) : evidence_from(*again++, judged[i]);
    for (const size_t source : judged[i].sources) later[source] = std::max(later[source], evidence);
    cleared[i] = (dropped[i] && evidence != Evidence::wrong) || judged[i].is_unrelated();
  }
  return cleared;
}

Judged judge_without(const Sides& sides, std::span<const Pair> pairs, const std::vector<bool>& dropped) {
  std::vector<Pair> kept;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (!dropped[i]) kept.push_back(pairs[i]);
  }
  return judge_pairs(sides, kept);
}

// A doubtful pair was no pair if the candidate, left with its own value, comes back to the original's values.
Judged hear_appeals(const Sides& sides, std::span<const Pair> pairs, Judged judged, bool outputs_differ) {
  const std::vector<bool> doubtful = doubtful_pairs(judged);
  if (std::ranges::count(doubtful, true) == 0) return judged;
  const std::vector<bool> dropped = follow_differences(sides, judged, doubtful);
  Judged retrial = judge_without(sides, pairs, dropped);
  const std::vector<bool> cleared = cleared_pairs(judged, dropped, retrial);
  if (std::ranges::count(cleared, true) == 0) return judged;
  if (cleared != dropped) retrial = judge_without(sides, pairs, cleared);
  return outputs_differ && std::ranges::none_of(retrial, &JudgedPair::differs) ? judged : retrial;
}

Judged narrow(const Sides& sides, Judged judged) {
  std::vector<Pair> pairs;
  for (const JudgedPair& one : judged) {
    if (one.narrower) pairs.push_back(*one.narrower);
    pairs.push_back(one.pair);
  }
  if (pairs.size() == judged.size()) return judged;
  std::ranges::stable_sort(pairs, [](const Pair& a, const Pair& b) {
    const Node *first = a.candidate->producer(), *second = b.candidate->producer();
    return first && (!second || first->precedes(*second));
  });
  Judged narrowed = judge_pairs(sides, pairs);
  return std::ranges::any_of(narrowed, &JudgedPair::differs) ? narrowed : judged;
}

}  // namespace

Judged judge_with_appeal(const Sides& sides, std::span<const Pair> pairs, bool outputs_differ) {
  return narrow(sides, hear_appeals(sides, pairs, judge_pairs(sides, pairs), outputs_differ));
}

}  // namespace onnxhone
