#include "optimizer/rules/attention/mask.h"

#include <limits>

#include "ir/convert.h"
#include "optimizer/match.h"
#include "optimizer/rules/attention/bounds.h"

namespace onnxhone {
namespace {

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();
constexpr double lowest = std::numeric_limits<float>::lowest();
// Hides a key and absorbs its score as `lowest` does, but means nothing special to a runtime.
constexpr double very_low = lowest / 2;
// From here down, a number absorbs any score that is added to it.
constexpr double absorbing = -1e30;
// From here down, a number hides a key: scores of this size would be rounded to multiples of 64.
constexpr double hiding = -1e9;
// A bias within this bound does not bring back a key that is hidden.
constexpr double mild = 1e8;
// The same two for float16, in which no finite number absorbs a score.
constexpr double hiding_half = -65504;
constexpr double mild_half = 100;

// The elements by which a constant mask may outgrow the constants that it is made of.
constexpr int64_t allowed_growth = 1024;

// Whether a constant hides from each query just the keys after it, and adds nothing to the others.
bool is_causal(const Masking& masking, const Dims& shape, double threshold) {
  const Tensor* tensor = masking.operand->constant();
  const int64_t keys = shape.back().constant().value_or(0);
  if (!tensor || keys < 2 || tensor->rank() < 2 || shape.end()[-2] != keys ||
      matrix_shape(*masking.operand) != Dims{keys, keys})
    return false;
  for (int64_t i = 0; const double element : to_doubles(*tensor)) {
    const bool is_filled = (element != 0) == masking.fills_where_true;
    const double bias = !masking.fill ? element * masking.factor : is_filled ? *masking.fill : 0;
    const bool is_later = i % keys > i / keys % keys;
    if (!(is_later ? bias <= threshold : bias == 0)) return false;
    ++i;
  }
  return true;
}

bool is_within(const Value& bias, double bound) {
  const auto [low, high] = element_bounds(bias);
  return low >= -bound && high <= bound;
}

// Whether each row is shown to have an element above `floor`.
bool rows_rise_above(const Value& bias, double floor) {
  const Tensor* tensor = bias.constant();
  if (!tensor || tensor->rank() == 0) return element_bounds(bias).low > floor;
  const std::vector<double> elements = to_doubles(*tensor);
  for (auto row = elements.begin(); row != elements.end(); row += tensor->dim(-1)) {
    if (std::none_of(row, row + tensor->dim(-1), [&](double x) { return x > floor; })) return false;
  }
  return true;
}

class MaskBuilder {
 public:
  MaskBuilder(Patch& patch, const Shaper& shaper, const Dims& shape, ElementType type)
      : patch_(patch), shaper_(shaper), shape_(shape), type_(type) {}

  void apply(const Masking& masking, bool is_last) {
    const Value* operand = restacked(*masking.operand, masking.stack);
    if (masking.fill) return fill(*operand, *masking.fill, masking.fills_where_true, is_last);
    if (masking.factor != 1) operand = &patch_.add(Op::Mul, {operand, number(masking.factor)});
    const Value*& part = is_within(*operand, is_half(type_) ? mild_half : mild) ? mild_ : hiding_;
    part = sum(part, operand);
  }

  Mask finish(bool zeroes_nan, bool is_shared) {
    Mask mask;
    if (hiding_ && !rows_rise_above(*hiding_, is_half(type_) ? -mild_half : very_low)) {
      require(!is_half(type_), "a float16 mask may hide all keys from a query");
      hiding_ = lifted_choice(*hiding_);
      if (element_bounds(*hiding_).low < very_low) {
        require(is_shared || product(*hiding_->shape()) != product(shape_),
                "making so large a mask safe would take longer than the fusion saves");
        lift_rows(mask, zeroes_nan);
      }
    }
    const Value& bias = *sum(hiding_, mild_);
    Dims shape = padded(*bias.shape(), 2);
    std::copy(shape_.end() - 2, shape_.end(), shape.end() - 2);
    mask.bias = &shaper_.expanded(bias, shape);
    return mask;
  }

 private:
  const Value& number(double value) { return patch_.scalar(value, type_); }

  const Value* sum(const Value* a, const Value* b) {
    return a && b ? &patch_.add(Op::Add, {a, b}) : a ? a : b;
  }

