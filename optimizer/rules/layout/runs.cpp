#include "optimizer/rules/layout/runs.h"

#include "kernels/movement/transpose.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

// `deep` is the shape [N, C*block*block, H, W] of the input. SpaceToDepth is the inverse of the mode DCR.
Rearrangement depth_to_space(const Dims& deep, int64_t block, bool is_crd) {
  const Dim channels = floor_div(deep.at(1), checked_multiply(block, block));
  if (is_crd) return {{deep[0], channels, block, block, deep.at(2), deep.at(3)}, {0, 1, 4, 2, 5, 3}};
  return {{deep[0], block, block, channels, deep.at(2), deep.at(3)}, {0, 3, 4, 1, 5, 2}};
}

// The block size, if the shapes are those before and after a DepthToSpace.
std::optional<int64_t> block_between(const Dims& deep, const Dims& wide) {
  if (deep.size() != 4 || wide.size() != 4) return std::nullopt;
  const Dim block = exact_quotient(wide[2], deep[2]).value_or(0);
  const bool fits = block.constant() > 1 && deep[0] == wide[0] && deep[1] == wide[1] * block * block &&
                    wide[3] == deep[3] * block;
  return fits ? block.constant() : std::nullopt;
}

std::optional<Route> block_route(const Dims& from, const Rearrangement& order, const Dims& to, int opset) {
  if (const std::optional<int64_t> block = block_between(from, to)) {
    if (order == depth_to_space(from, *block, false))
      return Route{{Op::DepthToSpace, {{"blocksize", *block}}}};
    if (opset >= 11 && order == depth_to_space(from, *block, true))
      return Route{{Op::DepthToSpace, {{"blocksize", *block}, {"mode", std::string("CRD")}}}};
  }
  const std::optional<int64_t> block = block_between(to, from);
  if (!block || order != depth_to_space(to, *block, false).inverse()) return std::nullopt;
  return Route{{Op::SpaceToDepth, {{"blocksize", *block}}}};
}

// A Transpose of the shape `view`, with the reshapings that it needs before and after.
std::optional<Route> route_through(const Dims& from, const Dims& view, const Ints& permutation,
                                   const Dims& to, int opset) {
  std::optional<Route> route = reshaping_route(from, view, opset);
  const std::optional<Route> rest = reshaping_route(transposed_shape(view, permutation), to, opset);
  if (!route || !rest) return std::nullopt;
  route->push_back({Op::Transpose, {{"perm", permutation}}});
  route->insert(route->end(), rest->begin(), rest->end());
  return route;
}

}  // namespace

std::optional<Rearrangement> rearrangement_of(const Node& node) {
  const bool moves_blocks = node.is(Op::DepthToSpace) || node.is(Op::SpaceToDepth);
  if (!is_reshaping(node) && !node.is(Op::Transpose) && !moves_blocks) return std::nullopt;
  const Dims* from = node.input(0).shape();
  const Dims* to = node.output().shape();
  if (!from || !to || std::ranges::count(*from, Dim(0)) > 0) return std::nullopt;
  if (node.is(Op::Transpose)) return Rearrangement(*from, permutation(Query(node)));
  if (!moves_blocks) return Rearrangement();
  const int64_t block = node.get<int64_t>("blocksize");
  if (node.is(Op::SpaceToDepth)) return depth_to_space(*to, block, false).inverse();
  return depth_to_space(*from, block, node.get<std::string>("mode", "DCR") == "CRD");
}

std::vector<Run> runs_into(const Value& result) {
  std::vector<Run> runs{{&result, &result}};
  for (bool goes = true; runs.size() <= longest_run;) {
    const Run& run = runs.back();
    const Node* node = run.source->producer();
    if (!node || &node->graph() != &result.graph()) break;
    const std::optional<Rearrangement> step = rearrangement_of(*node);
    const std::optional<Rearrangement> order = step ? step->then(run.order) : std::nullopt;
    if (!order) break;
    goes = goes && (run.source == &result || run.source->sole_reader());
    runs.push_back(
        {&node->input(0), &result, *order, run.nodes + goes, run.copies + (goes && !step->is_identity())});
  }
  return runs;
}

Run run_from(const Value& source) {
  Run run{&source, &source};
  for (size_t length = 0; length < longest_run; ++length) {
    const Node* node = run.result->sole_reader();
    if (!node || &node->graph() != &source.graph() || node->inputs().front() != run.result) break;
    const std::optional<Rearrangement> step = rearrangement_of(*node);
    const std::optional<Rearrangement> order = step ? run.order.then(*step) : std::nullopt;
    if (!order) break;
    run = {&source, &node->output(), *order, run.nodes + 1, run.copies + !step->is_identity()};
  }
  return run;
}

std::optional<Route> shortest_route(const Dims& from, const Rearrangement& order, const Dims& to,
                                    ElementType type, int opset) {
  if (order.is_identity()) return reshaping_route(from, to, opset);
  std::optional<Route> best;
  const auto consider = [&](std::optional<Route> route) {
    if (route && (!best || route->size() < best->size())) best = std::move(route);
  };
  // A Transpose that comes last wins a tie, since a MatMul that reads it can take it in.
  if (const std::optional<Ints> back = order.inverse().as_transpose(to, from))
    consider(route_through(from, transposed_shape(to, *back), inverse_order(*back), to, opset));
  if (const std::optional<Ints> forth = order.as_transpose(from, to))
    consider(route_through(from, from, *forth, to, opset));
  if (has_block_kernels(type)) consider(block_route(from, order, to, opset));
  if (!best) consider(route_through(from, order.factors(), order.permutation(), to, opset));
  return best;
}

}  // namespace onnxhone
