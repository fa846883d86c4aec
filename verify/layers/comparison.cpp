#include "verify/layers/comparison.h"

#include "verify/layers/appeal.h"
#include "verify/layers/rows.h"

namespace onnxhone {
namespace {

Side side_of(const Model& model, std::vector<NamedDatum> feeds, const RunOptions& options) {
  Sketches sketches(model, options, feeds);
  return {model, std::move(feeds), std::move(sketches)};
}

}  // namespace

LayerComparison::LayerComparison(const Model& original, const Model& candidate, const Interface& interface,
                                 std::span<const NamedDatum> feeds, bool outputs_differ,
                                 const VerifyOptions& options)
    : options_(options.layers.value()),
      sides_{side_of(original, {feeds.begin(), feeds.end()}, options.run_options()),
             side_of(candidate, interface.candidate_feeds(feeds), options.run_options()),
             options.run_options(), options.tolerance()},
      judged_(judge_with_appeal(sides_,
                                pair_values(sides_.original, sides_.candidate, interface, options_.aliases),
                                outputs_differ)) {}

const Layer* LayerComparison::first_difference() const {
  const Layer* first = nullptr;
  for (const JudgedPair& one : judged_) {
    if (one.differs() && (!first || one.layer.depth < first->depth)) first = &one.layer;
  }
  return first;
}

// In the candidate's order. Of several partners, the one that differs, else the one paired most surely.
std::vector<const JudgedPair*> LayerComparison::one_for_each_original() const {
  const auto rank = [](const JudgedPair* one) { return std::pair(!one->differs(), one->pair.pairing); };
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
  std::optional<Walk> their_walk(std::in_place, sides_.candidate.model, sides_.options,
                                 sides_.candidate.feeds);
  Values originals;
  for (const JudgedPair* row : rows) {
    originals.push_back(row->pair.original);
    their_walk->hold(*row->pair.candidate);
  }
  Surveyor surveyor(sides_.original.model, sides_.options, sides_.original.feeds, originals, options_);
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
