// Concat(x[0::2, 0::2], x[1::2, 0::2], ...) -> SpaceToDepth(x), or Reshape(Transpose(Reshape(x)))
//
// Each input is one phase of a grid. Together they hold each element of x once.
#include "optimizer/rules/layout/phases.h"

#include "kernels/movement/split.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/parts.h"
#include "optimizer/rules/layout/runs.h"

namespace onnxhone {
namespace {

struct Grid {
  const Value* x = nullptr;
  Ints steps;
  // Of each input, on each axis.
  std::vector<Ints> starts;
};

std::optional<Grid> grid_of(const Node& concat) {
  Grid grid;
  for (const Value* input : concat.inputs()) {
    const Node* slice = input->producer_if(Op::Slice);
    if (!slice || !slice->input(0).shape()) return std::nullopt;
    const Value* x = &slice->input(0);
    Ints steps;
    Ints& starts = grid.starts.emplace_back();
    for (size_t axis = 0; const auto& [start, end, step, count] : slice_ranges(Query(*slice))) {
      const bool is_phase = start.is_constant() && step.constant() > 0 && below(start, step) &&
                            count * step == (*x->shape())[axis++];
      if (!is_phase) return std::nullopt;
      starts.push_back(*start.constant());
      steps.push_back(*step.constant());
    }
    if (grid.x && (x != grid.x || steps != grid.steps)) return std::nullopt;
    grid.x = x;
    grid.steps = steps;
  }
  return element_count(grid.steps) == concat.input_count() ? std::optional(grid) : std::nullopt;
}

// The axes whose phases the inputs count through, the slowest first. Nothing if they come in no such order.
std::optional<Ints> counting_order(const Grid& grid) {
  Ints axes;
  for (int64_t period = 1; period < std::ssize(grid.starts);) {
    const int64_t axis = std::ranges::find(grid.starts[period], 1) - grid.starts[period].begin();
    if (axis == std::ssize(grid.steps) || std::ranges::count(axes, axis) > 0) return std::nullopt;
    for (int64_t i = 0; i < std::ssize(grid.starts); ++i) {
      if (grid.starts[i][axis] != i / period % grid.steps[axis]) return std::nullopt;
    }
    axes.insert(axes.begin(), axis);
    period *= grid.steps[axis];
  }
  return axes;
}

// Axis i of x is seen as two: 2i counts the cells, and 2i + 1 the phases.
Rearrangement phases_before(int64_t seam, const Grid& grid, const Ints& counted) {
  Dims view;
  Ints permutation;
  for (int64_t axis = 0; axis < std::ssize(grid.steps); ++axis) {
    view.push_back(floor_div((*grid.x->shape())[axis], grid.steps[axis]));
    view.emplace_back(grid.steps[axis]);
    if (axis == seam) {
      for (const int64_t strided : counted) permutation.push_back(2 * strided + 1);
    }
    permutation.push_back(2 * axis);
    if (grid.steps[axis] == 1) permutation.push_back(2 * axis + 1);
  }
  return {view, permutation};
}

// With the channels put in order afterwards, if the phases come in another than that of SpaceToDepth.
const Value* space_to_depth(Patch& patch, const Grid& grid, int64_t seam, bool may_gather) {
  const int64_t block = grid.steps.back();
  if (seam != 1 || grid.steps != Ints{1, 1, block, block} || !has_block_kernels(grid.x->element_type()))
    return nullptr;
  const Value& deep = patch.add(Op::SpaceToDepth, {grid.x}, {{"blocksize", block}});
  if (counting_order(grid) == Ints{2, 3}) return &deep;

  const std::optional<int64_t> channels = (*grid.x->shape())[1].constant();
  if (!may_gather || !channels || *channels > max_new_indices / block / block) return nullptr;
  Ints indices;
  for (const Ints& start : grid.starts) {
    for (int64_t c = 0; c < *channels; ++c) indices.push_back((start[2] * block + start[3]) * *channels + c);
  }
  return &patch.add(Op::Gather, {deep, patch.ints(indices)}, {{"axis", 1}});
}

Outcome merge(const Node& concat, Patch& patch, bool may_gather) {
  const std::optional<Grid> grid = grid_of(concat);
  if (!grid || concat.input_count() < 2 || !concat.output().shape()) return no_match;
  const Value& x = *grid->x;
  const int64_t seam = seam_axis(concat, *x.rank());
  patch.require_fewer_nodes();
  if (const Value* deep = space_to_depth(patch, *grid, seam, may_gather)) return patch.replace(concat, *deep);

  const std::optional<Ints> counted = counting_order(*grid);
  if (!counted) return declined("the phases are in no regular order");
  const Rearrangement order = phases_before(seam, *grid, *counted);
  const bool moves_rows =
      order.is_identity() || (std::ranges::max(order.permutation()) == order.permutation().back() &&
                              are_long_rows(order.factors().back(), x.element_type()));
  if (!moves_rows) return declined("a Transpose of such short rows is slower");
  const auto route =
      shortest_route(*x.shape(), order, *concat.output().shape(), x.element_type(), patch.opset());
  return route ? patch.replace(concat, follow(patch, x, *route)) : declined("the shapes cannot be constants");
}

Outcome merge_phases(const Node& concat, Patch& patch) { return merge(concat, patch, true); }

}  // namespace

Outcome merge_phases_without_gather(const Node& concat, Patch& patch) { return merge(concat, patch, false); }

Rules phase_rules() {
  return {{"merge-strided-slices",
           "Concat(x[0::2, 0::2], x[1::2, 0::2], ...) -> SpaceToDepth(x), or Reshape(Transpose(Reshape(x)))",
           {Op::Concat},
           merge_phases,
           Stage::simplify,
           Accuracy::exact}};
}

}  // namespace onnxhone
