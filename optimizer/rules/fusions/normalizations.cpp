// (x - mean(x)) / sqrt(variance + epsilon) * scale + bias, and its relatives.
#include <cmath>

#include "ir/convert.h"
#include "kernels/reduction/axes.h"
#include "optimizer/match.h"
#include "optimizer/rules/fusions/family.h"
#include "optimizer/rules/fusions/formula.h"

namespace onnxhone {
namespace {

// A normalization that has no scale needs one of ones. This bounds what that adds to the file.
constexpr int64_t max_unit_scale = 1 << 14;

// The mean of x over the axes from `axis` on, which stay as axes of size 1.
struct Mean {
  const Node& node;
  const Value& x;
  int64_t axis;
};

std::optional<Mean> as_mean(const Value& value) {
  const auto [coefficient, powers] = as_product(value);
  const Node* node = powers.size() == 1 && powers[0].exponent == 1 ? powers[0].base->producer() : nullptr;
  if (!node || !(node->is(Op::ReduceMean) || node->is(Op::ReduceSum)) || !node->flag("keepdims"))
    return std::nullopt;
  const Value& x = node->input(0);
  const std::optional<Ints> axes = reduced_axes(*node);
  if (!axes || axes->empty() || axes->front() + std::ssize(*axes) != x.rank()) return std::nullopt;
  const std::optional<int64_t> count =
      node->is(Op::ReduceMean) ? 1 : product(std::span(*x.shape()).last(axes->size())).constant();
  if (!count || !is_about(coefficient * static_cast<double>(*count), 1, x.element_type()))
    return std::nullopt;
  return Mean{*node, x, axes->front()};
}

// The d in d * d.
const Value* root_of_square(const Value& square) {
  const auto [coefficient, powers] = as_product(square);
  if (coefficient != 1 || powers.empty() || powers.front().base != powers.back().base) return nullptr;
  const auto is_even_share = [&](const Product::Power& power) {
    return power.exponent * static_cast<double>(powers.size()) == 2;
  };
  return powers.size() <= 2 && std::ranges::all_of(powers, is_even_share) ? powers[0].base : nullptr;
}

// scale / sqrt(mean(deviation²) + epsilon), perhaps times one more value.
struct Normalizer {
  Mean variance;
  const Value& deviation;
  double epsilon;
  // The factors beside the root.
  Values others;
};

std::optional<Normalizer> as_normalizer(const Value& value) {
  const auto [coefficient, powers] = as_product(value);
  const auto root = std::ranges::find(powers, -0.5, &Product::Power::exponent);
  if (coefficient != 1 || root == powers.end()) return std::nullopt;
  const Line guarded = as_line(*root->base);
  const Node* sum = root->base->producer_if(Op::Add);
  const std::optional<WithConstant> terms = sum ? split_off_constant(*sum) : std::nullopt;
  const std::optional<Mean> variance =
      as_mean(terms && guarded.x != root->base ? terms->variable : *root->base);
  const Value* deviation = variance ? root_of_square(variance->x) : nullptr;
  if (!deviation || !(guarded.offset >= 0)) return std::nullopt;
  Normalizer normalizer{*variance, *deviation, guarded.offset};
  for (const Product::Power& power : powers) {
    if (&power == &*root) continue;
    if (power.exponent != 1) return std::nullopt;
    normalizer.others.push_back(power.base);
  }
  return normalizer;
}

// The mean in x - mean(x).
std::optional<Mean> centering_of(const Value& deviation, int64_t axis) {
  const Node* difference = deviation.producer_if(Op::Sub);
  const std::optional<Mean> mean = difference ? as_mean(difference->input(1)) : std::nullopt;
  return mean && &mean->x == &difference->input(0) && mean->axis == axis ? mean : std::nullopt;
}

struct Normalization {
  Op op;
  const Value* x;
  int64_t axis;
  double epsilon;
  // The value that all this stands for.
  const Value* result;
  const Value* scale = nullptr;
  const Value* bias = nullptr;

