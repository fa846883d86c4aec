#include "verify/layers/comparison.h"

#include "verify/layers/measures.h"

namespace onnxhone {
namespace {

bool differs(const JudgedPair& judged) { return judged.layer.status == Layer::Status::differs; }

Side side_of(const Model& model, std::vector<NamedDatum> feeds, const RunOptions& options) {
  Sketches sketches(model, options, feeds);
  return {model, std::move(feeds), std::move(sketches)};
}

// A difference is beyond doubt if what follows is right once it gets the original's value, and the two are
// close or made alike. Any other may be a wrong pair: a factor may have moved past a value that kept its
// name.
std::vector<bool> doubtful_pairs(const std::vector<JudgedPair>& judged) {
  std::vector<bool> misleads(judged.size());
  for (const JudgedPair& one : judged) {
    for (const size_t source : one.sources) misleads[source] = misleads[source] || differs(one);
  }
  std::vector<bool> doubtful;
  for (const JudgedPair& one : judged) {
    doubtful.push_back(differs(one) && one.pair.pairing != Pairing::output &&
                       (misleads[doubtful.size()] || (one.is_far && !one.pair.is_twin)));
  }
  return doubtful;
}

// Those of the `dropped` pairs behind which all is right in `retrial`, the pass without them.
std::vector<bool> cleared_pairs(const std::vector<JudgedPair>& judged, const std::vector<bool>& dropped,
                                const std::vector<JudgedPair>& retrial) {
  std::vector<bool> cleared = dropped;
  auto again = retrial.rbegin();
  for (size_t i = judged.size(); i-- > 0;) {
    const bool is_wrong = dropped[i] ? !cleared[i] : differs(*again++);
    for (const size_t source : judged[i].sources) cleared[source] = cleared[source] && !is_wrong;
    if (is_unrelated(judged[i])) cleared[i] = true;
  }
  return cleared;
}

}  // namespace

LayerComparison::LayerComparison(const Model& original, const Model& candidate, const Interface& interface,
                                 std::span<const NamedDatum> feeds, const RunOptions& run_options,
                                 const std::optional<Tolerance>& tolerance, const LayerOptions& options)
    : run_options_(run_options),
      tolerance_(tolerance),
      options_(options),
      original_(side_of(original, {feeds.begin(), feeds.end()}, run_options)),
      candidate_(side_of(candidate, interface.candidate_feeds(feeds), run_options)) {
  const std::vector<Pair> pairs = pair_values(original_, candidate_, interface, options.aliases);
  judged_ = judge_pairs(original_, candidate_, pairs, run_options_, tolerance_);
  hear_appeals(pairs);
}

std::vector<JudgedPair> LayerComparison::judge_without(std::span<const Pair> pairs,
                                                       const std::vector<bool>& dropped) const {
  std::vector<Pair> kept;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (!dropped[i]) kept.push_back(pairs[i]);
  }
  return judge_pairs(original_, candidate_, kept, run_options_, tolerance_);
}

// A doubtful pair was no pair if the candidate, left with its own value, gets the next layers right.
void LayerComparison::hear_appeals(std::span<const Pair> pairs) {
  const std::vector<bool> doubtful = doubtful_pairs(judged_);
  if (std::ranges::count(doubtful, true) == 0) return;
  std::vector<JudgedPair> retrial = judge_without(pairs, doubtful);
  const std::vector<bool> cleared = cleared_pairs(judged_, doubtful, retrial);
  if (cleared == doubtful) {
    judged_ = std::move(retrial);
  } else if (std::ranges::count(cleared, true) > 0) {
    judged_ = judge_without(pairs, cleared);
  }
}

const Layer* LayerComparison::first_difference() const {
  const Layer* first = nullptr;
  for (const JudgedPair& one : judged_) {
    if (differs(one) && (!first || one.layer.depth < first->depth)) first = &one.layer;
  }
  return first;
}

// In the candidate's order. Of several partners, the one that differs, else the one paired most surely.
std::vector<const JudgedPair*> LayerComparison::one_for_each_original() const {
  const auto rank = [](const JudgedPair* one) { return std::pair(!differs(*one), one->pair.pairing); };
  std::unordered_map<const Value*, const JudgedPair*> best;
  for (const JudgedPair& one : judged_) {
    const JudgedPair*& chosen = best[one.pair.original];
    if (!chosen || rank(&one) < rank(chosen)) chosen = &one;
  }
  std::vector<const JudgedPair*> rows;
  for (const JudgedPair& one : judged_) {
    if (best[one.pair.original] == &one) rows.push_back(&one);
  }
  return rows;
}

std::vector<Layer> LayerComparison::layers() const {
  const std::vector<const JudgedPair*> rows = one_for_each_original();
  std::optional<Walk> their_walk(std::in_place, candidate_.model, run_options_, candidate_.feeds);
  Values originals;
  for (const JudgedPair* row : rows) {
    originals.push_back(row->pair.original);
    their_walk->hold(*row->pair.candidate);
  }
  Surveyor surveyor(original_.model, run_options_, original_.feeds, originals, options_);
  std::vector<Layer> layers;
  for (const JudgedPair* row : rows) {
    std::optional<Datum> theirs;
    try {
      if (their_walk) theirs = their_walk->get(*row->pair.candidate);
      if (their_walk) their_walk->release(*row->pair.candidate);
    } catch (const Error&) {
      their_walk.reset();
    }
    surveyor.survey(*row->pair.original, theirs, layers.emplace_back(row->layer));
  }
  std::ranges::stable_sort(layers, {}, &Layer::depth);
  return layers;
}

}  // namespace onnxhone
