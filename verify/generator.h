// A series of inputs for a model, which learns from those that turn out not to fit.
#pragma once

#include "verify/coverage.h"
#include "verify/sampler.h"
#include "verify/size_search.h"

namespace onnxhone {

struct Draw {
  std::vector<NamedDatum> feeds;
  ValueStyle style = ValueStyle::typical;
  // Whether a symbolic size is 0.
  bool is_empty = false;
};

// As in: x float32[2,3], mask int64[2,5]
std::string to_text(const Draw& draw);

class InputGenerator {
 public:
  // `overridable` names the inputs whose initializers some draws replace.
  InputGenerator(const Model& model, const InputSpec& spec, std::set<std::string> overridable,
                 int64_t max_bytes);

  Draw draw();
  // One of these follows each draw: whether the model ran on it, and gave something to compare.
  void accept();
  void reject();

  // Whether there is no point in another draw.
  bool is_exhausted() const;
  // The fewest draws that try each kind of freedom: sizes of 1 and others, both truth values, overrides.
  int least_draws() const;
  // In the order of the outputs.
  const std::vector<OutputFreedom>& output_freedom() const { return outputs_; }
  // The flags that would help where no draw fits.
  std::string advice() const;
  // The flag that would help where a draw is past the limits, if any would.
  std::string advice_on_cost() const;

 private:
  // Each failure of a draw with overrides takes the next step.
  enum class Overriding { all, plain_floats, none };

  bool is_generated(const Value& input) const;
  ValueStyle style() const;
  std::optional<Datum> sample(size_t index, Sampler& sampler);

  const Graph& graph_;
  const InputSpec& spec_;
  const std::set<std::string> overridable_;
  const int64_t max_bytes_;
  // The inputs that the spec gives.
  std::set<const Value*> fed_;
  SizeSearch sizes_;
  Demands demands_;
  std::vector<OutputFreedom> outputs_;
  bool has_freedom_ = false, has_switch_ = false;

  int draws_ = 0;
  // The draws since the first that fitted.
  int variant_ = 0;
  // The draws before it.
  size_t misfits_ = 0;
  bool any_rejected_ = false, overrode_ = false;
  Overriding overriding_ = Overriding::all;
};

}  // namespace onnxhone
