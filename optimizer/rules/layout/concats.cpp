// A Concat with fewer inputs, and readers that need only some of them.
#include "ir/convert.h"
#include "kernels/movement/split.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/parts.h"

namespace onnxhone {
namespace {

const Value& joined(Patch& patch, const Node& concat, const Values& inputs) {
  return inputs.size() == 1 ? *inputs.front() : patch.copy(concat, inputs).output();
}

bool join_along_same_axis(const Node& a, const Node& b) {
  const std::optional<int64_t> rank = a.output().rank();
  return rank ? seam_axis(a, *rank) == seam_axis(b, *rank) : a.get<int64_t>("axis") == b.get<int64_t>("axis");
}

bool merges_into_reader(const Value& value) {
  const Node *inner = value.producer_if(Op::Concat), *outer = value.sole_reader();
  return inner && outer && outer->is(Op::Concat) && &inner->graph() == &outer->graph() &&
         join_along_same_axis(*outer, *inner);
}

// A whole tree is merged from its root. Level by level, a chain would take quadratic time.
Outcome merge_concats(const Node& outer, Patch& patch) {
  if (merges_into_reader(outer.output())) return no_match;
  Values inputs;
  for (Values pending(outer.inputs().rbegin(), outer.inputs().rend()); !pending.empty();) {
    const Value* input = pending.back();
    pending.pop_back();
    if (merges_into_reader(*input)) {
      const Values& parts = input->producer()->inputs();
      pending.insert(pending.end(), parts.rbegin(), parts.rend());
    } else {
      inputs.push_back(input);
    }
  }
  return inputs == outer.inputs() ? no_match : patch.replace(outer, joined(patch, outer, inputs));
}

Outcome drop_empty_inputs(const Node& concat, Patch& patch) {
  Values inputs = concat.inputs();
  const size_t dropped = std::erase_if(inputs, [&](const Value* input) {
    return input->shape() && (*input->shape())[seam_axis(concat, *input->rank())] == 0;
  });
  return dropped == 0 || inputs.empty() ? no_match : patch.replace(concat, joined(patch, concat, inputs));
}

Outcome join_constants(const Node& concat, Patch& patch) {
  // One that is read elsewhere would be stored twice.
  const auto may_join = [](const Value* input) {
    constexpr int64_t few_elements = 8;
    return input->constant() && (input->sole_reader() || input->constant()->size() <= few_elements);
  };
  // Runtimes read a computed shape size by size.
  if (holds_sizes(concat.output())) return no_match;
  Values inputs;
  for (auto first = concat.inputs().begin(); first != concat.inputs().end();) {
    const auto last = std::max(first + 1, std::find_if_not(first, concat.inputs().end(), may_join));
    inputs.push_back(last - first == 1 ? *first
                                       : &patch.add(Op::Concat, Values(first, last),
                                                    {{"axis", concat.get<int64_t>("axis")}}));
    first = last;
  }
  return inputs == concat.inputs() ? no_match : patch.replace(concat, joined(patch, concat, inputs));
}

// The number of inputs from `first` on that are the parts of one tensor, all of them and in order; else 0.
int parts_in_order(const Node& concat, int first) {
  const Value* whole = nullptr;
  Dim covered = 0;
  for (int i = first; i < concat.input_count(); ++i) {
    const std::optional<Part> part = part_of(concat.input(i));
    if (!part || (whole && part->whole != whole)) break;
    whole = part->whole;
    const int64_t axis = seam_axis(concat, *whole->rank());
    if (!part->is_stretch_of(axis) || part->ranges[axis].start != covered) break;
    covered = part->ranges[axis].end;
    if (covered == (*whole->shape())[axis]) return i + 1 - first;
  }
  return 0;
}

Outcome rejoin_parts(const Node& concat, Patch& patch) {
  Values inputs;
  for (int i = 0; i < concat.input_count();) {
    const int count = parts_in_order(concat, i);
    inputs.push_back(count > 0 ? &concat.input(i).producer()->input(0) : &concat.input(i));
    i += std::max(count, 1);
  }
  return inputs == concat.inputs() ? no_match : patch.replace(concat, joined(patch, concat, inputs));
}

// Where each input of a Concat starts along its axis, and where the last ends.
Dims seams_of(const Node& concat, int64_t axis) {
  Dims seams{0};
  for (const Value* input : concat.inputs())
    seams.push_back(input->shape() ? seams.back() + input->shape()->at(axis) : Dim::unknown());
  return seams;
}

Outcome pick_inputs(const Node& cut, Patch& patch) {
  const Node* concat = cut.input(0).producer_if(Op::Concat);
  if (!concat || !concat->output().shape()) return no_match;
  const int64_t axis = seam_axis(*concat, *concat->output().rank());
  const Dims seams = seams_of(*concat, axis);
  for (const Value* result : cut.outputs()) {
    if (!result->is_used()) continue;
    const Part part = part_of(*result).value();
    if (!part.is_stretch_of(axis)) return no_match;
    const auto first = std::ranges::find(seams, part.ranges[axis].start);
    const auto last = std::find(first, seams.end(), part.ranges[axis].end);
    if (last == seams.end() || last == first) return declined("it does not cut where the inputs meet");
    const auto inputs = concat->inputs().begin();
    const Values picked(inputs + (first - seams.begin()), inputs + (last - seams.begin()));
    patch.replace(*result,
                  picked.size() == 1 ? *picked.front() : patch.add(Op::Concat, picked, {{"axis", axis}}));
  }
  patch.require_fewer_nodes();
  return patch.remove(cut);
}

Outcome gather_from_input(const Node& gather, Patch& patch) {
  const Node* concat = gather.input(0).producer_if(Op::Concat);
  const Tensor* indices = gather.input(1).constant();
  if (!concat || !indices || indices->size() == 0 || !concat->output().shape() ||
      holds_sizes(concat->output()))
    return no_match;
  const int64_t axis = seam_axis(*concat, *concat->output().rank());
  if (axis != resolve_axis(gather.get<int64_t>("axis"), *concat->output().rank())) return no_match;

  const Dims seams = seams_of(*concat, axis);
  Ints positions = to_ints(*indices);
  const auto [low, high] = std::ranges::minmax(positions);
  if (low < 0 && high >= 0) return declined("the indices count from both ends");
  const Dim origin = low < 0 ? seams.back() : 0;
  for (int i = 0; i < concat->input_count(); ++i) {
    if (!at_most(seams[i], origin + low) || !below(origin + high, seams[i + 1])) continue;
    // Negative indices stay so, and count from the end of the input.
    const std::optional<int64_t> shift = (origin - seams[low < 0 ? i + 1 : i]).constant();
    if (!shift) continue;
    for (int64_t& position : positions) position += *shift;
    const Value& shifted = patch.constant(Tensor::of(indices->shape(), positions));
    return patch.replace(gather, patch.copy(gather, {concat->input(i), shifted}));
  }
  return declined("the indices are not shown to lie in one input");
}

}  // namespace

Rules concat_rules() {
  using enum Op;
  return {
      {"merge-concats",
       "Concat(a, Concat(b, c)) -> Concat(a, b, c)",
       {Concat},
       merge_concats,
       Stage::simplify,
       Accuracy::exact},
      {"drop-empty-inputs",
       "Concat(a, empty, b) -> Concat(a, b)",
       {Concat},
       drop_empty_inputs,
       Stage::simplify,
       Accuracy::exact},
      {"join-constants",
       "Concat(x, constant, constant) -> Concat(x, constant)",
       {Concat},
       join_constants,
       Stage::simplify,
       Accuracy::exact},
      {"rejoin-parts",
       "Concat(a, all parts of x in order, b) -> Concat(a, x, b)",
       {Concat},
       rejoin_parts,
       Stage::simplify,
       Accuracy::exact},
      {"pick-concat-inputs",
       "Split or Slice of Concat(a, b), where they meet -> a, b",
       {Split, Slice},
       pick_inputs,
       Stage::simplify,
       Accuracy::exact},
      {"gather-from-concat-input",
       "Gather(Concat(a, b), indices within b) -> Gather(b, shifted indices)",
       {Gather},
       gather_from_input,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
