#include "verify/verify.h"

#include <cmath>
#include <new>

#include "interpreter/semantics.h"
#include "verify/judge.h"
#include "verify/layers/rows.h"
#include "verify/layers/search.h"
#include "verify/limits.h"
#include "verify/stand_in_layers.h"
#include "verify/unfusing.h"

namespace onnxhone {
namespace {

// The work after which a search for inputs that fit gives up, in the time of a multiply-add.
constexpr int64_t max_search_work = 40 * cheap_work;
constexpr size_t least_search_trials = 4;

// The operators that we cannot run, as a reason. Empty if there are none.
std::string unsupported_operators(const Model& model, std::string_view role) {
  Strings labels;
  for (const Node* node : unsupported_nodes(model)) labels.push_back(operator_label(*node));
  if (labels.empty()) return "";
  return text_of("onnxhone cannot run the ", labels.size() == 1 ? "operator " : "operators ",
                 join(labels, ", "), " in the ", role, ".");
}

std::string sentence(const std::string& text) { return text.ends_with('.') ? text : text + '.'; }

// The trials of one verification.
class Series {
 public:
  Series(const Model& original, const Model& candidate, const Interface& interface,
         const VerifyOptions& options)
      : options_(options),
        generator_(original, options.inputs, interface.overridable, options.limits.bytes),
        judge_(original, candidate, interface, options),
        coverage_(generator_.output_freedom()) {
    if (options.layers) layers_.emplace(original, candidate, interface, options);
  }

  // `stand_ins` is null unless the models are those.
  Verification run(const StandIns* stand_ins) && {
    while (result_.reason.empty() && wants_trial()) run_trial();
    if (result_.reason.empty() && has_checked()) {
      result_.verdict = Verdict::equal;
    } else if (result_.reason.empty() && agreements_ > 0) {
      result_.reason =
          text_of("the original's outputs were constant on all inputs tried, so that they check nothing.",
                  generator_.advice());
    } else if (result_.reason.empty()) {
      result_.reason = text_of("no inputs were found that check anything.", generator_.advice(), "\nOn ",
                               result_.trials[0].inputs, ", ", sentence(result_.trials[0].skipped));
    }
    add_errors();
    if (result_.verdict == Verdict::equal) add_notes();
    if (layers_) layers_->add_to(result_);
    if (stand_ins) map_layers_back(*stand_ins, judge_.wrong_probes(), result_);
    return std::move(result_);
  }

 private:
  bool has_checked() const { return agreements_ > 0 && (compared_within_ || coverage_.checks_anything()); }

  bool wants_trial() const {
    if (generator_.is_exhausted()) return false;
    if (agreements_ >= generator_.least_draws() && has_checked()) return judge_.work() < cheap_work;
    return result_.trials.size() < least_search_trials || judge_.work() < max_search_work;
  }

  void announce(std::string_view activity) const {
    if (options_.progress) options_.progress(activity, share_done_);
  }

  Finding try_draw(const Draw& draw) {
    int runs = 0;
    return judge_.try_draw(draw, [&](std::string_view activity) {
      // A trial is two runs, and at times more.
      const double done = agreements_ + 1 - std::pow(0.6, runs++);
      share_done_ = std::max(share_done_, std::min(1.0, done / generator_.least_draws()));
      announce(activity);
    });
  }

  void run_trial() {
    Draw draw;
    Finding finding;
    try {
      draw = generator_.draw();
      finding = try_draw(draw);
    } catch (const Error& error) {
      finding = {Finding::kind_of(error, Finding::Kind::unsupported), cause_with_remedy(error)};
    } catch (const std::bad_alloc&) {
      finding = {Finding::Kind::too_costly, "there is not enough memory"};
    }
    if (finding.kind == Finding::Kind::agrees && !coverage_.add(finding.outputs)) {
      finding = {Finding::Kind::misfit, "the original's outputs are all NaN or empty"};
    }
    if (layers_) layers_->examine(draw, finding, [&](std::string_view activity) { announce(activity); });
    Trial& trial = result_.trials.emplace_back(to_text(draw));
    if (finding.kind == Finding::Kind::differs) {
      result_.verdict = Verdict::different;
      result_.witness = draw.feeds;
      result_.reason =
          text_of(sentence(finding.cause), draw.feeds.empty() ? "" : text_of("\nInputs: ", draw, "."));
    } else if (finding.kind == Finding::Kind::agrees) {
      ++agreements_;
      compared_within_ |= finding.compared_within;
      generator_.accept();
    } else {
      trial.skipped = finding.cause;
      if (finding.kind == Finding::Kind::unsupported && !draw.is_empty)
        result_.reason = sentence(finding.cause);
      // A later draw may be past the limits by its larger sizes alone.
      if (finding.kind == Finding::Kind::too_costly && result_.trials.size() == 1) {
        result_.reason = sentence(finding.cause) + generator_.advice_on_cost();
      }
      generator_.reject();
    }
  }

