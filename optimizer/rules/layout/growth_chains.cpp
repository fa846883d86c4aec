// Pad, Expand and Tile.
#include "kernels/movement/pad.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"

namespace onnxhone {
namespace {

bool fill_alike(const Node& a, const Node& b) {
  if (pad_mode(a) != pad_mode(b)) return false;
  if (pad_mode(a) != PadMode::constant) return true;
  const Tensor first = pad_value(Query(a));
  const Tensor second = pad_value(Query(b));
  return first && second && first.type() != ElementType::string &&
         std::ranges::equal(first.bytes(), second.bytes());
}

Outcome merge_pads(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(Op::Pad);
  if (!inner || !inner->input(0).shape()) return no_match;
  if (!fill_alike(*inner, outer)) return declined("they fill differently");
  const bool adds_up = pad_mode(outer) == PadMode::constant || pad_mode(outer) == PadMode::edge;
  const std::vector<PadAmount> first = pad_amounts(Query(*inner));
  const std::vector<PadAmount> second = pad_amounts(Query(outer));
  Ints pads(2 * first.size());
  for (size_t axis = 0; axis < first.size(); ++axis) {
    const auto& [before, after] = first[axis];
    const auto& [more_before, more_after] = second.at(axis);
    const std::optional<Ints> amounts = to_constants(Dims{before, after, more_before, more_after});
    if (!amounts || std::ranges::min(*amounts) < 0)
      return declined("an amount may be negative, or is computed");
    if (!adds_up && before + after != 0 && more_before + more_after != 0)
      return declined("the second would repeat what the first has added");
    pads[axis] = *(before + more_before).constant();
    pads[first.size() + axis] = *(after + more_after).constant();
  }
  patch.absorb(*inner);
  const Value* fill = outer.has_input(2) ? &outer.input(2) : nullptr;
  return patch.replace(outer, patch.copy(outer, {inner->input(0), nullptr, fill}, {{"pads", pads}}));
}

Outcome merge_expands(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(Op::Expand);
  if (!inner) return no_match;
  const Value& x = inner->input(0);
  patch.absorb(*inner);
  const Value& direct = patch.copy(outer, 0, x).output();
  if (have_same_shape(direct, outer.output())) return patch.replace(outer, direct);

  const std::optional<Dims> first = Query(*inner).elements("shape");
  const std::optional<Dims> second = Query(outer).elements("shape");
  const std::optional<Ints> both =
      first && second ? to_constants(broadcast_shapes(*first, *second)) : std::nullopt;
  if (!both) return declined("the shapes are not constant");
  return patch.replace(outer, patch.copy(outer, {x, patch.ints(*both)}));
}

Outcome tile_to_expand(const Node& tile, Patch& patch) {
  const Dims* shape = tile.input(0).shape();
  const std::optional<Dims> repeats = Query(tile).elements("repeats");
  if (!shape || !repeats || !patch.has(Op::Expand)) return no_match;
  const auto broadcasts = [](const Dim& size, const Dim& times) { return size == 1 || times == 1; };
  if (!std::ranges::equal(*shape, *repeats, broadcasts))
    return declined("it repeats an axis that may be longer than 1");
  return patch.replace(tile, patch.add(Op::Expand, tile.inputs()));
}

}  // namespace

Rules growth_chain_rules() {
  return {
      {"merge-pads",
       "Pad(Pad(x, p), q) -> Pad(x, p + q)",
       {Op::Pad},
       merge_pads,
       Stage::simplify,
       Accuracy::exact},
      {"merge-expands",
       "Expand(Expand(x)) -> Expand(x)",
       {Op::Expand},
       merge_expands,
       Stage::simplify,
       Accuracy::exact},
      {"tile-to-expand",
       "Tile(x, r), which repeats only axes of size 1 -> Expand(x, r)",
       {Op::Tile},
       tile_to_expand,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
