// Each size is computed once, by the shortest way, and from an input of the graph where one has it.
#include "optimizer/rules/sizes/sources.h"

#include "ir/hash.h"
#include "ir/traversal.h"
#include "optimizer/lists.h"
#include "optimizer/match.h"
#include "optimizer/rules/sizes/family.h"
#include "optimizer/scoped_index.h"

namespace onnxhone {
namespace {

// Whether each element is a known expression of sizes.
bool holds_known_sizes(const Value& value) {
  const Dims& elements = value.fact.elements;
  return value.is_used() && !elements.empty() && std::ranges::all_of(elements, &Dim::is_known);
}

bool hold_the_same(const Value& a, const Value& b) {
  return a.element_type() == b.element_type() && have_same_shape(a, b) && a.fact.elements == b.fact.elements;
}

struct SizeIndex : ScopedIndex<Value> {};

Outcome merge_equal_sizes(const Node& node, Patch& patch) {
  const Value& value = node.output();
  if (node.output_count() != 1 || !holds_known_sizes(value) || value.is_output()) return no_match;
  size_t hash = value.rank().value_or(0);
  for (const Dim& element : value.fact.elements) hash = mix_hash(hash, element.hash());
  const Value* twin = patch.memo<SizeIndex>().find_or_add(value, hash, [&](const Value& other) {
    return hold_the_same(value, other) &&
           (is_available_at(other, node) || is_available_at(value, *other.producer()));
  });
  if (!twin) return no_match;
  return is_available_at(*twin, node) ? patch.replace(value, *twin) : patch.replace(*twin, value);
}

// Computes values from the shape of one tensor.
class ShapeReader {
 public:
  ShapeReader(Patch& patch, const Value& source) : patch_(patch), source_(source) {}

  bool has_sizes_of(const Value& value) const { return axes_of(value).has_value(); }

  const Value& read(const Value& value) {
    const Ints axes = axes_of(value).value();
    const bool is_list = value.rank() == 1;
    if (is_list && axes == count_up(*source_.rank())) return whole_shape(*value.producer());
    if (is_list && patch_.opset() >= 15 && are_consecutive(axes))
      return patch_.add(Op::Shape, {source_}, {{"start", axes.front()}, {"end", axes.back() + 1}});
    const Value& indices = patch_.constant(Tensor::of(*value.type().static_shape(), axes));
    return patch_.add(Op::Gather, {whole_shape(*value.producer()), indices});
  }

 private:
  // For each element, an axis of that size: the next one, where there is a choice.
  std::optional<Ints> axes_of(const Value& value) const {
    if (!source_.shape() || value.element_type() != ElementType::int64 || !holds_known_sizes(value))
      return std::nullopt;
    const Dims& shape = *source_.shape();
    Ints axes;
    for (const Dim& element : value.fact.elements) {
      auto found = std::find(shape.begin() + (axes.empty() ? 0 : axes.back() + 1), shape.end(), element);
      if (found == shape.end()) found = std::ranges::find(shape, element);
      if (found == shape.end()) return std::nullopt;
      axes.push_back(found - shape.begin());
    }
    return axes;
  }

  const Value& whole_shape(const Node& reader) {
    if (shape_) return *shape_;
    for (const Use& use : source_.uses().first(std::min(source_.uses().size(), searched_readers))) {
      const Node& node = *use.node;
      if (node.is(Op::Shape) && node.output().fact.elements == *source_.shape() &&
          is_available_at(node.output(), reader))
        return node.output();
    }
    return *(shape_ = &patch_.add(Op::Shape, {source_}));
  }

  static constexpr size_t searched_readers = 64;

  Patch& patch_;
  const Value& source_;
  const Value* shape_ = nullptr;
};

// The tensors whose shapes go into `value`, as far as a short search finds them.
void collect_sources(const Value& value, int depth, Values& sources) {
  const Node* node = value.producer();
  if (!node || depth == 0 || value.fact.elements.empty()) return;
  if (node->is(Op::Shape) || node->is(Op::Size)) return sources.push_back(&node->input(0));
  for (const Value* input : std::span(node->inputs()).first(std::min(node->input_count(), 4))) {
    if (input) collect_sources(*input, depth - 1, sources);
  }
}

Outcome shorten(const Node& node, Patch& patch, bool may_gather) {
  const Value& value = node.output();
  if (node.output_count() != 1 || node.is(Op::Shape) || !holds_known_sizes(value)) return no_match;
  Values sources;
  collect_sources(value, 6, sources);
  for (const Value* source : sources) {
    ShapeReader reader(patch, *source);
    if (!reader.has_sizes_of(value)) continue;
    const Value& shorter = reader.read(value);
    const Node& last = *shorter.producer();
    if (last.is(Op::Gather) && !may_gather) continue;
    if (last.is(Op::Gather) && node.is(Op::Gather) && &last.input(0) == &node.input(0)) return no_match;
    patch.require_fewer_nodes();
    return patch.replace(value, shorter);
  }
  return no_match;
}

Outcome shorten_size(const Node& node, Patch& patch) { return shorten(node, patch, true); }

// A value that Shape reads has one reader more, which keeps rules and runtimes from fusing it away.
Outcome read_size_from_input(const Node& shape, Patch& patch) {
  if (!shape.input(0).producer() || !holds_known_sizes(shape.output())) return no_match;
  Values selections;
  for (const Use& use : shape.output().uses()) {
    const bool selects = use.index == 0 && (use.node->is(Op::Gather) || use.node->is(Op::Slice)) &&
                         &use.node->graph() == &shape.graph();
    if (selects) selections.push_back(&use.node->output());
  }
  if (selections.size() < shape.output().uses().size()) selections = {&shape.output()};
  std::ranges::sort(selections,
                    [](const Value* a, const Value* b) { return a->producer()->precedes(*b->producer()); });

  for (const Value* input : patch.model().graph->inputs()) {
    if (!input->is_input() || input->initializer()) continue;
    ShapeReader reader(patch, *input);
    if (!std::ranges::all_of(selections, [&](const Value* value) { return reader.has_sizes_of(*value); }))
      continue;
    for (const Value* value : selections) patch.replace(*value, reader.read(*value));
    patch.require_no_more_nodes();
    return matched;
  }
  return no_match;
}

}  // namespace

Outcome shorten_size_without_gather(const Node& node, Patch& patch) { return shorten(node, patch, false); }

Rules size_source_rules() {
  return {
      {"merge-equal-sizes",
       "two values that hold the same expressions of sizes -> the first",
       {},
       merge_equal_sizes,
       Stage::clean,
       Accuracy::exact},
      {"read-size-from-input",
       "Shape(f(x))[i] -> Shape(x)[j], for an input x that has this size",
       {Op::Shape},
       read_size_from_input,
       Stage::clean,
       Accuracy::exact},
      {"shorten-size",
       "a longer way to some of the sizes of x -> Shape(x, start, end) or Gather(Shape(x), axes)",
       {},
       shorten_size,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
