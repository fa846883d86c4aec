// FlexAttention: attention with subgraphs that modify the scores and the probabilities.
#include <array>

#include "ir/convert.h"
#include "kernels/attention/attend.h"
#include "kernels/attention/family.h"
#include "kernels/attention/shapes.h"
#include "kernels/control/bodies.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/math/elementwise.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

constexpr std::string_view modifiers[] = {"score_mod", "prob_mod"};

AttentionShape flex_sizes(const Dims& query, const Dims& key, const Dims& value) {
  return {HeadShape::of(query, "the query"), HeadShape::of(key, "the key"),
          HeadShape::of(value, "the value")};
}

// The type that the modifiers take.
ElementType modifier_type(const Node& node, ElementType query) {
  return softmax_precision(node).value_or(is_half(query) ? ElementType::float32 : query);
}

void flex_shape(ShapeCall& call) {
  const auto shape = [&](int input) { return call.type(input).shape.value_or(Dims(4, Dim::unknown())); };
  const AttentionShape sizes = flex_sizes(shape(0), shape(1), shape(2));
  const Type scores = Type::tensor(modifier_type(call.node(), call.element_type(0)), sizes.scores());
  for (const std::string_view name : modifiers) {
    if (!call.node().attribute(name)) continue;
    check_arity(call.node(), name, 1, 1);
    const Type result = call.infer_body(name, {{.type = scores}}).front().type;
    require(!conflict(result, scores), name, " must give ", scores, ", not ", result);
  }
  call.set_shape(0, sizes.result());
}

Tensor modified(const KernelCall& call, std::string_view name, const Tensor& x) {
  if (!call.node().attribute(name)) return x;
  check_arity(call.node(), name, 1, 1);
  ElementType type = modifier_type(call.node(), call.input(0).type());
  // A float64 run widens the modifier too, which only the type of its result shows.
  if (x.type() == ElementType::float64 && type != x.type() &&
      call.infer_body(name, std::array{Type::tensor(type)}).front().element == x.type())
    type = x.type();
  const Datum result = std::move(call.run_body(name, {temporary_as(call, x, type)}).front());
  require(result.is_tensor() && result.tensor().type() == type && result.tensor().shape() == x.shape(), name,
          " must give ", type, x.shape(), ", not ", result);
  return converted(result.tensor(), x.type());
}

// The modifiers see all scores at once.
Tensor attend_in_steps(const KernelCall& call, const Attention& attention, const AttentionShape& sizes) {
  const Shape shape = *to_constants(sizes.scores());
  const int64_t groups = attention.keys.count();
  // The queries of the heads that share their keys are the rows of one matrix.
  const auto grouped = [&](const Tensor& x) {
    return x.reshaped({shape[0], groups, shape[1] / groups * shape[2], x.dim(3)});
  };
  const Tensor products = multiply(call, {.a = grouped(attention.queries.tensor),
                                          .b = attention.keys.tensor,
                                          .transpose_b = true,
                                          .scale = attention.effective_scale()});
  const Tensor scores = modified(call, "score_mod", products.reshaped(shape));
  Tensor weights = call.temporary(scores.type(), shape);
  dispatch(floats, scores.type(), [&]<class T>() {
    call.build().loops<T>().vectors.softmax({shape[0] * shape[1] * shape[2], shape[3], 1},
                                            scores.values<T>().data(), weights.writable<T>().data(),
                                            call.team());
  });
  return multiply(call, {.a = grouped(modified(call, "prob_mod", weights)), .b = attention.values.tensor})
      .reshaped(*to_constants(sizes.result()));
}

void flex_kernel(KernelCall& call) {
  const Node& node = call.node();
  const ElementType given = call.input(0).type();
  require(is_ordinary_float(given) && call.input(1).type() == given && call.input(2).type() == given,
          "the query, key and value must be floats of one type");
  const auto shape = [&](int input) { return to_dims(call.input(input).shape()); };
  const AttentionShape sizes = flex_sizes(shape(0), shape(1), shape(2));
  const bool wide = given == ElementType::float64 || softmax_precision(node) == ElementType::float64;
  const ElementType type = wide ? ElementType::float64 : ElementType::float32;
  const auto heads = [&](int input) { return Heads::of(temporary_as(call, call.input(input), type)); };
  Attention attention{heads(0), heads(1), heads(2)};
  if (const auto* scale = node.find<float>("scale")) attention.scale = *scale;

  Tensor y = call.temporary(type, *to_constants(sizes.result()));
  if (node.bodies().empty() || y.size() == 0) {
    attend(call, attention, Heads::of(y));
  } else {
    y = attend_in_steps(call, attention, sizes);
  }
  call.set_output(0, temporary_as(call, y, given));
}

}  // namespace

Operators flex_operators() {
  return {{.name = "FlexAttention",
           .shape = flex_shape,
           .kernel = flex_kernel,
           .traits = Trait::self_typed,
           .domain = "ai.onnx.preview"}};
}

}  // namespace onnxhone
