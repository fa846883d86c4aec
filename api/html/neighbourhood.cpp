#include "api/html/neighbourhood.h"

#include <ranges>
#include <unordered_map>

#include "api/html/details.h"
#include "interpreter/inference.h"
#include "ir/clone.h"
#include "ir/traversal.h"
#include "verify/nodes.h"

namespace onnxhone::api {
namespace {

using Nodes = std::vector<const Node*>;
using Counterparts = std::unordered_map<const Node*, const Node*>;

constexpr int64_t max_suspects = 24, max_sources = 6, max_readers = 3;

// A layer in one of the two graphs.
struct Side {
  // A copy, so that its values can be given their shapes.
  Model model;
  // In the graph's order.
  Nodes suspects;
  int64_t omitted = 0;
  // Null if the graph has no value of the layer's name.
  const Value* wrong = nullptr;
};

Side side_of(const Model& model, const Ints& positions, const std::string& value_name) {
  Side side{.model = clone(model)};
  Inference(side.model).infer_model();
  for_each_value(*side.model.graph, [&](const Value& value) {
    if (value.name == value_name) side.wrong = &value;
  });
  for (int64_t position = 0; const Node& node : side.model.graph->nodes()) {
    const bool is_listed = std::ranges::binary_search(positions, position++);
    // A constant is drawn within the node that reads it.
    if ((is_listed && !node.is(Op::Constant)) || (side.wrong && side.wrong->producer() == &node))
      side.suspects.push_back(&node);
  }
  side.omitted = std::max<int64_t>(0, std::ssize(side.suspects) - max_suspects);
  side.suspects.erase(side.suspects.begin(), side.suspects.begin() + side.omitted);
  return side;
}

bool have_same_result_name(const Node& a, const Node& b) {
  return a.has_output(0) && b.has_output(0) && a.output().name == b.output().name;
}

// Pairs nodes of one operator: first those whose results have one name, then the rest from the layer's end.
Counterparts pair_up(const Nodes& ours, const Nodes& theirs) {
  Counterparts counterparts;
  for (const bool by_name : {true, false}) {
    for (const Node* a : ours | std::views::reverse) {
      for (const Node* b : theirs | std::views::reverse) {
        if (counterparts.contains(a) || counterparts.contains(b) || a->op_type() != b->op_type()) continue;
        if (!by_name || have_same_result_name(*a, *b)) counterparts.insert({{a, b}, {b, a}});
      }
    }
  }
  return counterparts;
}

class ExcerptBuilder {
 public:
  explicit ExcerptBuilder(const Side& side) : side_(side), excerpt_{.omitted = side.omitted} {}

  // `counterparts` is null if there is no other graph.
  Excerpt build(const Counterparts* counterparts) && {
    for (const Node* node : side_.suspects) {
      add_sources(*node);
      const Node* other = counterparts && counterparts->contains(node) ? counterparts->at(node) : nullptr;
      Box& box = add_node(*node);
      box.role = counterparts && !other ? Box::Role::unmatched : Box::Role::suspect;
      box.details = details_of(*node, other);
    }
    if (side_.wrong) {
      if (!box_of_.contains(side_.wrong)) add_value(*side_.wrong);
      const Nodes readers = readers_of(*side_.wrong);
      for (const Node* reader : readers | std::views::take(max_readers)) add_node(*reader);
    }
    return std::move(excerpt_);
  }

 private:
  Box& add_value(const Value& value) {
    box_of_[&value] = std::ssize(excerpt_.boxes);
    return excerpt_.boxes.emplace_back(Box{.op_type = value.producer() ? value.producer()->op_type() : "",
                                           .value = value.name,
                                           .type = to_text(value.type()),
                                           .is_wrong = &value == side_.wrong});
  }

  void add_sources(const Node& node) {
    for (int64_t added = 0; const Value* operand : distinct_operands(node)) {
      if (!box_of_.contains(operand) && !weight_of(*operand) && added++ < max_sources) add_value(*operand);
    }
  }

  Box& add_node(const Node& node) {
    for (const Value* output : node.outputs()) box_of_[output] = std::ssize(excerpt_.boxes);
    const bool makes_wrong = side_.wrong && side_.wrong->producer() == &node;
    Box& box = node.output_count() > 0 ? add_value(makes_wrong ? *side_.wrong : node.output())
                                       : excerpt_.boxes.emplace_back(Box{.op_type = node.op_type()});
    for (const Value* operand : distinct_operands(node)) {
      if (const auto found = box_of_.find(operand); found != box_of_.end())
        box.sources.push_back(found->second);
    }
    return box;
  }

  const Side& side_;
  Excerpt excerpt_;
  std::unordered_map<const Value*, int64_t> box_of_;
};

}  // namespace

std::optional<Neighbourhood> neighbourhood_of(const Verification& verification, const Model& original,
                                              const Model* candidate) {
  const Layer* layer = verification.layers ? verification.layers->first_difference() : nullptr;
  if (!layer) return std::nullopt;
  const Side ours = side_of(original, layer->nodes, layer->value);
  if (!candidate) return Neighbourhood{.original = ExcerptBuilder(ours).build(nullptr)};
  const Side theirs = side_of(*candidate, layer->candidate_nodes, layer->candidate_value);
  const Counterparts counterparts = pair_up(ours.suspects, theirs.suspects);
  return Neighbourhood{ExcerptBuilder(ours).build(&counterparts),
                       ExcerptBuilder(theirs).build(&counterparts)};
}

}  // namespace onnxhone::api
