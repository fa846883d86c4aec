#include "verify/demands.h"

#include <cmath>
#include <ranges>
#include <unordered_set>

#include "ir/convert.h"
#include "ir/signature.h"
#include "ir/traversal.h"
#include "verify/nodes.h"
#include "verify/operator_kinds.h"

namespace onnxhone {
namespace {

using enum Op;

constexpr Interval positive{0.25, 2};
// For trip counts, repeats and sizes.
constexpr int64_t largest_count = 4;
// A demand on a sum or a product says less about its terms with each step back.
constexpr int max_arithmetic_steps = 2;
constexpr size_t max_words = 64;
// Many inputs may meet in a value that has many readers. So they share a number of steps beyond their own
// readers.
constexpr int64_t shared_steps = 1'000'000, least_steps = 32;

std::optional<double> scalar_constant(const Value& value) {
  const Tensor* tensor = value.constant();
  if (!tensor || tensor->size() != 1 || tensor->type() == ElementType::string) return std::nullopt;
  return to_double(*tensor);
}

Dim size_along(const Value& value, int64_t axis) {
  const int64_t rank = value.rank().value_or(0);
  return -rank <= axis && axis < rank ? (*value.shape())[resolve_axis(axis, rank)] : Dim::unknown();
}

void bound(Demand& demand, int64_t least, Dim at_most) {
  demand.least = std::max(demand.least.value_or(least), least);
  demand.at_most.push_back(std::move(at_most));
}

// The shape of `data` as `target` can hold it: with ones put before it, or its first sizes merged.
std::optional<Dims> shape_to_fit(const Value& data, const Value& target) {
  const int64_t length = size_along(target, 0).constant().value_or(0);
  if (!data.shape() || length < 1 || length > max_symbolic_elements) return std::nullopt;
  Dims shape = *data.shape();
  while (std::ssize(shape) < length) shape.insert(shape.begin(), 1);
  for (; std::ssize(shape) > length; shape.erase(shape.begin())) shape[1] = shape[0] * shape[1];
  return shape;
}

void note_index(const Use& use, Demand& demand) {
  const Node& node = *use.node;
  const auto is = [&](int index, std::initializer_list<Op> ops) {
    return use.index == index && is_any(node, ops);
  };
  const auto size = [&](int64_t axis) { return size_along(node.input(0), axis); };
  if (is(1, {Gather, GatherElements, Scatter, ScatterElements})) {
    bound(demand, 0, size(node.get<int64_t>("axis", 0)) - 1);
  } else if (is(1, {GatherND, ScatterND})) {
    const int64_t depth =
        std::min(size_along(node.input(1), -1).constant().value_or(1), max_symbolic_elements);
    for (int64_t i = 0; i < depth; ++i) bound(demand, 0, size(node.get<int64_t>("batch_dims", 0) + i) - 1);
  } else if (is(1, {NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss})) {
    bound(demand, 0, size(1) - 1);
  } else if (is(2, {RoiAlign})) {
    bound(demand, 0, size(0) - 1);
  } else if (is(4, {RNN, GRU, LSTM})) {
    bound(demand, 1, size(node.flag("layout") ? 1 : 0));
  } else if (is(1, {ReverseSequence})) {
    bound(demand, 1, size(node.get<int64_t>("time_axis", 0)));
  } else if (is(1, {TopK})) {
    bound(demand, 1, min(size(node.get<int64_t>("axis", -1)), largest_count));
  } else if (is(1, {SequenceAt, SequenceErase}) || is(2, {SequenceInsert})) {
    bound(demand, 0, 1);
  } else if (is(0, {Loop, ConstantOfShape}) || is(1, {Tile, Range, OneHot, Expand}) || is(2, {Range}) ||
             is(3, {Resize}) || is(4, {Slice})) {
    bound(demand, 1, largest_count);
  } else if (is(1, {Pad, BitShift})) {
    bound(demand, 0, 2);
  }
}

// The inputs of this operator of com.microsoft that hold ids, each with the table that it indexes.
void note_embedding_ids(const Use& use, Demand& demand) {
  const Node& node = *use.node;
  if (node.op_type() != "EmbedLayerNormalization") return;
  for (const auto& [ids, table] : {std::pair(0, 2), {1, 4}, {8, 3}}) {
    if (use.index == ids && node.has_input(table)) bound(demand, 0, size_along(node.input(table), 0) - 1);
  }
}

// GroupQueryAttention is told the lengths that its other operands have.
void note_lengths(const Use& use, Demand& demand) {
  constexpr int last_positions = 5, total_length = 6, cos_cache = 7, position_ids = 9;
  const Node& node = *use.node;
  if (node.op_type() != "GroupQueryAttention") return;
  if (use.index == last_positions) demand.fill = attended_length(node) - 1;
  if (use.index == total_length) demand.fill = attended_length(node);
  if (use.index == position_ids && node.has_input(cos_cache))
    bound(demand, 0, size_along(node.input(cos_cache), 0) - attended_length(node));
}

// Exporters give that operator ReduceSum(mask) - 1, which must count all the new tokens.
bool counts_tokens(const Value& value, int steps_left) {
  return std::ranges::any_of(value.uses(), [&](const Use& use) {
    const Node& node = *use.node;
    if (node.op_type() == "GroupQueryAttention") return use.index == 5;
    const bool passes = use.index == 0 && is_any(node, {ReduceSum, Sub, Cast, Reshape, Squeeze, Unsqueeze});
    return passes && steps_left > 0 && counts_tokens(node.output(), steps_left - 1);
  });
}

void note_domain(const Use& use, Demand& demand) {
  const Node& node = *use.node;
  const auto is = [&](int index, std::initializer_list<Op> ops) {
    return use.index == index && is_any(node, ops);
  };
  const auto has_fractional_power = [&] {
    return std::fmod(scalar_constant(node.input(1)).value_or(0.5), 1) != 0;
  };
  std::optional<Interval> domain;
  if (is(0, {Log, Sqrt, Reciprocal, ReduceLogSum}) || is(1, {Div, Mod, QuantizeLinear, DequantizeLinear}) ||
      is(4, {BatchNormalization}) || (is(0, {Pow}) && has_fractional_power())) {
    domain = positive;
  } else if (is(0, {Acos, Asin, Atanh})) {
    domain = {-0.9, 0.9};
  } else if (is(0, {Bernoulli}) || is(1, {Dropout})) {
    domain = {0.1, 0.9};
  } else if (is(0, {Acosh}) || is(1, {Pow, Upsample}) || is(2, {Resize})) {
    domain = {1, 3};
  }
  if (!domain) return;
  const Interval earlier = demand.domain.value_or(*domain);
  const Interval common{std::max(earlier.low, domain->low), std::min(earlier.high, domain->high)};
  demand.domain = common.low < common.high ? common : earlier;
}

// Shapes and axes, of which few values are valid.
void note_elements(const Use& use, const Value& input, Demand& demand) {
  const Node& node = *use.node;
  if (use.index == 1 && is_any(node, {Reshape, Expand})) {
    demand.elements = shape_to_fit(node.input(0), input);
  } else if (find_parameter(node, "axes").input == use.index ||
             find_parameter(node, "axis").input == use.index) {
    const std::optional<Ints> shape = input.type().static_shape();
    if (shape && element_count(*shape) <= max_symbolic_elements) {
      demand.elements = to_dims(count_up(element_count(*shape)));
    }
  }
}

// 1 - mask, mask == 0, the mask as bool, or the operand that is called so.
bool reads_as_mask(const Use& use, const Value& input) {
  const Node& node = *use.node;
  if (node.op_type() == "EmbedLayerNormalization") return use.index == 7;
  if (node.is(Sub)) return use.index == 1 && scalar_constant(node.input(0)) == 1;
  return is_integer(input.element_type()) && is_any(node, {Cast, Equal}) &&
         node.output().element_type() == ElementType::boolean;
}

Demand find_demand(const Value& input, bool has_attention, int64_t steps_left) {
  Demand demand{.is_mask = input.element_type() == ElementType::boolean};
  std::vector<std::pair<const Value*, int>> pending{{&input, 0}};
  std::unordered_set<const Node*> passed;
  for (size_t next = 0; next < pending.size(); ++next) {
    const auto [value, arithmetic_steps] = pending[next];
    for (const Use& use : value->uses()) {
      if (value != &input && --steps_left < 0) break;
      const Node& node = *use.node;
      if (node.is_sink()) continue;
      note_index(use, demand);
      note_embedding_ids(use, demand);
      note_domain(use, demand);
      if (arithmetic_steps == 0) note_lengths(use, demand);
      if (node.is(ReduceSum) && counts_tokens(node.output(), 4)) demand.fill = 1;
      if (value == &input) note_elements(use, input, demand);
      demand.is_mask |= arithmetic_steps == 0 && reads_as_mask(use, input);

      const bool is_square = node.is(Mul) && &node.input(0) == &node.input(1);
      const bool computes = is_any(node, {Add, Mul, Sum, ReduceSum, ReduceMean}) && !is_square &&
                            arithmetic_steps < max_arithmetic_steps;
      const bool copies = moves_input(node, use.index) || (use.index == 0 && is_any(node, {Cast, CastLike}));
      if ((copies || computes) && passed.insert(&node).second) {
        for (const Value* result : node.outputs() | std::views::take(std::max<int64_t>(steps_left, 0)))
          pending.emplace_back(result, arithmetic_steps + computes);
      }
    }
  }
  demand.is_mask &= has_attention && input.rank() >= 2 && demand.at_most.empty();
  return demand;
}

void collect_words(const Node& node, Strings& words) {
  const auto add = [&](std::span<const std::string> more) {
    for (size_t i = 0; i < more.size() && words.size() < max_words; ++i) words.push_back(more[i]);
  };
  for (const Value* input : node.inputs()) {
    if (input && input->constant() && input->element_type() == ElementType::string) {
      add(input->constant()->values<std::string>());
    }
  }
  for (const Attribute& attribute : node.attributes) {
    const auto* list = std::get_if<Strings>(&attribute.content);
    if (list && attribute.name != "nodes_modes") add(*list);
  }
}

bool defines_nan(const Node& node) {
  return moves_input(node, 0) || is_any(node, {Constant, ConstantOfShape,
                                               Shape,    Add,
                                               Sub,      Mul,
                                               Div,      Neg,
                                               Abs,      Sqrt,
                                               Exp,      Log,
                                               Sum,      Equal,
                                               Less,     LessOrEqual,
                                               Greater,  GreaterOrEqual,
                                               Not,      And,
                                               Or,       Where,
                                               IsNaN,    IsInf});
}

}  // namespace

Dim attended_length(const Node& node) {
  return size_along(node.input(0), 1) + (node.has_input(3) ? size_along(node.input(3), 2) : 0);
}

Demands find_demands(const Graph& graph) {
  Demands demands{.words = {"", "a", "Word", "two words", "42", "naïve"}};
  bool has_attention = false;
  for_each_node(graph, [&](const Node& node) {
    has_attention |= node.is(Softmax) || node.op_type().ends_with("Attention");
    demands.defines_nan &= defines_nan(node);
    collect_words(node, demands.words);
  });
  auto categories = find_categories(graph);
  for (const Value* input : graph.inputs()) {
    const int64_t steps = least_steps + shared_steps / std::ssize(graph.inputs());
    demands.inputs.emplace_back(find_demand(*input, has_attention, steps)).categories =
        std::move(categories[input]);
  }
  return demands;
}

}  // namespace onnxhone