  std::span<const Dim> row() const { return std::span(*x->shape()).subspan(axis); }
  // Whether it has an element for each of a row, and no more.
  bool fits_row(const Value& parameter) const {
    return broadcasts_into(parameter, *x->shape()) && parameter.rank() >= std::ssize(row()) &&
           std::ranges::equal(std::span(*parameter.shape()).last(row().size()), row()) &&
           product(*parameter.shape()) == product(row());
  }

  // Takes in the next node, if that is `next` with an operand that fits a row.
  const Value* take_operand(Op next) {
    const Node* reader = result->sole_reader();
    if (!reader || !reader->is(next) || &reader->graph() != &result->graph()) return nullptr;
    const Value& operand = reader->input(&reader->input(0) == result ? 1 : 0);
    if (!fits_row(operand)) return nullptr;
    result = &reader->output();
    return &operand;
  }

  // The operators compute in float32 themselves.
  void take_casts() {
    const Node* widening = x->producer_if(Op::Cast);
    const Node* narrowing = result->sole_reader();
    if (!widening || !narrowing || !narrowing->is(Op::Cast) || &narrowing->graph() != &result->graph())
      return;
    const Value& narrow = widening->input(0);
    if (narrow.element_type() != ElementType::float16 ||
        narrowing->output().element_type() != ElementType::float16 || !narrow.shape())
      return;
    x = &narrow;
    result = &narrowing->output();
  }
};

Outcome emit(Normalization fused, Patch& patch) {
  if (!below(0, product(fused.row()))) return declined("a row may be empty, which runtimes refuse");
  if (!fused.scale) {
    fused.take_casts();
    fused.scale = fused.take_operand(Op::Mul);
  }
  if (!fused.bias && fused.op == Op::LayerNormalization) fused.bias = fused.take_operand(Op::Add);
  if (!fused.scale) {
    const std::optional<Shape> row = to_constants(fused.row());
    if (!row || element_count(*row) > max_unit_scale)
      return declined("it has no scale, and its rows are long or of unknown size");
    fused.scale = &patch.constant(
        converted(Tensor::of(*row, std::vector(element_count(*row), 1.0)), fused.x->element_type()));
  }
  const Attributes parameters{{"axis", fused.axis - *fused.x->rank()},
                              {"epsilon", static_cast<float>(fused.epsilon)}};
  patch.require_fewer_nodes();
  return patch.replace(*fused.result, patch.add(fused.op, {fused.x, fused.scale, fused.bias}, parameters));
}

// deviation * normalizer
Outcome fuse_product(const Node& node, Patch& patch, Op op) {
  std::optional<Normalizer> normalizer =
      is_fusable(node.output().element_type()) ? as_normalizer(node.output()) : std::nullopt;
  if (!normalizer || std::erase(normalizer->others, &normalizer->deviation) != 1 ||
      normalizer->others.size() > 1)
    return no_match;
  const int64_t axis = normalizer->variance.axis;
  const std::optional<Mean> mean = centering_of(normalizer->deviation, axis);
  if (mean.has_value() != (op == Op::LayerNormalization)) return no_match;
  Normalization fused{op, mean ? &mean->x : &normalizer->deviation, axis, normalizer->epsilon,
                      &node.output()};
  if (!normalizer->others.empty()) fused.scale = normalizer->others[0];
  if (fused.scale && !fused.fits_row(*fused.scale)) return declined("the scale does not fit a row");
  patch.absorb(normalizer->variance.node);
  return emit(fused, patch);
}

// Keras distributes the product: x * normalizer + (bias - mean * normalizer)
Outcome fuse_distributed(const Node& sum, Patch& patch) {
  const Node* scaled = sum.input(0).producer_if(Op::Mul);
  const Node* shift = sum.input(1).producer_if(Op::Sub);
  const Node* scaled_mean = shift ? shift->input(1).producer_if(Op::Mul) : nullptr;
  if (!scaled || !scaled_mean || &scaled->input(1) != &scaled_mean->input(1) ||
      !is_fusable(sum.output().element_type()))
    return no_match;
  const std::optional<Normalizer> normalizer = as_normalizer(scaled->input(1));
  const std::optional<Mean> mean =
      normalizer ? centering_of(normalizer->deviation, normalizer->variance.axis) : std::nullopt;
  if (!mean || normalizer->others.size() != 1 || &scaled->input(0) != &mean->x ||
      &scaled_mean->input(0) != &normalizer->deviation.producer()->input(1))
    return no_match;
  const Normalization fused{Op::LayerNormalization, &mean->x,      mean->axis,
                            normalizer->epsilon,    &sum.output(), normalizer->others[0],
                            &shift->input(0)};
  if (!fused.fits_row(*fused.scale) || !fused.fits_row(*fused.bias))
    return declined("the scale or the bias does not fit a row");
  patch.absorb(normalizer->variance.node);
  return emit(fused, patch);
}

Outcome fuse_layer_normalization(const Node& node, Patch& patch) {
  return node.is(Op::Add) ? fuse_distributed(node, patch) : fuse_product(node, patch, Op::LayerNormalization);
}

Outcome fuse_rms_normalization(const Node& node, Patch& patch) {
  return fuse_product(node, patch, Op::RMSNormalization);
}

Outcome fuse_group_normalization(const Node& reshape, Patch& patch) {
  const Node* instance = reshape.input(0).producer_if(Op::InstanceNormalization);
  const Node* grouping = instance ? instance->input(0).producer_if(Op::Reshape) : nullptr;
  if (!grouping || !is_fusable(reshape.output().element_type())) return no_match;
  // The version of opset 18 has a scale per group, and was withdrawn.
  if (patch.opset() < 21) return declined("GroupNormalization needs opset 21");
  const Value& x = grouping->input(0);
  const Dims* grouped = grouping->output().shape();
  if (!have_same_shape(x, reshape.output()) || x.rank() < 3 || !grouped || grouped->size() < 3 ||
      (*grouped)[0] != (*x.shape())[0])
    return declined("the Reshapes do not group the channels and restore them");
  const int64_t channels = (*x.shape())[1].constant().value_or(0);
  const int64_t groups = (*grouped)[1].constant().value_or(0);
  if (channels == 0 || groups == 0 || channels % groups != 0)
    return declined("a group is not a whole number of channels");

  if (!below(0, product(*x.shape()))) return declined("the input may be empty, which runtimes refuse");

  Ints group_of_channel = count_up(channels);
  for (int64_t& channel : group_of_channel) channel /= channels / groups;
  const auto per_channel = [&](int input) -> const Value& {
    return patch.add(Op::Gather, {instance->input(input), patch.ints(group_of_channel)});
  };
  const Attributes parameters{{"num_groups", groups}, {"epsilon", instance->get<float>("epsilon")}};
  patch.absorb(*instance);
  patch.require_fewer_nodes();
  return patch.replace(reshape,
                       patch.add(Op::GroupNormalization, {x, per_channel(1), per_channel(2)}, parameters));
}

}  // namespace

Rules normalization_rules() {
  using enum Op;
  return {
      {"fuse-layer-normalization",
       "(x - mean) / sqrt(variance + epsilon) * scale + bias, over the last axes -> LayerNormalization, from "
       "opset 17",
       {Mul, Div, Add},
       fuse_layer_normalization,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-rms-normalization",
       "x / sqrt(mean(x * x) + epsilon) * scale, over the last axes -> RMSNormalization, from opset 23",
       {Mul, Div},
       fuse_rms_normalization,
       Stage::fuse,
       Accuracy::rounding},
      {"fuse-group-normalization",
       "Reshape into groups, InstanceNormalization, Reshape back -> GroupNormalization, from opset 21",
       {Reshape},
       fuse_group_normalization,
       Stage::fuse,
       Accuracy::rounding},
  };
}

}  // namespace onnxhone
