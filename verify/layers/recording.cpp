#include "verify/layers/recording.h"

#include <unordered_set>

#include "interpreter/meter.h"
#include "interpreter/semantics.h"
#include "ir/convert.h"
#include "verify/generator.h"
#include "verify/layers/rows.h"
#include "verify/layers/segment.h"
#include "verify/limits.h"

namespace onnxhone {
namespace {

// Another runtime has its own order of summation and its own polynomials.
constexpr double leeway = 4;

class Replay {
 public:
  Replay(const Model& model, const Recording& recording, const VerifyOptions& options)
      : model_(model),
        recording_(recording),
        options_(options),
        layer_options_(options.layers.value_or(LayerOptions())),
        judge_(model, options.run_options(), options.tolerance(), leeway),
        rows_(*model.graph),
        meter_(options.limits.multiply_adds),
        walk_(model, options.run_options(), options.inputs.feeds, &meter_) {}

  // Whether a layer that agrees held numbers which depend on the inputs, if the model has any.
  bool has_checked() const { return has_checked_; }
  // Whether recorded results stood in for those of an operator that we cannot run.
  bool is_partial() const { return is_partial_; }

  std::vector<Layer> run() {
    plan();
    // Only what lies behind a recorded value runs.
    if (std::ranges::all_of(model_.graph->outputs(), [&](const Value* one) { return recording_.has(*one); }))
      meter_.look_ahead(model_, options_.inputs.feeds);
    Values values;
    for (const Segment& segment : segments_) values.push_back(segment.result);
    Surveyor surveyor(model_, options_.run_options(), options_.inputs.feeds, values, layer_options_);
    std::vector<Layer> layers;
    for (const Segment& segment : segments_) {
      if (options_.progress)
        options_.progress("comparing layers", static_cast<double>(layers.size()) / segments_.size());
      const Datum theirs = recording_.read(*segment.result);
      if (can_run(segment)) {
        surveyor.survey(*segment.result, theirs, layers.emplace_back(judge(segment, theirs)));
      } else {
        is_partial_ = true;
        Layer& layer = layers.emplace_back(row_of(*segment.result));
        layer.status = Layer::Status::unchecked;
        layer.type = outline(theirs);
        walk_.set(*segment.result, theirs);
        surveyor.adopt(*segment.result, theirs);
      }
      release(walk_, segment);
    }
    return layers;
  }

 private:
  void plan() {
    std::unordered_set<const Value*> recorded;
    const auto add = [&](const Value* value) {
      if (value->name.empty() || recorded.contains(value) || !recording_.has(*value)) return;
      segments_.push_back(segment_behind(*value, [&](const Value& one) { return recorded.contains(&one); }));
      hold(walk_, segments_.back());
      recorded.insert(value);
      const auto varies = [&](const Value* one) { return one->is_input() || varying_.contains(one); };
      if (std::ranges::any_of(segments_.back().boundary, varies)) varying_.insert(value);
    };
    // A weight may be an output too.
    for (const Value* output : model_.graph->outputs()) {
      if (output->constant() && !output->producer()) add(output);
    }
    for (const Node& node : model_.graph->nodes()) std::ranges::for_each(node.outputs(), add);
  }

  bool can_run(const Segment& segment) const {
    return std::ranges::none_of(segment.nodes,
                                [&](const Node* node) { return may_have_effects(model_, *node); });
  }

  Layer row_of(const Value& value) const {
    Layer layer = rows_.row_of(value);
    layer.candidate_value = value.name;
    layer.pairing = value.is_output() ? Pairing::output : Pairing::name;
    return layer;
  }

  Layer judge(const Segment& segment, Datum theirs) {
    const Value& value = *segment.result;
    Layer layer = row_of(value);
    const Datum ours = walk_.get(value);
    // A runtime may hand out floats in another width than it computes them.
    if (is_real(ours) && is_real(theirs)) theirs = converted(theirs.tensor(), ours.tensor().type());
    judge_.judge(segment, walk_, theirs, layer, is_deterministic(model_, segment));
    const bool tells = varying_.contains(&value) || model_.graph->required_inputs().empty();
    if (layer.status == Layer::Status::agrees && tells && !has_checked_)
      has_checked_ = std::ranges::any_of(tensors_in(ours), has_number);
    if (layer.status == Layer::Status::differs) layer.nodes = rows_.depths_of(segment.nodes);
    // Wrong sizes or indices could make our next nodes fail.
    const bool is_usable = layer.status != Layer::Status::differs || (is_real(ours) && layer.local);
    if (is_usable) walk_.set(value, theirs);
    return layer;
  }

  const Model& model_;
  const Recording& recording_;
  const VerifyOptions& options_;
  const LayerOptions layer_options_;
  const SegmentJudge judge_;
  const Rows rows_;
  Meter meter_;
  Walk walk_;
  std::vector<Segment> segments_;
  std::unordered_set<const Value*> varying_;
  bool has_checked_ = false, is_partial_ = false;
};

void add_output_errors(Verification& result) {
  for (const Layer& layer : result.layers->layers) {
    if (layer.pairing != Pairing::output) continue;
    const Distance error = layer.accumulated.value_or(Distance());
    result.outputs.push_back(
        {layer.value, layer.status != Layer::Status::differs, error.max_absolute, error.max_relative});
    result.max_absolute_error = std::max(result.max_absolute_error, error.max_absolute);
    result.max_relative_error = std::max(result.max_relative_error, error.max_relative);
  }
}

void add_notes(const Model& model, const Recording& recording, Verification& result) {
  if (result.partial)
    result.notes.emplace_back(
        "The check is partial: layers that onnxhone cannot run were taken as recorded.");
  Strings missing;
  for (const Value* output : model.graph->outputs()) {
    if (!recording.has(*output)) missing.push_back(quote(output->name));
  }
  if (!missing.empty())
    result.notes.push_back(
        text_of("These outputs were not recorded, and so not checked: ", join(missing, ", "), "."));
}

}  // namespace

Verification verify_recording(const Model& model, const Recording& recording, const VerifyOptions& options) {
  check_input_spec(model, options.inputs);
  Verification result{.trials = {{to_text(Draw{options.inputs.feeds})}}};
  Replay replay(model, recording, options);
  try {
    result.layers = {result.trials[0].inputs, replay.run()};
  } catch (const Unsupported& error) {
    result.reason = result.trials[0].skipped = text_of("the model cannot be run: ", cause_with_remedy(error));
    return result;
  }
  name_layer_nodes(*model.graph, *result.layers);
  add_output_errors(result);
  if (const Layer* wrong = result.layers->first_difference()) {
    result.verdict = Verdict::different;
    result.reason = to_text(*wrong);
    result.witness = options.inputs.feeds;
  } else if (replay.has_checked()) {
    result.verdict = Verdict::equal;
  } else {
    result.reason =
        "no recorded value could be checked. Each is NaN, empty, random or independent of the inputs.";
  }
  result.partial = replay.is_partial();
  add_notes(model, recording, result);
  return result;
}

}  // namespace onnxhone
