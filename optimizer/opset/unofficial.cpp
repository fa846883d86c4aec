// Operators that models use in ai.onnx although their opset does not define them: those that early ONNX
// marked as experimental, and those that runtimes had before the standard did.
#include "optimizer/opset/changes.h"

namespace onnxhone::opset {
namespace {

// Runtimes refuse the experimental operators from this opset on.
constexpr int withdrawn = 10;

const Value* number(const Draft& draft, std::string_view name, std::optional<float> fallback = {}) {
  const Node& node = draft.original();
  const float value = fallback ? node.get<float>(name, *fallback) : node.get<float>(name);
  return &draft.constant_like_input(Tensor::scalar(value), name);
}

void become(Draft& draft, Op op, Values inputs, Attributes attributes = {}) {
  draft.op = op;
  draft.inputs = std::move(inputs);
  draft.attributes = std::move(attributes);
}

void affine(Draft& draft) {
  const Value& product = draft.add(Op::Mul, {draft.inputs[0], number(draft, "alpha", 1)});
  become(draft, Op::Add, {&product, number(draft, "beta", 0)});
}

void scale(Draft& draft) { become(draft, Op::Mul, {draft.inputs[0], number(draft, "scale", 1)}); }

// alpha * f(beta * x)
template <Op Function>
void scaled_function(Draft& draft) {
  const Value& argument = draft.add(Op::Mul, {draft.inputs[0], number(draft, "beta")});
  become(draft, Op::Mul, {&draft.add(Function, {&argument}), number(draft, "alpha")});
}

// scale * x + bias[channel]
void image_scaler(Draft& draft) {
  const Floats bias = draft.original().get<Floats>("bias", {});
  if (bias.empty()) return scale(draft);
  const Value& product = draft.add(Op::Mul, {draft.inputs[0], number(draft, "scale", 1)});
  become(draft, Op::Add,
         {&product, &draft.constant_like_input(Tensor::of({std::ssize(bias), 1, 1}, bias), "bias")});
}

// "border" is left, top, right, bottom. "scale" is height, width, and takes the place of the last two
// borders.
void crop(Draft& draft) {
  const Ints& border = draft.original().get<Ints>("border");
  const Ints size = draft.original().get<Ints>("scale", {});
  require(border.size() == 4 && std::ranges::min(border) >= 0 && (size.empty() || size.size() == 2),
          "the border ", border, " or the scale ", size, " is not valid");
  const Ints starts{border[1], border[0]};
  Ints ends;
  for (const int i : {0, 1}) {
    const int64_t margin = border[3 - i];
    ends.push_back(size.empty() ? (margin == 0 ? INT64_MAX : -margin) : checked_add(starts[i], size[i]));
  }
  become(draft, Op::Slice,
         {draft.inputs[0], &draft.constant(Tensor::list(starts), "starts"),
          &draft.constant(Tensor::list(ends), "ends"), &draft.constant(Tensor::list(Ints{2, 3}), "axes")});
}

void dynamic_slice(Draft& draft) { draft.op = Op::Slice; }

void mean_variance_normalization(Draft& draft) {
  const Value* x = draft.inputs[0];
  const Attribute axes{"axes", draft.original().flag("across_channels") ? Ints{0, 1, 2, 3} : Ints{0, 2, 3}};
  if (draft.original().get<int64_t>("normalize_variance", 1) == 0)
    return become(draft, Op::Sub, {x, &draft.add(Op::ReduceMean, {x}, {axes})});
  become(draft, Op::MeanVarianceNormalization, {x}, {axes});
}

void layer_normalization(Draft& draft) {
  const ElementType data = draft.fact(0).type.element;
  const ElementType weights = draft.fact(1).type.element;
  require(data == weights || data == ElementType::undefined || weights == ElementType::undefined,
          "the standard operator needs a scale of the input's type");
}

void unchanged(Draft& /*draft*/) {}

struct Unofficial {
  std::string_view name;
  // The first opset in which the node cannot stay as it is.
  int opset;
  // Null if we know no equivalent.
  Change::Convert convert;
};

constexpr Unofficial unofficial[] = {{"Affine", withdrawn, affine},
                                     {"ConstantFill", withdrawn, nullptr},
                                     {"Crop", withdrawn, crop},
                                     {"DynamicSlice", withdrawn, dynamic_slice},
                                     {"GivenTensorFill", withdrawn, nullptr},
                                     {"GRUUnit", withdrawn, nullptr},
                                     {"ImageScaler", withdrawn, image_scaler},
                                     {"LayerNormalization", 17, layer_normalization},
                                     {"MeanVarianceNormalization", 9, mean_variance_normalization},
                                     {"ParametricSoftplus", withdrawn, scaled_function<Op::Softplus>},
                                     {"Scale", withdrawn, scale},
                                     {"ScaledTanh", withdrawn, scaled_function<Op::Tanh>},
                                     {"ThresholdedRelu", 10, unchanged}};

}  // namespace

void convert_unofficial(Draft& draft) {
  const Node& node = draft.original();
  const auto* entry = std::ranges::find(unofficial, node.op_type(), &Unofficial::name);
  if (entry == std::end(unofficial)) {
    require(!draft.builder.graph->opsets().schema("", node.op_type()).is_defined(), "opset ", node.opset(),
            " does not define the operator, so it may mean something else than the standard one");
  } else if (draft.target_opset() >= entry->opset) {
    require(entry->convert, "the operator was withdrawn at opset ", entry->opset);
    require(node.has_input(0), "it has no input");
    entry->convert(draft);
  }
}

}  // namespace onnxhone::opset
