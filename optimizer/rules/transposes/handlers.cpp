#include "optimizer/rules/transposes/handlers.h"

#include <algorithm>
#include <array>

#include "ir/convert.h"
#include "ir/signature.h"
#include "kernels/reduction/axes.h"
#include "optimizer/elementwise.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

// The ranks of input 0 and of result 0 are known.
struct Request {
  const Node& node;
  const Value& value;
  const Order& order;

  int64_t rank() const { return *node.input(0).rank(); }
  int64_t axis() const { return resolve_axis(node.get<int64_t>("axis"), rank()); }
  // Where an axis of the value ends up.
  int64_t moved(int64_t axis) const { return inverse_order(order).at(axis); }
  Ints moved(const Ints& axes) const { return composed(inverse_order(order), resolve_axes(axes, rank())); }
  // Input 0 and the results all take the order.
  Move alike(Attributes parameters = {}) const {
    return {.inputs = {order}, .results = order, .parameters = std::move(parameters)};
  }
};

using Answer = std::optional<Move>;

Ints sorted(Ints axes) {
  std::ranges::sort(axes);
  return axes;
}

bool are_last(const Ints& axes, int64_t rank) {
  return std::ranges::all_of(axes, [&](int64_t axis) { return axis >= rank - std::ssize(axes); });
}

bool keeps_axes_from(const Order& order, int64_t first) {
  return std::ranges::equal(std::span(order).subspan(first),
                            std::span<const int64_t>(count_up(std::ssize(order))).subspan(first));
}

