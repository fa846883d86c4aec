#include "optimizer/rules/attention/channel_view.h"

#include "ir/convert.h"
#include "kernels/movement/slice.h"
#include "kernels/movement/split.h"
#include "kernels/movement/transpose.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

constexpr int64_t max_channels = 1 << 16;

// The value's shape with `axes` set to 1.
std::optional<Shape> channel_shape(const Value& value, const Ints& axes) {
  Dims shape = *value.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  return to_constants(shape);
}

// Position p along axis i of a result is position starts[a] + p * steps[a] along axis a = axes[i] of the
// input.
struct Selection {
  explicit Selection(int64_t rank) : axes(count_up(rank)), starts(rank, 0), steps(rank, 1) {}

  Ints axes, starts, steps;
};

std::optional<Selection> slice_selection(const Node& slice) {
  Selection selection(*slice.input(0).rank());
  for (size_t axis = 0; const SliceRange& range : slice_ranges(Query(slice))) {
    if (!range.start.is_constant() || !range.step.is_constant()) return std::nullopt;
    selection.starts[axis] = *range.start.constant();
    // The step to a second position that is not there may be too large to multiply.
    selection.steps[axis++] = range.count == 1 ? 1 : *range.step.constant();
  }
  return selection;
}

std::optional<Selection> split_selection(const Node& split, int index) {
  Selection selection(*split.input(0).rank());
  const Dims sizes = split_sizes(Query(split));
  const std::optional<Ints> before = to_constants(std::span(sizes).first(index));
  if (!before) return std::nullopt;
  int64_t& start = selection.starts[seam_axis(split, *split.input(0).rank())];
  for (const int64_t size : *before) start = checked_add(start, size);
  return selection;
}

std::optional<Selection> gather_selection(const Node& gather) {
  const Dims& shape = *gather.input(0).shape();
  const int64_t axis = resolve_axis(gather.get<int64_t>("axis"), std::ssize(shape));
  const Tensor* index = gather.input(1).constant();
  if (!index || index->rank() != 0 || !shape[axis].is_constant()) return std::nullopt;
  Selection selection(std::ssize(shape));
  selection.starts[axis] = resolve_axis(to_int(*index), *shape[axis].constant());
  selection.axes.erase(selection.axes.begin() + axis);
  return selection;
}

std::optional<Selection> selection_of(const Value& result) {
  const Node& node = *result.producer();
  if (node.is(Op::Slice)) return slice_selection(node);
  if (node.is(Op::Split)) return split_selection(node, result.index());
  if (node.is(Op::Gather)) return gather_selection(node);
  if (!node.is(Op::Transpose)) return std::nullopt;
  Selection selection(*result.rank());
  selection.axes = permutation(Query(node));
  return selection;
}

std::optional<ChannelView> through_selection(const ChannelView& view, const Value& input,
                                             const Selection& selection) {
  ChannelView earlier{&input};
  for (const int64_t axis : view.axes) {
    const int64_t source = earlier.axes.emplace_back(selection.axes[axis]);
    if (selection.steps[source] != 1 || (*input.shape())[source] != (*view.value->shape())[axis])
      return std::nullopt;
  }
  const std::optional<Shape> input_shape = channel_shape(input, earlier.axes);
  if (!input_shape) return std::nullopt;
  const Shape shape = channel_shape(*view.value, view.axes).value();
  const Ints strides = strides_of(*input_shape);
  int64_t first = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) first += selection.starts[axis] * strides[axis];
  for (int64_t rest : view.channels) {
    int64_t& channel = earlier.channels.emplace_back(first);
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      const int64_t source = selection.axes[axis];
      channel += rest % shape[axis] * selection.steps[source] * strides[source];
    }
  }
  return earlier;
}

// An axis survives if the input has one of its size with as many positions before it. Any axis of size 1 can
// stand for another.
std::optional<ChannelView> through_reshaping(const ChannelView& view, const Value& input) {
  const std::span<const Dim> from = *input.shape();
  const std::span<const Dim> to = *view.value->shape();
  ChannelView earlier{&input, {}, view.channels};
  for (const int64_t axis : view.axes) {
    const auto is_the_same = [&](int64_t source) {
      return from[source] == to[axis] && std::ranges::count(earlier.axes, source) == 0 &&
             (to[axis] == 1 || product(from.first(source)) == product(to.first(axis)));
    };
    const Ints sources = count_up(std::ssize(from));
    const auto source = std::ranges::find_if(sources, is_the_same);
    if (source == sources.end()) return std::nullopt;
    earlier.axes.push_back(*source);
  }
  return channel_shape(input, earlier.axes) ? std::optional(std::move(earlier)) : std::nullopt;
}

}  // namespace

std::optional<ChannelView> ChannelView::of(const Value& value, Ints axes) {
  const std::optional<Shape> shape = channel_shape(value, axes);
  const int64_t count = shape ? element_count(*shape) : 0;
  if (count == 0 || count > max_channels) return std::nullopt;
  return ChannelView{&value, std::move(axes), count_up(count)};
}

std::optional<ChannelView> ChannelView::earlier() const {
  const Node* node = value->producer();
  if (!node || !node->has_input(0) || !node->input(0).shape()) return std::nullopt;
  if (is_reshaping(*node)) return through_reshaping(*this, node->input(0));
  const std::optional<Selection> selection = selection_of(*value);
  return selection ? through_selection(*this, node->input(0), *selection) : std::nullopt;
}

int64_t ChannelView::width() const { return element_count(channel_shape(*value, axes).value()); }

}  // namespace onnxhone