  // An operand that broadcast against scores stacked in another way, as [batch, windows, heads] is to
  // [batch * windows, heads]. It is expanded only along the axes that are regrouped.
  const Value* restacked(const Value& operand, const Dims& from) {
    const Dims to(shape_.begin(), shape_.end() - 2);
    const auto [from_end, to_end] = std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
    const std::span<const Dim> regrouped(from.begin(), from_end.base());
    const Dims shape = padded(*operand.shape(), from.size() + 2);
    const Dims rest(shape.begin() + std::ssize(regrouped), shape.end());
    if (operand.rank() <= std::ssize(rest)) return &operand;
    if (product(std::span(shape).first(regrouped.size())) == 1) return &shaper_.reshaped(operand, rest);
    return &shaper_.reshaped(shaper_.expanded(operand, joined(regrouped, rest)),
                             joined(std::span(to.begin(), to_end.base()), rest));
  }

  // Where(keep, scores + bias, value) = scores + Where(keep, bias, value), if the value absorbs the scores.
  // One that only hides them may be lowered until it does, if nothing else is of its size.
  void fill(const Value& condition, double value, bool where_true, bool is_last) {
    require(value <= absorbing || (value <= hiding && is_last && !hiding_),
            "the value that replaces a masked score is not low enough to absorb it");
    const Value* filler = &number(value <= absorbing ? value : very_low);
    const Value* kept = hiding_ || mild_ ? sum(hiding_, mild_) : &number(0);
    hiding_ = &patch_.add(Op::Where, {condition, where_true ? filler : kept, where_true ? kept : filler});
    mild_ = nullptr;
  }

  // Where(keep, 0, lowest) -> Where(keep, 0, very_low), which costs no node. Any other bias is returned.
  const Value* lifted_choice(const Value& bias) {
    const Node* where = bias.producer_if(Op::Where);
    for (const int side : {1, 2}) {
      if (where && is_all(where->input(side), lowest) && is_within(where->input(3 - side), -absorbing)) {
        const Tensor& old = *where->input(side).constant();
        Values inputs = where->inputs();
        inputs[side] = &patch_.constant(Tensor::of(old.shape(), Floats(old.size(), very_low)));
        return &patch_.add(Op::Where, std::move(inputs));
      }
    }
    return &bias;
  }

  // Softmax does not change if a number is taken from a whole row. Taking a rounding error's worth of the
  // row's maximum leaves most rows as they are, lifts `lowest` by two steps, and turns -infinity into NaN.
  void lift_rows(Mask& mask, bool zeroes_nan) {
    const Value& bias = shaper_.reshaped(*hiding_, padded(*hiding_->shape(), 1));
    const Value& top = patch_.add(Op::ReduceMax, {bias}, {{"axes", Ints{-1}}});
    const Value& shift = patch_.add(Op::Mul, {top, number(std::numeric_limits<float>::epsilon())});
    hiding_ = &patch_.add(Op::Sub, {bias, shift});
    if (!zeroes_nan) return;
    const Value& sees_a_key = patch_.add(Op::Greater, {top, number(minus_infinity)});
    hiding_ = &patch_.add(Op::Where, {sees_a_key, hiding_, number(0)});
    mask.row_factors = &patch_.add(Op::Cast, {sees_a_key}, {{"to", static_cast<int64_t>(type_)}});
  }

  Patch& patch_;
  const Shaper& shaper_;
  const Dims& shape_;
  const ElementType type_;
  // The bias is their sum. They are kept apart because layers tend to share what hides keys, so that the
  // nodes that make it safe merge, but to have mild biases of their own.
  const Value* hiding_ = nullptr;
  const Value* mild_ = nullptr;
};

bool grows_the_file(const Value& bias, const std::vector<Masking>& maskings) {
  const std::optional<Shape> shape = bias.type().static_shape();
  int64_t allowed = allowed_growth;
  for (const Masking& masking : maskings) {
    if (!masking.operand->constant()) return false;
    allowed += masking.operand->constant()->size();
  }
  return shape && element_count(*shape) > allowed;
}

}  // namespace

Mask make_mask(Patch& patch, const Shaper& shaper, const Scores& scores, const Dims& shape, bool zeroes_nan) {
  const std::vector<Masking>& maskings = scores.maskings;
  const ElementType type = scores.product->output().element_type();
  if (maskings.empty()) return {};
  if (maskings.size() == 1 && is_causal(maskings[0], shape, is_half(type) ? hiding_half : hiding))
    return {.is_causal = true};

  MaskBuilder builder(patch, shaper, shape, type);
  for (const Masking& masking : maskings) builder.apply(masking, &masking == &maskings.back());
  const Mask mask = builder.finish(zeroes_nan, scores.shares_a_mask());
  require(!grows_the_file(*mask.bias, maskings), "the constant mask would have to be expanded");
  return mask;
}

}  // namespace onnxhone
