#include "verify/layers/recording.h"

#include <unordered_set>

#include "interpreter/semantics.h"
#include "ir/convert.h"
#include "verify/generator.h"
#include "verify/layers/measures.h"
#include "verify/layers/segment.h"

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
        walk_(model, options.run_options(), options.inputs.feeds) {}

  std::vector<Layer> run() && {
    plan();
    Values values;
    for (const Segment& segment : segments_) values.push_back(segment.result);
    Surveyor surveyor(model_, options_.run_options(), options_.inputs.feeds, values, layer_options_);
    std::vector<Layer> layers;
    for (const Segment& segment : segments_) {
      if (options_.progress)
        options_.progress("comparing layers", static_cast<double>(layers.size()) / segments_.size());
      const Datum theirs = recording_.read(*segment.result);
      surveyor.survey(*segment.result, theirs, layers.emplace_back(judge(segment, theirs)));
      release(walk_, segment);
    }
    return layers;
  }

 private:
  void plan() {
    std::unordered_set<const Value*> recorded;
    for (const Node& node : model_.graph->nodes()) {
      for (const Value* value : node.outputs()) {
        if (value->name.empty() || !recording_.has(*value)) continue;
        segments_.push_back(
            segment_behind(*value, [&](const Value& one) { return recorded.contains(&one); }));
        hold(walk_, segments_.back());
        recorded.insert(value);
      }
    }
  }

  Layer judge(const Segment& segment, Datum theirs) {
    const Value& value = *segment.result;
    Layer layer = rows_.row_of(value);
    layer.candidate_value = value.name;
    layer.pairing = value.is_output() ? Pairing::output : Pairing::name;
    const Datum ours = walk_.get(value);
    // A runtime may hand out floats in another width than it computes them.
    if (is_real(ours) && is_real(theirs)) theirs = converted(theirs.tensor(), ours.tensor().type());
    if (is_deterministic(model_, segment)) {
      judge_.judge(segment, walk_, theirs, layer);
    } else {
      layer.status = Layer::Status::unchecked;
    }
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
  Walk walk_;
  std::vector<Segment> segments_;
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

}  // namespace

Verification verify_recording(const Model& model, const Recording& recording, const VerifyOptions& options) {
  check_input_spec(model, options.inputs);
  Verification result{.trials = {{to_text(Draw{options.inputs.feeds})}}};
  try {
    result.layers = {result.trials[0].inputs, Replay(model, recording, options).run()};
  } catch (const Unsupported& error) {
    result.reason = result.trials[0].skipped = text_of("the model cannot be run: ", error.what());
    return result;
  }
  add_output_errors(result);
  if (const Layer* wrong = result.layers->first_difference()) {
    result.verdict = Verdict::different;
    result.reason = to_text(*wrong);
    result.witness = options.inputs.feeds;
  } else if (std::ranges::count(result.layers->layers, Layer::Status::agrees, &Layer::status) > 0) {
    result.verdict = Verdict::equal;
  } else {
    result.reason = "the recording holds no value that the model computes without random numbers.";
  }
  return result;
}

}  // namespace onnxhone
