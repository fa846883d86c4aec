#include "optimizer/rules/attention/shaping.h"

#include "optimizer/match.h"
#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {

Dims joined(std::span<const Dim> front, std::span<const Dim> back) {
  Dims all(front.begin(), front.end());
  all.insert(all.end(), back.begin(), back.end());
  return all;
}

Dims padded(const Dims& shape, size_t rank) {
  return joined(Dims(rank - std::min(rank, shape.size()), 1), shape);
}

Dims stack_shape(const Value& x) { return {x.shape()->begin(), x.shape()->end() - 2}; }

Dims matrix_shape(const Value& x) { return {x.shape()->end() - 2, x.shape()->end()}; }

const Value* before_reshaping(const Value& x, const Dims& shape) {
  const Value* value = &x;
  while (value->type().shape != shape) {
    if (!value->producer() || !is_reshaping(*value->producer())) return nullptr;
    value = &value->producer()->input(0);
  }
  return value;
}

Shaper::Shaper(Patch& patch, const Values& sources)
    : patch_(patch), sources_(patch.model().graph->required_inputs()) {
  sources_.insert(sources_.end(), sources.begin(), sources.end());
}

const Value& Shaper::reshaped(const Value& x, const Dims& shape) const {
  if (const Value* earlier = before_reshaping(x, shape)) return *earlier;
  if (const Value* moved = in_shape(patch_, x, shape)) return *moved;
  return patch_.add(Op::Reshape, {x, shape_operand(shape)}, {{"allowzero", 1}});
}

const Value& Shaper::expanded(const Value& x, const Dims& shape) const {
  const Value* result = &x;
  Dims operand = padded(*x.shape(), shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    operand[axis] = operand[axis] == shape[axis] ? 1 : shape[axis];
  if (*x.shape() != shape) result = &patch_.add(Op::Expand, {x, shape_operand(operand)});
  return *result;
}

const Value& Shaper::size_list(const Dim& size) const {
  if (size.is_constant()) return patch_.ints({*size.constant()});
  for (const Value* source : sources_) {
    if (!source->shape()) continue;
    const int64_t axis = std::ranges::find(*source->shape(), size) - source->shape()->begin();
    if (axis < source->rank()) return patch_.add(Op::Shape, {source}, {{"start", axis}, {"end", axis + 1}});
  }
  fail("no tensor at hand has the size ", size);
}

const Value& Shaper::shape_operand(const Dims& shape) const {
  Values sizes;
  for (const Dim& size : shape) sizes.push_back(&size_list(size));
  return patch_.add(Op::Concat, std::move(sizes), {{"axis", 0}});
}

}  // namespace onnxhone
