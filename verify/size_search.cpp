#include "verify/size_search.h"

#include <unordered_map>

#include "interpreter/feeds.h"
#include "ir/clone.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

constexpr int64_t small_sizes[] = {2, 3, 5, 7, 4, 6};
// Convolutional networks commonly shrink an image 32 times. In a smaller one, strides and pads would not
// show.
constexpr int64_t least_image_size = 32;
// What sizes tend to be multiples of, or to be.
constexpr int64_t common_factors[] = {2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 28, 32, 64, 128, 224, 256, 512};
constexpr int all_ones_variant = 5;

Fact fed_fact(const Value& input, const Datum& feed) {
  const bool is_plain = input.stored.type->kind == Type::Kind::tensor;
  return is_plain ? Fact::of(feed.tensor()) : Fact{.type = *input.stored.type};
}

}  // namespace

Sizes given_sizes(const Graph& graph, const InputSpec& spec) {
  const Sizes asked_for = asked_sizes(graph, spec);
  Sizes sizes = asked_for;
  for (size_t i = 0; const Value* input : inputs_for(graph, spec.feeds)) {
    const NamedDatum& feed = spec.feeds[i++];
    const std::optional<Dims>& declared = input->stored.type->shape;
    if (!declared || !feed.datum.is_tensor()) continue;
    for (size_t axis = 0; axis < declared->size(); ++axis) {
      const std::string* symbol = (*declared)[axis].symbol_name();
      if (!symbol) continue;
      const int64_t size = feed.datum.tensor().shape()[axis];
      const auto asked = asked_for.find(*symbol);
      if (asked != asked_for.end() && asked->second != size) {
        fail("the input ", quote(feed.name), " has ", printable(*symbol), " = ", size, ", but ",
             spec.sizes.contains(*symbol) ? "--dim" : "--input-shape", " asks for ", asked->second, ".");
      }
      sizes.emplace(*symbol, size);
    }
  }
  return sizes;
}

SizeSearch::SizeSearch(const Model& model, const InputSpec& spec) : model_(clone(model)), inference_(model_) {
  const Sizes given = given_sizes(graph(), spec);
  std::unordered_map<std::string_view, const Datum*> feeds;
  for (const NamedDatum& feed : spec.feeds) feeds.emplace(feed.name, &feed.datum);
  for (const Value* input : graph().inputs()) {
    const Datum* feed = feeds[input->name];
    inputs_.push_back(feed ? fed_fact(*input, *feed) : input_fact(*input, spec, given));
  }
  for_each_node(graph(), [&](const Node& node) { has_convolution_ |= node.is(Op::Conv); });
  standing_conflicts_ = infer({}, SIZE_MAX);
  equations_.emplace(graph(), symbols_, given);
}

Fact SizeSearch::input_fact(const Value& input, const InputSpec& spec, const Sizes& given) {
  if (input.initializer()) return Fact::of(*input.initializer());
  if (const auto shape = spec.shapes.find(input.name); shape != spec.shapes.end())
    return {.type = Type::tensor(input.stored.type->element, to_dims(shape->second))};
  int axis = -1;
  const auto open = [&](const Dim& declared) {
    ++axis;
    Dim size =
        declared.is_known() ? bind_sizes(declared, given) : Dim::symbol(text_of(input.name, "[", axis, "]"));
    if (const std::string* symbol = size.symbol_name()) {
      if (!is_inner_.contains(*symbol)) symbols_.push_back(*symbol);
      is_inner_[*symbol] |= axis > 0;
    }
    return size;
  };
  return {.type = map_sizes(*input.stored.type, open)};
}

// The number of conflicts, counted no further than one past `max_conflicts`.
size_t SizeSearch::infer(const Sizes& sizes, size_t max_conflicts) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Fact& fact = model_.graph->edit(*graph().inputs()[i]).fact = inputs_[i];
    fact.type = map_sizes(fact.type, [&](const Dim& size) { return bind_sizes(size, sizes); });
  }
  nodes_left_ -= std::ssize(inputs_);
  const size_t earlier = inference_.conflicts().size();
  for (const Node& node : graph().nodes()) {
    inference_.infer(node);
    --nodes_left_;
    if (inference_.conflicts().size() - earlier > max_conflicts) break;
  }
  return inference_.conflicts().size() - earlier;
}

bool SizeSearch::fits(Sizes& sizes) {
  if (nodes_left_ < 0) return false;
  equations_->settle(sizes);
  return infer(sizes, standing_conflicts_) <= standing_conflicts_;
}

int64_t SizeSearch::small_size(size_t symbol, int variant) const {
  if (variant == all_ones_variant || (variant % 2 == 0 && symbol == variant / 2 % symbols_.size())) return 1;
  return small_sizes[(symbol + (variant == 1 ? 0 : variant + 1)) % std::size(small_sizes)];
}

std::optional<Sizes> SizeSearch::grow(int variant) {
  for (const int64_t factor : common_factors) {
    for (const bool distinct : {true, false}) {
      Sizes sizes;
      for (size_t i = 0; i < symbols_.size(); ++i) {
        sizes[symbols_[i]] = factor * (distinct ? small_size(i, variant) : 1);
      }
      if (fits(sizes)) return sizes;
    }
  }
  return std::nullopt;
}

Sizes SizeSearch::choose(const Wish& wish) {
  Sizes wished;
  for (size_t i = 0; i < symbols_.size(); ++i) {
    int64_t size = small_size(i, wish.variant);
    if (is_inner_.at(symbols_[i]) || symbols_.size() == 1) size *= wish.scale;
    if (is_inner_.at(symbols_[i]) && has_convolution_ && size > 1) size += least_image_size;
    wished[symbols_[i]] = size;
  }
  Sizes settled = wished;
  equations_->settle(settled);
  if (!wish.checked || symbols_.empty() || fits(settled)) return settled;

  std::optional<Sizes> sizes = grow(wish.variant);
  if (!sizes) return settled;
  // All have grown together. Most need not have.
  for (const std::string& symbol : symbols_) {
    if (nodes_left_ < 0) break;
    Sizes smaller = *sizes;
    smaller[symbol] = wished[symbol];
    if (fits(smaller)) sizes = std::move(smaller);
  }
  return *sizes;
}

Sizes SizeSearch::choose_empty(size_t symbol, int64_t scale) {
  Sizes sizes = choose({.variant = 1, .scale = scale});
  sizes[symbols_[symbol]] = 0;
  equations_->settle(sizes);
  return sizes;
}

}  // namespace onnxhone
