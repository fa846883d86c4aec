#include "api/repair.h"

#include <charconv>
#include <numeric>
#include <utility>

#include "ir/clone.h"
#include "verify/reference.h"

namespace onnxhone::api {
namespace {

bool differs(const Verification& verification) { return verification.verdict == Verdict::different; }

class Repairer {
 public:
  Repairer(const Model& original, Recipe recipe, const onnxhone::VerifyOptions& options)
      : original_(original),
        recipe_(std::move(recipe)),
        options_(options),
        reference_(original, options.run_options(), options.limits.bytes) {
    options_.reference = &reference_;
  }

  RepairReport run(Candidate& candidate, Verification& verification) && {
    while (differs(verification)) {
      if (report_.repairs.size() == max_repairs) {
        report_.failure = text_of("The search for faulty rewrites gave up after ", max_repairs, " of them.");
        break;
      }
      trials_.push_back(narrowest_trial(candidate, verification));
      if (!ban_faulty_rewrite(candidate.result.log, verification.reason)) break;
      candidate = make_candidate(clone(original_), recipe_);
      verification = check(candidate);
    }
    return std::move(report_);
  }

 private:
  // The cheapest verification that shows the difference: that on the witness alone, if it does.
  onnxhone::VerifyOptions narrowest_trial(const Candidate& candidate,
                                          const Verification& verification) const {
    onnxhone::VerifyOptions whole = options_;
    // Nobody sees the layers of a search.
    if (whole.layers) whole.layers.emplace();
    onnxhone::VerifyOptions narrow = whole;
    narrow.inputs = {.feeds = verification.witness, .seed = whole.inputs.seed};
    const bool suffices =
        !verification.witness.empty() && differs(verify_candidate(original_, candidate, narrow));
    return suffices ? narrow : whole;
  }

  Verification verify_after(size_t rewrites, Recipe recipe) const {
    recipe.optimizer.max_rewrites = rewrites;
    return verify_candidate(original_, make_candidate(clone(original_), recipe), trials_.back());
  }

  // Bisects the log. A later rewrite may hide a fault, so this finds some rewrite that turns a right model
  // into a wrong one, not always the first. False if the fault is in none.
  bool ban_faulty_rewrite(const std::vector<Rewrite>& log, std::string cause) {
    if (log.empty() || differs(verify_after(0, recipe_))) {
      report_.failure = blame_outside_rules();
      return false;
    }
    size_t right = 0, wrong = log.size();
    while (wrong - right > 1) {
      const size_t middle = std::midpoint(right, wrong);
      Verification probe = verify_after(middle, recipe_);
      if (differs(probe)) cause = std::move(probe.reason);
      (differs(probe) ? wrong : right) = middle;
    }
    const Rewrite& faulty = log[right];
    Ban ban{std::string(faulty.rule), faulty.site};
    if (std::ranges::any_of(report_.repairs, [&](const Repair& done) { return done.ban.rule == ban.rule; }))
      ban.site.reset();
    recipe_.optimizer.bans.push_back(ban);
    report_.repairs.push_back({std::move(ban), faulty.node, std::move(cause)});
    return true;
  }

  std::string blame_outside_rules() const {
    if (recipe_.opset && !differs(verify_after(0, {.optimizer = recipe_.optimizer})))
      return text_of("No rule is at fault: raising the opset to ", *recipe_.opset,
                     " makes the difference. Leave out --opset.");
    return "No rule is at fault: the result differs before the first rewrite.";
  }

  // In full, and on all inputs that showed a fault: a full verification need not draw them again.
  Verification check(const Candidate& candidate) const {
    Verification verification = verify_candidate(original_, candidate, options_);
    if (differs(verification)) return verification;
    for (const onnxhone::VerifyOptions& trial : trials_) {
      Verification again = verify_candidate(original_, candidate, trial);
      if (differs(again)) return again;
    }
    return verification;
  }

  const Model& original_;
  Recipe recipe_;
  onnxhone::VerifyOptions options_;
  // All probes of a search are on the same inputs, so the original need not run again for each.
  Reference reference_;
  // One for each search. The last is that of the search in hand.
  std::vector<onnxhone::VerifyOptions> trials_;
  RepairReport report_;
};

}  // namespace

RepairReport repair(const Model& original, const Recipe& recipe, const onnxhone::VerifyOptions& options,
                    Candidate& candidate, Verification& verification) {
  return Repairer(original, recipe, options).run(candidate, verification);
}

Ban parse_ban(std::string_view text) {
  const size_t at = text.find('@');
  if (at == std::string_view::npos) return {std::string(text)};
  Site site = 0;
  const auto [end, error] = std::from_chars(text.begin() + at + 1, text.end(), site);
  require(error == std::errc() && end == text.end(), "--skip: ", quote(text),
          " must be RULE, or RULE@SITE with the number that a repair gave.");
  return {std::string(text.substr(0, at)), site};
}

std::string ban_text(const Ban& ban) { return ban.site ? text_of(ban.rule, "@", *ban.site) : ban.rule; }

}  // namespace onnxhone::api