Ints all_but(const Ints& axes, int64_t rank) {
  Ints others = count_up(rank);
  std::erase_if(others, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  return others;
}

// For an operator with a wide side, of this rank, and a narrow side that lacks `axes`: the order of the wide
// side, given that of either. Where there is a choice, `axes` stay in their places.
Order widened(const Order& order, const Ints& axes, int64_t rank) {
  if (std::ssize(order) == rank) return order;
  const Ints others = all_but(axes, rank);
  require(others.size() == order.size(), "an operand has the wrong rank");
  Order wide = count_up(rank);
  for (size_t i = 0; i < order.size(); ++i) wide[others.at(i)] = others.at(order[i]);
  return wide;
}

Order narrowed(Order wide, const Ints& axes) {
  std::erase_if(wide, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  for (int64_t& axis : wide)
    axis -= std::ranges::count_if(axes, [axis](int64_t gone) { return gone < axis; });
  return wide;
}

// The view of an operand that broadcasts against tensors in this order. One of a lower rank stays as low as
// it can, which is how runtimes know a bias.
View broadcast_view(const Dims& shape, const Order& order) {
  View own = count_up(std::ssize(shape));
  if (own.size() == order.size()) return order;
  View aligned = canonical(own, shape);
  aligned.insert(aligned.begin(), order.size() - own.size(), unit_axis);
  View view = composed(aligned, order);
  if (view == aligned) return own;
  view.erase(view.begin(), std::ranges::find_if(view, [](int64_t axis) { return axis != unit_axis; }));
  return view;
}

// A list with an entry for each axis, or two runs of them. With "axes", those change instead.
Answer with_lists(const Request& request, std::initializer_list<std::string_view> lists) {
  const Query query(request.node);
  // Resize takes an empty list for one that is left out.
  const bool is_resize = request.node.is(Op::Resize);
  const std::optional<Ints> axes = query.ints("axes");
  if (query.has("axes") && !(is_resize && axes == Ints{}))
    return axes ? Answer(request.alike({{"axes", request.moved(*axes)}})) : std::nullopt;
  Move move = request.alike();
  for (const std::string_view name : lists) {
    const Parameter list = find_parameter(request.node, name);
    if (!list) continue;
    Ints positions = request.order;
    if (name == "pads" || name == "roi") {
      for (const int64_t axis : request.order) positions.push_back(request.rank() + axis);
    }
    if (list.input && is_resize) {
      const std::optional<Shape> length = request.node.input(*list.input).type().static_shape();
      if (length == Shape{0}) continue;
      if (length != Shape{std::ssize(positions)}) return std::nullopt;
    }
    move.lists.push_back({name, std::move(positions)});
  }
  return move;
}

Answer unary(const Request& request) { return request.alike(); }

Answer broadcasting(const Request& request) {
  const int64_t rank = *request.node.output().rank();
  Move move{.results = widened(request.order, count_up(rank - std::ssize(request.order)), rank)};
  for (const Value* input : request.node.inputs()) {
    if (!input || !input->shape()) return std::nullopt;
    move.inputs.emplace_back(broadcast_view(*input->shape(), move.results));
  }
  return move;
}

Answer expand(const Request& request) {
  const int64_t rank = *request.node.output().rank();
  if (request.node.input(1).type().static_shape() != Shape{rank}) return std::nullopt;
  const Order order = widened(request.order, count_up(rank - std::ssize(request.order)), rank);
  return Move{.inputs = {broadcast_view(*request.node.input(0).shape(), order)},
              .results = order,
              .lists = {{"shape", order}}};
}

// Operators that combine the elements along an axis like it to be the last.
Answer along_axis(const Request& request) {
  const std::optional<Ints> given = Query(request.node).ints("axis");
  if (!given || given->size() != 1) return std::nullopt;
  const Ints axis = resolve_axes(*given, request.rank()), moved = request.moved(axis);
  Move move = request.alike({{"axis", moved[0]}});
  move.is_slower = are_last(axis, request.rank()) && moved != axis;
  return move;
}

// Operators that treat each slice across an axis as a whole like it not to be the last.
Answer across_axis(const Request& request) {
  const int64_t moved = request.moved(request.axis());
  Move move = request.alike({{"axis", moved}});
  move.is_slower = moved == request.rank() - 1 && moved != request.axis();
  return move;
}

Answer across_axis_of_all_inputs(const Request& request) {
  Answer move = across_axis(request);
  move->inputs.assign(request.node.input_count(), request.order);
  return move;
}

// Before opset 13, a line spans all axes from `axis` on, and Hardmax takes the first of equal elements in it.
Answer softmax(const Request& request) {
  if (request.node.opset() >= 13) return along_axis(request);
  const Ints line = all_but(count_up(request.axis()), request.rank()), moved = request.moved(line);
  const bool fits = request.node.is(Op::Hardmax) ? moved == line : sorted(moved) == line;
  return fits ? Answer(request.alike()) : std::nullopt;
}

// Runtimes fuse a spelled-out normalization only on the last axes.
bool is_part_of_normalization(const Node& node) {
  const Value& x = node.input(0);
  const Node* square = x.producer();
  const Node* reader = node.output().sole_reader();
  return node.is(Op::ReduceMean) &&
         ((square &&
           (square->is(Op::Pow) || (square->is(Op::Mul) && &square->input(0) == &square->input(1)))) ||
          (reader && reader->is(Op::Sub) && &reader->input(0) == &x));
}

Answer reduction(const Request& request) {
  const Node& node = request.node;
  const int64_t rank = request.rank();
  const bool finds_index = node.is(Op::ArgMax) || node.is(Op::ArgMin);
  const std::optional<Ints> axes = finds_index ? Ints{request.axis()} : reduced_axes(node);
  if (!axes) return std::nullopt;
  const Ints dropped = node.flag("keepdims") ? Ints{} : *axes;
  const Order order = widened(request.order, dropped, rank);
  const Ints moved = sorted(composed(inverse_order(order), *axes));
  Move move{.inputs = {order},
            .results = narrowed(order, dropped),
            .is_slower = are_last(*axes, rank) && !are_last(moved, rank)};
  if (move.is_slower && node.flag("keepdims") && is_part_of_normalization(node)) return std::nullopt;
  if (moved != *axes)
    move.parameters = {finds_index ? Attribute{"axis", moved[0]} : Attribute{"axes", moved}};
  return move;
}

Answer squeeze(const Request& request) {
  const bool adds = request.node.is(Op::Unsqueeze);
  const Dims& wide_shape = *(adds ? request.node.output() : request.node.input(0)).shape();
  const int64_t rank = std::ssize(wide_shape);
  const Query query(request.node);
  // Without "axes", Squeeze finds the axes of size 1 wherever they are.
  std::optional<Ints> axes = query.ints("axes");
  if (!query.has("axes") && to_constants(wide_shape))
    axes = all_but(canonical(count_up(rank), wide_shape), rank);
  if (!axes || axes->empty()) return std::nullopt;
  axes = resolve_axes(*axes, rank);
  const Order wide = widened(request.order, *axes, rank), narrow = narrowed(wide, *axes);
  return Move{.inputs = {adds ? narrow : wide},
              .results = adds ? wide : narrow,
              .parameters = {{"axes", sorted(composed(inverse_order(wide), *axes))}}};
}

Answer slice(const Request& request) {
  const Query query(request.node);
  const std::optional<Dims> starts = query.elements("starts");
  std::optional<Ints> axes = query.ints("axes");
  if (!query.has("axes") && starts) axes = count_up(std::ssize(*starts));
  if (!axes) return std::nullopt;
  const Ints moved = request.moved(*axes);
  if (!request.node.has_input(1)) return request.alike({{"axes", moved}});
  return request.alike({{"axes", converted(Tensor::list(moved), query.element_type(1))}});
}

Answer pad(const Request& request) { return with_lists(request, {"pads"}); }

Answer tile(const Request& request) { return with_lists(request, {"repeats"}); }

// Runtimes interpolate only images with the batch and the channels in front.
Answer resize(const Request& request) {
  const Query query(request.node);
  const Tensor given = query.constant("scales");
  const std::vector<double> scales = given ? to_doubles(given) : std::vector<double>();
  Ints axes = resolve_axes(query.ints("axes").value_or(Ints{}), request.rank());
  if (axes.empty()) axes = count_up(request.rank());
  // A scale such as 1.25 keeps the size of a short axis, but not its elements.
  const auto is_kept = [&](int64_t axis) {
    const size_t position = std::ranges::find(axes, axis) - axes.begin();
    return (position >= scales.size() || scales[position] == 1) &&
           (*request.node.input(0).shape())[axis] == (*request.node.output().shape())[axis];
  };
  const bool is_image = request.rank() >= 4 && is_kept(request.order[0]) && is_kept(request.order[1]);
  if (!is_image && request.node.get<std::string>("mode") != "nearest") return std::nullopt;
  Answer move = with_lists(request, {"roi", "scales", "sizes"});
  if (move) move->is_slower = !is_image;
  return move;
}

// The axes of the indices stay together in the result, in the place of the axis that they index.
Answer gather(const Request& request) {
  const Value &data = request.node.input(0), &indices = request.node.input(1);
  if (!indices.rank() || &data == &indices) return std::nullopt;
  const int64_t axis = request.axis(), count = *indices.rank();
  Order data_order = count_up(request.rank()), index_order = count_up(count);
  if (&request.value == &data) {
    data_order = request.order;
  } else if (&request.value == &indices) {
    index_order = request.order;
  } else if (count == 0) {
    data_order = widened(request.order, {axis}, request.rank());
  } else {
    Ints block(count);
    std::ranges::generate(block, [next = axis]() mutable { return next++; });
    index_order = narrowed(request.order, all_but(block, std::ssize(request.order)));
    data_order = narrowed(request.order, Ints(block.begin() + 1, block.end()));
  }
  // A table stays as it is, with its rows in one piece.
  if (data.constant() && !std::ranges::is_sorted(data_order)) return std::nullopt;

  Move move = *across_axis({request.node, data, data_order});
  move.inputs.emplace_back(index_order);
  move.results.clear();
  for (const int64_t own : data_order) {
    if (own != axis) move.results.push_back(own < axis ? own : own + count - 1);
    for (int64_t i = 0; own == axis && i < count; ++i) move.results.push_back(axis + index_order[i]);
  }
  return move;
}

Answer quantization(const Request& request) {
  const Value& scale = request.node.input(1);
  if (request.node.get<int64_t>("block_size", 0) > 0) return across_axis_of_all_inputs(request);
  if (scale.rank() == 0 || scale.type().static_shape() == Shape{1}) return request.alike();
  return scale.rank() == 1 && request.node.attribute("axis") ? across_axis(request) : std::nullopt;
}

Answer shape(const Request& request) {
  const int64_t rank = request.rank();
  const auto bound = [&](std::string_view name, int64_t fallback) {
    const int64_t axis = request.node.get<int64_t>(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  if (&request.value != &request.node.input(0)) return std::nullopt;
  Move move{.inputs = {request.order}, .results = count_up(*request.node.output().rank())};
  if (request.node.is(Op::Size)) return move;
  move.sizes.emplace();
  for (int64_t axis = bound("start", 0); axis < bound("end", rank); ++axis)
    move.sizes->push_back(request.moved(axis));
  return move;
}

// The product with one matrix treats all rows alike.
Answer matmul(const Request& request) {
  const bool fits = request.node.input(1).rank() == 2 && keeps_axes_from(request.order, request.rank() - 1);
  return fits ? Answer(request.alike()) : std::nullopt;
}

Answer normalization(const Request& request) {
  const int64_t normalized = request.rank() - request.axis();
  const auto is_shared = [&](const Value* weight) {
    return !weight || (weight->rank() && weight->rank() <= normalized);
  };
  const bool fits = keeps_axes_from(request.order, request.axis()) &&
                    std::ranges::all_of(std::span(request.node.inputs()).subspan(1), is_shared);
  return fits ? Answer(request.alike()) : std::nullopt;
}

enum class Ranks : uint8_t {
  // Input 0 and the results have one rank, and only an order of that rank is asked for.
  same,
  any,
};

struct Handler {
  Answer (*answer)(const Request&) = nullptr;
  Ranks ranks = Ranks::same;
  // Where elements are combined, their order may matter.
  Accuracy accuracy = Accuracy::exact;
};

std::array<Handler, op_count> make_handlers() {
  std::array<Handler, op_count> table;
  const auto set = [&](Handler handler, std::initializer_list<Op> ops) {
    for (const Op op : ops) table[static_cast<size_t>(op)] = handler;
  };
  using enum Op;
  for (const Op op : unary_operators) set({unary}, {op});
  for (const Op op : broadcasting_operators) set({broadcasting, Ranks::any}, {op});
  set({unary}, {CastLike});
  set({expand, Ranks::any}, {Expand});
  set({across_axis}, {Split});
  set({across_axis_of_all_inputs}, {Concat, GatherElements});
  set({gather, Ranks::any}, {Gather});
  set({slice}, {Slice});
  set({pad}, {Pad});
  set({tile}, {Tile});
  set({squeeze, Ranks::any}, {Squeeze, Unsqueeze});
  set({shape, Ranks::any}, {Shape, Size});
  set({quantization}, {QuantizeLinear, DequantizeLinear});
  set({along_axis}, {TopK});
  set({softmax}, {Hardmax});
  set({reduction, Ranks::any}, {ArgMax, ArgMin});

  constexpr Accuracy rounding = Accuracy::rounding;
  set({reduction, Ranks::any, rounding}, {ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax,
                                          ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare});
  set({along_axis, Ranks::same, rounding}, {CumProd, CumSum, LpNormalization});
  set({softmax, Ranks::same, rounding}, {LogSoftmax, Softmax});
  set({resize, Ranks::same, rounding}, {Resize, Upsample});
  set({matmul, Ranks::same, rounding}, {MatMul});
  set({normalization, Ranks::same, rounding}, {LayerNormalization, RMSNormalization});
  return table;
}

const Handler& handler_of(const Node& node) {
  static const std::array<Handler, op_count> handlers = make_handlers();
  return handlers[static_cast<size_t>(node.op())];
}

// Whether the move has `value` in this order, and a view of the right rank for everything else.
bool serves(const Move& move, const Request& request) {
  const Node& node = request.node;
  bool found = request.value.producer() == &node && move.results == request.order;
  for (int i = 0; i < std::ssize(move.inputs); ++i) {
    if (!node.has_input(i) || !move.inputs[i]) continue;
    const Value& input = node.input(i);
    const View& view = *move.inputs[i];
    if (!input.shape() || std::ranges::any_of(view, [&](int64_t axis) { return axis >= input.rank(); }))
      return false;
    found = found || (&input == &request.value &&
                      canonical(view, *input.shape()) == canonical(request.order, *input.shape()));
  }
  return found && std::ranges::all_of(node.outputs(), [&](const Value* output) {
           return !output->is_used() || output->rank() == std::ssize(move.results);
         });
}

}  // namespace

std::optional<Move> find_move(const Node& node, const Value& value, const Order& order, Accuracy accuracy) {
  const Handler& handler = handler_of(node);
  if (!handler.answer || handler.accuracy > accuracy) return std::nullopt;
  if (!node.input(0).rank() || !node.output().rank()) return std::nullopt;
  const bool has_one_rank =
      node.input(0).rank() == std::ssize(order) && node.output().rank() == std::ssize(order);
  if (handler.ranks == Ranks::same && !has_one_rank) return std::nullopt;
  const Request request{node, value, order};
  Answer move = handler.answer(request);
  return move && serves(*move, request) ? move : std::nullopt;
}

Accuracy accuracy_of_moving(const Node& node) { return handler_of(node).accuracy; }

}  // namespace onnxhone
