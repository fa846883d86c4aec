#include "optimizer/rules/layout/parts.h"

#include <numeric>

#include "kernels/movement/split.h"
#include "optimizer/match.h"

namespace onnxhone {

bool Part::takes_all_but(int64_t axis) const {
  for (int64_t other = 0; other < std::ssize(ranges); ++other) {
    if (other != axis && !ranges[other].is_whole((*whole->shape())[other])) return false;
  }
  return true;
}

bool Part::is_stretch_of(int64_t axis) const {
  const SliceRange& range = ranges.at(axis);
  return range.step == 1 && at_most(range.start, range.end) && takes_all_but(axis);
}

std::optional<Part> part_of(const Value& value) {
  const Node* node = value.producer();
  if (!node || !(node->is(Op::Slice) || node->is(Op::Split)) || !node->input(0).shape()) return std::nullopt;
  Part part{&node->input(0)};
  if (node->is(Op::Slice)) {
    part.ranges = slice_ranges(Query(*node));
    for (SliceRange& range : part.ranges) {
      if (range.count == 1 && range.step != 1) range = {range.start, range.start + 1, 1, 1};
    }
    return part;
  }

  for (const Dim& size : *part.whole->shape()) part.ranges.push_back({0, size, 1, size});
  const Dims sizes = split_sizes(Query(*node));
  const Dim start = std::accumulate(sizes.begin(), sizes.begin() + value.index(), Dim(0));
  const Dim& count = sizes[value.index()];
  part.ranges[seam_axis(*node, std::ssize(part.ranges))] = {start, start + count, 1, count};
  return part;
}

const Value& slice_along(Patch& patch, const Value& x, int64_t axis, int64_t start, int64_t end) {
  return patch.add(Op::Slice, {x}, {{"starts", Ints{start}}, {"ends", Ints{end}}, {"axes", Ints{axis}}});
}

const Node& split_along(Patch& patch, const Value& x, int64_t axis, const Ints& sizes) {
  return patch.add_node(Op::Split, {x}, {{"axis", axis}, {"split", sizes}}, static_cast<int>(sizes.size()));
}

bool are_long_rows(const Dim& length, ElementType type) {
  constexpr int64_t least_bits = 1024;
  return length.is_known() && !below(length * stored_bits(type), least_bits);
}

}  // namespace onnxhone
