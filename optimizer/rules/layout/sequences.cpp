// Sequences whose items are known without running the model.
#include "ir/convert.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/parts.h"
#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {
namespace {

// The position in an input, counted from the front. It may be at most `last`, which is also the default.
std::optional<int64_t> position_in(const Node& node, int input, int64_t length, int64_t last) {
  if (node.has_input(input) && !node.input(input).constant()) return std::nullopt;
  const int64_t position = node.has_input(input) ? to_int(*node.input(input).constant()) : last;
  if (position < -length || position > last) return std::nullopt;
  return position < 0 ? position + length : position;
}

bool edits_sequence(const Node* node) {
  return node && (node->is(Op::SequenceInsert) || node->is(Op::SequenceErase));
}

std::optional<Values> items_in(const Value& sequence) {
  std::vector<const Node*> edits;
  const Node* origin = sequence.producer();
  for (; edits_sequence(origin); origin = origin->input(0).producer()) edits.push_back(origin);
  if (!origin || !(origin->is(Op::SequenceConstruct) || origin->is(Op::SequenceEmpty))) return std::nullopt;

  Values items = origin->inputs();
  for (; !edits.empty(); edits.pop_back()) {
    const Node& edit = *edits.back();
    const int64_t length = std::ssize(items);
    const bool inserts = edit.is(Op::SequenceInsert);
    const auto position =
        inserts ? position_in(edit, 2, length, length) : position_in(edit, 1, length, length - 1);
    if (!position) return std::nullopt;
    if (inserts) {
      items.insert(items.begin() + *position, &edit.input(1));
    } else {
      items.erase(items.begin() + *position);
    }
  }
  return items;
}

// Along a new axis. Before an old one, that is a Concat along the old one in another shape.
const Value& stacked(Patch& patch, Values items, int64_t axis) {
  const auto is_alike = [&](const Value* item) { return have_same_shape(*item, *items.front()); };
  if (std::ranges::all_of(items, is_alike)) {
    Dims shape = *items.front()->shape();
    const int64_t place = resolve_axis(axis, std::ssize(shape) + 1);
    shape.insert(shape.begin() + place, std::ssize(items));
    const Value* result = place + 1 < std::ssize(shape)
                              ? in_shape(patch, patch.add(Op::Concat, items, {{"axis", place}}), shape)
                              : nullptr;
    if (result) return *result;
  }
  for (const Value*& item : items) item = &patch.add(Op::Unsqueeze, {item}, {{"axes", Ints{axis}}});
  return patch.add(Op::Concat, items, {{"axis", axis}});
}

Outcome read_known_items(const Node& reader, Patch& patch) {
  const std::optional<Values> items = items_in(reader.input(0));
  if (!items) return no_match;
  const int64_t length = std::ssize(*items);
  if (reader.is(Op::SequenceLength)) return patch.replace(reader, patch.constant(Tensor::scalar(length)));
  if (reader.is(Op::SequenceAt)) {
    const std::optional<int64_t> position = position_in(reader, 1, length, length - 1);
    return position ? patch.replace(reader, *(*items)[*position])
                    : declined("the position is computed, or out of range");
  }
  if (items->empty()) return declined("the sequence is empty");
  const int64_t axis = reader.get<int64_t>("axis");
  patch.require_no_more_nodes();
  return patch.replace(reader, reader.flag("new_axis") ? stacked(patch, *items, axis)
                                                       : patch.add(Op::Concat, *items, {{"axis", axis}}));
}

Outcome construct_sequence(const Node& edit, Patch& patch) {
  const std::span<const Use> uses = edit.output().uses();
  if (std::ranges::any_of(uses, [](Use use) { return edits_sequence(use.node); })) return no_match;
  const std::optional<Values> items = items_in(edit.output());
  if (!items || items->empty()) return no_match;
  patch.require_fewer_nodes();
  return patch.replace(edit, patch.add(Op::SequenceConstruct, *items));
}

// A SplitToSequence by a list of sizes.
Outcome split_by_list(const Node& node, Patch& patch) {
  const Value& sizes = node.input(1);
  const int64_t count = sizes.shape()->front().constant().value_or(0);
  constexpr int64_t most_results = 4096;
  if (count < 1 || count > most_results) return declined("the number of parts is not known, or too large");
  Attributes parameters{{"axis", node.get<int64_t>("axis")}};
  if (sizes.constant()) parameters.push_back({"split", to_ints(*sizes.constant())});
  const Node& split = patch.add_node(Op::Split, {&node.input(0), sizes.constant() ? nullptr : &sizes},
                                     parameters, static_cast<int>(count));
  for (const Use& use : node.output().uses()) {
    const Node& reader = *use.node;
    const auto position = reader.is(Op::SequenceAt) ? position_in(reader, 1, count, count - 1) : count;
    if (!position) return declined("a position is out of range");
    patch.replace(reader, reader.is(Op::SequenceAt) ? split.output(static_cast<int>(*position))
                                                    : patch.constant(Tensor::scalar(count)));
  }
  return matched;
}

// A SplitToSequence into parts of one size, but for the last. Other rules join the Slices and Gathers.
Outcome split_in_chunks(const Node& node, int64_t chunk, Patch& patch) {
  const Value& x = node.input(0);
  const int64_t axis = node.get<int64_t>("axis");
  // As in the kernel, "keepdims" counts beside the scalar 1 too.
  const bool drops_axis = chunk == 1 && !node.flag("keepdims");
  const std::optional<int64_t> count =
      x.shape() ? ceil_div((*x.shape())[resolve_axis(axis, *x.rank())], chunk).constant() : std::nullopt;
  for (const Use& use : node.output().uses()) {
    const Node& reader = *use.node;
    if (reader.is(Op::SequenceLength)) {
      if (!count) return declined("the number of parts is not known");
      patch.replace(reader, patch.constant(Tensor::scalar(*count)));
    } else if (drops_axis) {
      const Value& index = patch.constant(reader.input(1).constant()->reshaped({}));
      patch.replace(reader, patch.add(Op::Gather, {x, index}, {{"axis", axis}}));
    } else {
      const auto position = position_in(reader, 1, count.value_or(0), count.value_or(max_symbolic_size) - 1);
      if (!position) return declined("a position is out of range, or counts from an end that is not known");
      const int64_t start = checked_multiply(*position, chunk);
      patch.replace(reader, slice_along(patch, x, axis, start, checked_add(start, chunk)));
    }
  }
  return matched;
}

Outcome split_without_sequence(const Node& node, Patch& patch) {
  const auto is_plain = [](Use use) {
    return use.node->is(Op::SequenceLength) ||
           (use.node->is(Op::SequenceAt) && use.node->input(1).constant());
  };
  if (!std::ranges::all_of(node.output().uses(), is_plain))
    return declined("the sequence is not only read at constant positions");
  patch.absorb(node);
  if (!node.has_input(1)) return split_in_chunks(node, 1, patch);
  if (node.input(1).rank() == 1) return split_by_list(node, patch);
  const Tensor* chunk = node.input(1).constant();
  return chunk && to_int(*chunk) > 0 ? split_in_chunks(node, to_int(*chunk), patch)
                                     : declined("the size of the parts is computed");
}

}  // namespace

Rules sequence_rules() {
  using enum Op;
  return {
      {"read-known-items",
       "SequenceAt, SequenceLength or ConcatFromSequence of a sequence built in the graph -> an item, a "
       "constant or a Concat",
       {SequenceAt, SequenceLength, ConcatFromSequence},
       read_known_items,
       Stage::clean,
       Accuracy::exact},
      {"split-without-sequence",
       "SequenceAt(SplitToSequence(x), constant) -> Split(x), Slice(x) or Gather(x)",
       {SplitToSequence},
       split_without_sequence,
       Stage::clean,
       Accuracy::exact},
      {"construct-sequence",
       "a chain of SequenceInsert and SequenceErase at constant positions -> SequenceConstruct",
       {SequenceInsert, SequenceErase},
       construct_sequence,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