  void add_errors() {
    result_.outputs = judge_.errors();
    for (const OutputError& output : result_.outputs) {
      result_.max_absolute_error = std::max(result_.max_absolute_error, output.max_absolute);
      result_.max_relative_error = std::max(result_.max_relative_error, output.max_relative);
      result_.error_ratio = std::max(result_.error_ratio, output.error_ratio);
    }
  }

  void add_notes() {
    result_.notes = judge_.notes();
    Strings unchecked;
    for (size_t i = 0; i < result_.outputs.size(); ++i) {
      if (!coverage_.is_checked(i)) unchecked.push_back(quote(result_.outputs[i].name));
    }
    if (unchecked.empty()) return;
    result_.notes.push_back(text_of("These outputs were always NaN, empty or constant: ",
                                    join(unchecked, ", "), ".", generator_.advice()));
  }

  const VerifyOptions& options_;
  InputGenerator generator_;
  Judge judge_;
  std::optional<LayerSearch> layers_;
  Verification result_;
  Coverage coverage_;
  bool compared_within_ = false;
  int agreements_ = 0;
  double share_done_ = 0;
};

Verification run_series(const Model& original, const Model& candidate, const Interface& interface,
                        const VerifyOptions& options, const StandIns* stand_ins = nullptr) {
  // A tolerance is about the values that the kernels really give.
  const bool unfuses = !options.rtol && !options.atol;
  const std::optional<Model> ours = unfuses ? unfuse_quantized(original, candidate) : std::nullopt;
  const std::optional<Model> theirs = unfuses ? unfuse_quantized(candidate, original) : std::nullopt;
  return Series(ours ? *ours : original, theirs ? *theirs : candidate, interface, options).run(stand_ins);
}

// A node that has no partner ends the series only if it runs: it may be in a branch that the candidate
// dropped.
Verification verify_in_part(const StandIns& models, const Interface& interface,
                            const VerifyOptions& options) {
  Verification result =
      run_series(models.original.model, models.candidate.model, interface, options, &models);
  if (result.verdict == Verdict::different && models.is_guess) {
    result = {.reason =
                  "the models differ if the nodes that onnxhone cannot run are paired in their order, "
                  "which is a guess. Give their results the same names in both models.",
              .trials = std::move(result.trials)};
  }
  result.partial = true;
  result.notes.insert(result.notes.begin(), models.notes.begin(), models.notes.end());
  std::erase_if(result.witness,
                [&](const NamedDatum& feed) { return std::ranges::count(models.made_up, feed.name) > 0; });
  return result;
}

Verification verify_paired(const Model& original, const Model& candidate, const Interface& interface,
                           const VerifyOptions& options) {
  std::string reason = unsupported_operators(original, "original");
  if (reason.empty()) reason = unsupported_operators(candidate, "candidate");
  if (reason.empty()) return run_series(original, candidate, interface, options);
  std::optional<StandIns> models;
  try {
    models = add_stand_ins(original, candidate, interface);
  } catch (const Error& error) {
    return {.reason = text_of(reason, "\nNothing can stand in for it: ", sentence(error.what()))};
  }
  if (models) return verify_in_part(*models, interface, options);
  return {.reason = reason + " The other model has no node with the same attributes and constants."};
}

}  // namespace

std::string to_text(Verdict verdict) {
  if (verdict == Verdict::not_checked) return "not_checked";
  return verdict == Verdict::equal ? "equal" : "different";
}

Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options) {
  check_input_spec(original, options.inputs);
  require(options.rtol.value_or(0) >= 0 && options.atol.value_or(0) >= 0,
          "--rtol and --atol must not be negative.");
  const Interface interface = pair_interfaces(original, candidate);
  if (!interface.mismatch.empty()) return {.verdict = Verdict::different, .reason = interface.mismatch};

  Verification result = verify_paired(original, candidate, interface, options);
  result.notes.insert(result.notes.begin(), interface.notes.begin(), interface.notes.end());
  if (result.layers) name_layer_nodes(*original.graph, *result.layers);
  if (result.verdict == Verdict::different && result.layers && !result.layers->first_difference())
    result.notes.emplace_back(
        "No layer differs by enough on its own, so the difference builds up over several.");
  return result;
}

}  // namespace onnxhone
