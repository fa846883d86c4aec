#include "verify/generator.h"

#include "interpreter/feeds.h"
#include "ir/hash.h"

namespace onnxhone {
namespace {

using enum ValueStyle;

constexpr int max_variants = 8;
// After those, each of the first few symbols is 0 in turn.
constexpr int64_t max_empty_draws = 4;
constexpr size_t max_listed_inputs = 6;

// What to try, in turn, until the model runs.
struct Remedy {
  ValueStyle style;
  int64_t scale;
  int rank;
  bool avoids_ones = false;
};
constexpr Remedy remedies[] = {
    {typical, 1, 2},    {typical, 1, 1}, {typical, 1, 3, true},  {bits, 1, 2}, {typical, 8, 4},
    {ones, 1, 1, true}, {zeros, 1, 0},   {counting, 1, 3, true}, {bits, 8, 4}, {typical, 32, 2, true}};

// What to try, in turn, once it does.
constexpr ValueStyle styles[max_variants] = {typical, typical, wide, edges, nans, typical, edges, wide};

bool is_switch(const Type& type) {
  return type.kind == Type::Kind::optional || type.element == ElementType::boolean;
}

// Each switch flips between the first two draws, and any three in a row meet in all ways within eight.
bool switch_position(int draw, size_t index) {
  return (draw + (index % 3 > 0 ? draw >> index % 3 : 0)) % 2 == 0;
}

bool is_always_empty(const Type& type) { return type.shape && std::ranges::count(*type.shape, Dim(0)) > 0; }

}  // namespace

std::string to_text(const Draw& draw) {
  Strings parts;
  for (const NamedDatum& feed : std::span(draw.feeds).first(std::min(draw.feeds.size(), max_listed_inputs))) {
    parts.push_back(text_of(printable(feed.name), " ", feed.datum));
  }
  if (draw.feeds.size() > parts.size())
    parts.push_back(text_of("and ", draw.feeds.size() - parts.size(), " more"));
  return parts.empty() ? "no inputs" : join(parts, ", ");
}

InputGenerator::InputGenerator(const Model& model, const InputSpec& spec, std::set<std::string> overridable,
                               int64_t max_bytes)
    : graph_(*model.graph),
      spec_(spec),
      overridable_(std::move(overridable)),
      max_bytes_(max_bytes),
      sizes_(model, spec),
      demands_(find_demands(sizes_.graph())) {
  for (const Value* input : inputs_for(graph_, spec.feeds)) fed_.insert(input);
  Values varied;
  for (size_t i = 0; i < graph_.inputs().size(); ++i) {
    const Value& input = *graph_.inputs()[i];
    if (!is_generated(input)) continue;
    has_freedom_ |= !is_always_empty(*input.stored.type);
    has_switch_ |= is_switch(*input.stored.type);
    const auto range = spec.ranges.find(input.name);
    const bool is_pinned = range != spec.ranges.end() && range->second.low == range->second.high;
    // The draws of indices span all that is valid, so no others would do better.
    const Demand& demand = demands_.inputs[i];
    const bool is_spanned = demand.elements || (range == spec.ranges.end() && !demand.at_most.empty());
    if (!is_pinned && !is_spanned) varied.push_back(sizes_.graph().inputs()[i]);
  }
  outputs_ = find_output_freedom(sizes_.graph(), varied);
  for (OutputFreedom& output : outputs_) output.is_fixed |= !has_freedom_;
}

bool InputGenerator::is_generated(const Value& input) const {
  if (input.constant() || fed_.contains(&input)) return false;
  return !input.initializer() || overridable_.contains(input.name) || spec_.ranges.contains(input.name);
}

ValueStyle InputGenerator::style() const {
  if (remedies[misfits_].style != typical) return remedies[misfits_].style;
  if (variant_ >= max_variants) return typical;
  return styles[variant_] == nans && !(demands_.defines_nan && spec_.ranges.empty()) ? typical
                                                                                     : styles[variant_];
}

std::optional<Datum> InputGenerator::sample(size_t index, Sampler& sampler) {
  const Value& input = *graph_.inputs()[index];
  const Demand& demand = demands_.inputs[index];
  const auto range = spec_.ranges.find(input.name);
  if (range != spec_.ranges.end()) return sampler.sample(sizes_.input_type(index), demand, &range->second);
  if (input.initializer()) {
    const bool is_real = is_ordinary_float(input.initializer()->type());
    const bool is_varied = overriding_ == Overriding::all ||
                           (overriding_ == Overriding::plain_floats && is_real && !demand.domain);
    if (variant_ % 2 == 0 || variant_ >= max_variants || !is_varied) return std::nullopt;
    overrode_ = true;
    if (is_real || is_switch(sizes_.input_type(index))) return sampler.vary(*input.initializer());
  }
  return sampler.sample(sizes_.input_type(index), demand, nullptr);
}

Draw InputGenerator::draw() {
  const Remedy& remedy = remedies[misfits_];
  const bool is_empty = variant_ >= max_variants;
  const Sizes sizes =
      is_empty
          ? sizes_.choose_empty(variant_ - max_variants, remedy.scale)
          : sizes_.choose(
                {.variant = variant_ ^ remedy.avoids_ones, .scale = remedy.scale, .checked = any_rejected_});
  Draw draw{spec_.feeds, style(), is_empty};
  Sampler sampler(
      {.seed = mix_hash(mix_hash(1, spec_.seed), draws_), .style = draw.style, .rank = remedy.rank}, sizes,
      demands_.words, max_bytes_);
  overrode_ = false;
  for (size_t i = 0, switches = 0; i < graph_.inputs().size(); ++i) {
    const Value& input = *graph_.inputs()[i];
    if (!is_generated(input)) continue;
    if (is_switch(*input.stored.type)) sampler.set_switch(switch_position(draws_, switches++));
    const auto describe = [&] { return text_of("cannot generate the input ", quote(input.name)); };
    if (std::optional<Datum> datum = in_context(describe, [&] { return sample(i, sampler); })) {
      draw.feeds.push_back({input.name, std::move(*datum)});
    }
  }
  ++draws_;
  return draw;
}

void InputGenerator::accept() { ++variant_; }

void InputGenerator::reject() {
  any_rejected_ = true;
  if (variant_ == 0) {
    ++misfits_;
  } else if (overrode_) {
    overriding_ = overriding_ == Overriding::all ? Overriding::plain_floats : Overriding::none;
  } else {
    ++variant_;
  }
}

bool InputGenerator::is_exhausted() const {
  return (draws_ > 0 && !has_freedom_) || misfits_ == std::size(remedies) ||
         variant_ == max_variants + std::min(std::ssize(sizes_.symbols()), max_empty_draws);
}

int InputGenerator::least_draws() const {
  return sizes_.symbols().empty() && overridable_.empty() && !has_switch_ ? 1 : 2;
}

std::string InputGenerator::advice_on_cost() const {
  return sizes_.symbols().empty() ? "" : " Smaller sizes (--dim NAME=N) may fit.";
}

std::string InputGenerator::advice() const {
  if (!has_freedom_) return "";
  return text_of(" Give inputs with --inputs, or ",
                 sizes_.symbols().empty() ? "" : "sizes with --dim NAME=N and ",
                 "bounds with --range NAME=LOW:HIGH.");
}

}  // namespace onnxhone
