#include "verify/rounding.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "verify/chunks.h"

namespace onnxhone {
namespace {

constexpr int max_nudged_runs = 16;

// Two sound runs have about the same error, but the RMS of few elements scatters widely.
double max_ratio_for(double effective_count) { return 2 + 6 / std::sqrt(effective_count); }

class Measurement {
 public:
  Measurement(Suspect& suspect, const std::vector<Tensor>& exact_run, double leeway) : suspect_(suspect) {
    // Without a float64 run, the original stands in for it and the nudged runs alone give the noise.
    const Tensor* exact = tensor_in(exact_run);
    exact_ = exact ? *exact : suspect.original;
    error_ = error_against_exact(suspect.candidate);
    suspect.max_ratio = leeway * max_ratio_for(error_.effective_count);
    // The original may be exact by luck, but no result of arithmetic is expected to be.
    add_noise(error_.magnitude * epsilon_of(suspect.original.type()) / 4);
    add_noise(error_against_exact(suspect.original).rms);
  }

  void add_run(const std::vector<Tensor>& run) {
    const Tensor* tensor = tensor_in(run);
    if (tensor && !suspect_.is_rounding()) add_noise(error_against_exact(*tensor).rms);
  }

  // Whether further runs could still clear the suspect. The more have been made, the less the next may add.
  bool is_open(int runs) const {
    const double share = static_cast<double>(runs) / max_nudged_runs;
    return !suspect_.is_rounding() && (runs < 2 || suspect_.ratio * share * share <= suspect_.max_ratio);
  }

 private:
  const Tensor* tensor_in(const std::vector<Tensor>& run) const {
    const bool fits =
        suspect_.position < run.size() && run[suspect_.position].shape() == suspect_.original.shape();
    return fits ? &run[suspect_.position] : nullptr;
  }

  RunError error_against_exact(const Tensor& tensor) const {
    return error_of(tensor, exact_, suspect_.original, suspect_.candidate);
  }

  void add_noise(double rms) {
    noise_ = std::max(noise_, rms);
    suspect_.ratio = error_.rms == 0 ? 0 : error_.rms / noise_;
    suspect_.relative_noise = noise_ == 0 ? 0 : noise_ / error_.magnitude;
  }

  Suspect& suspect_;
  Tensor exact_;
  RunError error_;
  double noise_ = 0;
};

// Nudges four float32 at once, each with a xorshift generator of its own. A run nudges each operand of each
// node, so one element at a time would take many times as long as the run itself.
class LaneNudger {
 public:
  static constexpr size_t bytes = 16;

  explicit LaneNudger(std::mt19937_64& random) {
    for (size_t lane = 0; lane < bytes / sizeof(float); ++lane)
      state_[lane] = static_cast<uint32_t>(random()) | 1;
  }

  // `count` is at most `bytes`.
  void nudge(const std::byte* from, std::byte* to, size_t count) {
    state_ ^= state_ << 13;
    state_ ^= state_ >> 17;
    state_ ^= state_ << 5;
    // From -2^-23 to 2^-23.
    const Floats shares = __builtin_convertvector(std::bit_cast<Integers>(state_), Floats) * 0x1p-54F;
    Floats values{};
    std::memcpy(&values, from, count);
    const Floats sizes = values < 0 ? -values : values;
    const Integers has_fraction = (sizes < 0x1p23F) & ((sizes + 0x1p23F) - 0x1p23F != sizes);
    values = has_fraction ? values + values * shares : values;
    std::memcpy(to, &values, count);
  }

 private:
  using Floats [[gnu::vector_size(bytes)]] = float;
  using Integers [[gnu::vector_size(bytes)]] = int32_t;
  using Bits [[gnu::vector_size(bytes)]] = uint32_t;

  Bits state_{};
};

void nudge_float32(std::span<const std::byte> from, std::byte* to, std::mt19937_64& random) {
  LaneNudger nudger(random);
  const size_t rest = from.size() % LaneNudger::bytes, whole = from.size() - rest;
  for (size_t at = 0; at < whole; at += LaneNudger::bytes)
    nudger.nudge(&from[at], to + at, LaneNudger::bytes);
  if (rest > 0) nudger.nudge(&from[whole], to + whole, rest);
}

}  // namespace

// Whole numbers stay. They are mostly exact, and (1 - mask) * -1e38 would turn an ulp into noise that hides
// any fault. All numbers near overflow are whole.
Tensor nudged(Tensor tensor, std::mt19937_64& random) {
  if (tensor.type() == ElementType::float32) {
    const std::span<const std::byte> bytes = tensor.bytes();
    Tensor result = tensor.is_sole_owner() ? std::move(tensor) : Tensor(tensor.type(), tensor.shape());
    nudge_float32(bytes, result.writable_bytes().data(), random);
    return result;
  }
  const double epsilon = epsilon_of(tensor.type());
  return map_elements(tensor, [&](double value) {
    const double change = value * epsilon * (2 * unit_fraction(random()) - 1);
    return value == std::trunc(value) ? value : value + change;
  });
}

RunOptions in_float64(RunOptions options) {
  options.float64 = true;
  options.limits.bytes += std::min(options.limits.bytes, INT64_MAX - options.limits.bytes);
  return options;
}

std::string ratio_text(double ratio) {
  if (!std::isfinite(ratio)) return to_text(ratio);
  if (ratio >= 1e6) return "over a million";
  return to_text(ratio < 10 ? std::round(10 * ratio) / 10 : std::round(ratio));
}

void measure_against_rounding(std::span<Suspect> suspects, Rerun rerun, double leeway) {
  if (suspects.empty()) return;
  std::vector<Measurement> measurements;
  for (const std::vector<Tensor> exact = rerun(0); Suspect& suspect : suspects) {
    measurements.emplace_back(suspect, exact, leeway);
  }
  for (int runs = 0; runs < max_nudged_runs; ++runs) {
    if (std::ranges::none_of(measurements, [&](const Measurement& one) { return one.is_open(runs); })) return;
    const std::vector<Tensor> nudged = rerun(runs + 1);
    for (Measurement& measurement : measurements) measurement.add_run(nudged);
  }
}

}  // namespace onnxhone
