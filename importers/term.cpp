#include "importers/term.h"

#include "importers/emitter.h"
#include "importers/movement.h"
#include "ir/convert.h"

namespace onnxhone::importers {

const Dims& Term::dims() const {
  require(value_->shape(), "it needs the rank of ", quote(value_->name),
          ", which is unknown. Fixed sizes from --input-shape may tell it");
  return *value_->shape();
}

int64_t Term::fixed_size(int64_t axis) const {
  const std::optional<int64_t> size = dim(axis).constant();
  require(size.has_value(), "it needs a fixed size on axis ", axis, " of ", quote(value_->name),
          ", which is ", value_->type(), ". Give --input-shape");
  return *size;
}

void Term::require_rank(int64_t wanted) const {
  require(rank() == wanted, quote(value_->name), " must have rank ", wanted, ", but is ", value_->type(),
          ". Check the shape of the input, or give --input-shape");
}

std::optional<Ints> Term::known_ints() const {
  const std::optional<Dims> elements = elements_of(value_->fact, true);
  return elements ? to_constants(*elements) : std::nullopt;
}

Ints Term::fixed_ints(std::string_view role) const {
  std::optional<Ints> values = known_ints();
  require(values.has_value(), "its ", role, " must be constant integers, which ", quote(value_->name),
          " is not");
  return std::move(*values);
}

int64_t Term::fixed_int(std::string_view role) const {
  const Ints values = fixed_ints(role);
  require(values.size() == 1, "its ", role, " must be one number, not ", values.size());
  return values[0];
}

Term Term::constant(Tensor tensor) const { return {*emitter_, emitter_->constant(std::move(tensor))}; }

Term Term::like(double number) const { return constant(converted(Tensor::scalar(number), type())); }

Terms emit_many(Op op, const Terms& inputs, Attributes parameters, int64_t output_count) {
  require(!inputs.empty(), "it has no input");
  Values values;
  for (const Term& input : inputs) values.push_back(input ? &input.value() : nullptr);
  while (!values.back()) values.pop_back();
  Emitter& emitter = inputs[0].emitter();
  Terms results;
  for (const Value* output :
       emitter.add(op, std::move(values), std::move(parameters), output_count).outputs())
    results.emplace_back(emitter, *output);
  return results;
}

Term emit(Op op, const Terms& inputs, Attributes parameters) {
  return emit_many(op, inputs, std::move(parameters), 1)[0];
}

Term cast(Term x, ElementType type) {
  return x.type() == type ? x : emit(Op::Cast, {x}, {{"to", static_cast<int64_t>(type)}});
}

Term clip(Term x, double low, double high) { return emit(Op::Clip, {x, x.like(low), x.like(high)}); }

Term power(Term x, double exponent) { return exponent == 1 ? x : emit(Op::Pow, {x, x.like(exponent)}); }

Term at_least(Term a, Term b) {
  if (a.opset() >= 12) return emit(Op::GreaterOrEqual, {a, b});
  return emit(Op::Or, {emit(Op::Greater, {a, b}), emit(Op::Equal, {a, b})});
}

Term dense(Term x, Term weight, Term bias, bool is_transposed) {
  if (x.rank() == 2) return emit(Op::Gemm, {x, weight, bias}, {{"transB", int64_t{is_transposed}}});
  const Term product = emit(Op::MatMul, {x, is_transposed ? transpose(weight, {1, 0}) : weight});
  return bias ? product + bias : product;
}

Term reduce(Op op, Term x, const Ints& axes, bool keep_dims) {
  return axes.empty() ? x : emit(op, {x}, {{"axes", axes}, {"keepdims", int64_t{keep_dims}}});
}

Term softmax(Term x, int64_t axis, Op op) {
  axis = resolve_axis(axis, x.rank());
  if (x.opset() >= 13 || axis == x.rank() - 1) return emit(op, {x}, {{"axis", axis}});
  // The older operator spans all axes from this one on.
  return swap_axes(softmax(swap_axes(x, axis, -1), -1, op), axis, -1);
}

}  // namespace onnxhone::importers
