// Converters are written as formulas over terms. Each operation adds ONNX nodes, at whatever opset the model
// has, and fails if the shapes do not fit. An axis may count from the back.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"

namespace onnxhone::importers {

class Emitter;

// A value of the graph that is being built.
class Term {
 public:
  // An optional input that is left out.
  Term() = default;
  Term(Emitter& emitter, const Value& value) : emitter_(&emitter), value_(&value) {}

  explicit operator bool() const { return value_ != nullptr; }
  Emitter& emitter() const { return *emitter_; }
  const Value& value() const { return *value_; }
  int opset() const { return value_->graph().opsets().version(); }

  ElementType type() const { return value_->element_type(); }
  // These fail if the rank is unknown.
  const Dims& dims() const;
  int64_t rank() const { return std::ssize(dims()); }
  const Dim& dim(int64_t axis) const { return dims()[resolve_axis(axis, rank())]; }
  // Fails if the size is open.
  int64_t fixed_size(int64_t axis) const;
  void require_rank(int64_t wanted) const;

  // The elements of an integer tensor, if they are the same in every run.
  std::optional<Ints> known_ints() const;
  // The same, but these fail with `role`, as in "axis", if they are not.
  Ints fixed_ints(std::string_view role) const;
  int64_t fixed_int(std::string_view role) const;

  // New constants. `like` makes a scalar of this term's type.
  Term constant(Tensor tensor) const;
  Term ints(const Ints& values) const { return constant(Tensor::list(values)); }
  Term like(double number) const;

 private:
  Emitter* emitter_ = nullptr;
  const Value* value_ = nullptr;
};
using Terms = std::vector<Term>;

// The first input must be there.
Term emit(Op op, const Terms& inputs, Attributes parameters = {});
Terms emit_many(Op op, const Terms& inputs, Attributes parameters, int64_t output_count);

inline Term operator+(Term a, Term b) { return emit(Op::Add, {a, b}); }
inline Term operator-(Term a, Term b) { return emit(Op::Sub, {a, b}); }
inline Term operator*(Term a, Term b) { return emit(Op::Mul, {a, b}); }
inline Term operator/(Term a, Term b) { return emit(Op::Div, {a, b}); }
// These add nothing for a neutral number.
inline Term operator+(Term a, double b) { return b == 0 ? a : a + a.like(b); }
inline Term operator-(Term a, double b) { return b == 0 ? a : a - a.like(b); }
inline Term operator*(Term a, double b) { return b == 1 ? a : a * a.like(b); }
inline Term operator/(Term a, double b) { return b == 1 ? a : a / a.like(b); }

Term cast(Term x, ElementType type);
Term clip(Term x, double low, double high);
Term power(Term x, double exponent);
Term at_least(Term a, Term b);
inline Term where(Term condition, Term a, Term b) { return emit(Op::Where, {condition, a, b}); }
// x * weight + bias, along the last axis. The weight is [K, N], or [N, K] if it is transposed. The bias may
// be left out.
Term dense(Term x, Term weight, Term bias, bool is_transposed);
// With no axes, x stays as it is.
Term reduce(Op op, Term x, const Ints& axes, bool keep_dims = true);
// Softmax or LogSoftmax, along this axis alone.
Term softmax(Term x, int64_t axis, Op op = Op::Softmax);

}  // namespace onnxhone::importers
