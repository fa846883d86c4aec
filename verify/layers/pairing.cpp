#include "verify/layers/pairing.h"

#include <cmath>
#include <ranges>
#include <unordered_set>

#include "ir/traversal.h"
#include "verify/nodes.h"

namespace onnxhone {
namespace {

// Distances between sketches: up to which rounding explains one, and up to which a fault before it may.
constexpr double same_content = 1e-4, like_content = 0.02;
// How many values of one size, on each side of a value's RMS, are held against it.
constexpr int64_t content_window = 48;
// How many nodes of the original one of the candidate's may stand for, where only structure pairs them.
constexpr size_t structure_reach = 24;

bool about_as_good(double distance, double best) { return distance <= 4 * best + 2e-7; }

// Many values of one model have about the same statistics, such as the results of its normalizations.
bool look_related(const Sketch& a, const Sketch& b) {
  return in_same_order(a, b) || (a.shape != b.shape && std::ranges::is_permutation(a.shape, b.shape));
}

bool same_operator(const Value& a, const Value& b) {
  return a.producer() && b.producer() && a.producer()->op_type() == b.producer()->op_type();
}

template <class Describe>
std::set<std::string> readers_as(const Value& value, Describe describe) {
  std::set<std::string> descriptions;
  for (const Node* reader : readers_of(value)) descriptions.insert(describe(*reader));
  return descriptions;
}

std::set<std::string> reader_operators(const Value& value) {
  return readers_as(value, [](const Node& reader) { return reader.op_type(); });
}

std::set<std::string> reader_names(const Value& value) {
  return readers_as(value,
                    [](const Node& reader) { return reader.outputs().empty() ? "" : reader.output().name; });
}

// The results of the main graph's nodes that something reads, in order.
Values computed_values(const Model& model) {
  Values values;
  for (const Node& node : model.graph->nodes())
    std::ranges::copy_if(node.outputs(), std::back_inserter(values), &Value::is_used);
  return values;
}

class Matchmaker {
 public:
  Matchmaker(const Side& original, const Side& candidate)
      : original_(original), candidate_(candidate), candidate_values_(computed_values(candidate.model)) {}

  std::vector<Pair> run(const Interface& interface, const std::map<std::string, std::string>& aliases) && {
    pair_inputs(interface);
    index_names(aliases);
    index_contents();
    find_healed();
    std::multimap<const Value*, const Value*> outputs;
    for (size_t i = 0; i < interface.outputs.size(); ++i) {
      outputs.emplace(candidate_.model.graph->outputs()[interface.outputs[i]],
                      original_.model.graph->outputs()[i]);
    }
    const auto add_outputs = [&](const Value* value) {
      for (auto [next, end] = outputs.equal_range(value); next != end; next = outputs.erase(next))
        add({next->second, value, Pairing::output});
    };
    for (const Value* value : candidate_values_) {
      if (value->is_output()) {
        add_outputs(value);
      } else if (const std::optional<Pair> pair = find_partner(*value)) {
        add(*pair);
      }
    }
    // An input or a weight may be an output too.
    for (const Value* output : candidate_.model.graph->outputs()) add_outputs(output);
    return std::move(pairs_);
  }

 private:
  struct Likeness {
    const Value* original;
    double distance;
  };

  const Sketch& ours(const Value& value) const { return original_.sketches.of(value); }
  const Sketch& theirs(const Value& value) const { return candidate_.sketches.of(value); }

  double gap(const Value& original, const Value& candidate) const {
    const Sketch &a = ours(original), &b = theirs(candidate);
    return a.has_numbers() && a.type == b.type && a.size() == b.size() ? distance(a, b) : INFINITY;
  }

  // From a value of either model to the nearest of the other.
  double least_gap(const Value& value) const {
    const auto found = least_gaps_.find(&value);
    return found == least_gaps_.end() ? INFINITY : found->second;
  }

  void add(Pair pair) {
    pair.is_twin = is_twin(*pair.original, *pair.candidate);
    pair.is_in_place = pair.pairing == Pairing::name && has_same_sources(*pair.original, *pair.candidate);
    partners_[pair.candidate] = pair.original;
    taken_.insert(pair.original);
    pairs_.push_back(pair);
  }

  bool is_twin(const Value& original, const Value& candidate) const {
    return same_operator(original, candidate) && original.index() == candidate.index() &&
           has_same_sources(original, candidate);
  }

  bool has_same_sources(const Value& original, const Value& candidate) const {
    const Values operands = distinct_operands(*original.producer());
    return std::ranges::all_of(distinct_operands(*candidate.producer()), [&](const Value* operand) {
      const auto partner = partners_.find(operand);
      return !theirs(*operand).is_data ||
             (partner != partners_.end() && std::ranges::count(operands, partner->second) > 0);
    });
  }

  void pair_inputs(const Interface& interface) {
    const Values& inputs = candidate_.model.graph->inputs();
    for (const Value* input : original_.model.graph->inputs()) {
      const auto found = std::ranges::find(inputs, interface.candidate_name(input->name), &Value::name);
      if (found != inputs.end()) partners_[*found] = input;
    }
  }

  void index_names(const std::map<std::string, std::string>& aliases) {
    for (const Value* value : computed_values(original_.model)) {
      if (const auto alias = aliases.find(value->name); alias != aliases.end()) {
        namesakes_.try_emplace(alias->second, value);
      } else {
        namesakes_[value->name] = value;
      }
    }
    for (const Value* value : candidate_values_) {
      if (const auto found = namesakes_.find(value->name); found != namesakes_.end())
        named_.insert(found->second);
    }
  }

  void index_contents() {
    std::map<std::pair<ElementType, int64_t>, Values> by_size;
    for (const Value* value : computed_values(original_.model)) {
      const Sketch& sketch = ours(*value);
      if (sketch.is_data && sketch.has_numbers()) by_size[{sketch.type, sketch.size()}].push_back(value);
    }
    const auto rms = [&](const Value* value) { return ours(*value).rms; };
    for (auto& [size, values] : by_size) std::ranges::stable_sort(values, {}, rms);

    for (const Value* value : candidate_values_) {
      const Sketch& sketch = theirs(*value);
      if (!sketch.is_data) continue;
      const Values& alike = by_size[{sketch.type, sketch.size()}];
      const int64_t middle = std::ranges::lower_bound(alike, sketch.rms, {}, rms) - alike.begin();
      const int64_t end = std::min(middle + content_window, std::ssize(alike));
      for (int64_t i = std::max<int64_t>(middle - content_window, 0); i < end; ++i) {
        const double found = gap(*alike[i], *value);
        if (found > like_content || (found > same_content && !look_related(ours(*alike[i]), sketch)))
          continue;
        likenesses_[value].push_back({alike[i], found});
        for (const Value* end_point : {alike[i], value})
          least_gaps_[end_point] = std::min(least_gap(*end_point), found);
      }
    }
  }

  // A value has healed if it leads to one that is right, so a lack of a partner is no sign of a fault.
  void find_healed() {
    for (const Value* value : candidate_values_ | std::views::reverse) {
      const auto is_convincing = [&](const Likeness& likeness) {
        return likeness.distance <= same_content || in_same_order(ours(*likeness.original), theirs(*value));
      };
      if (!healed_.contains(value) && std::ranges::none_of(likenesses_[value], is_convincing)) continue;
      for (const Value* operand : distinct_operands(*value->producer())) healed_.insert(operand);
    }
  }

  std::optional<Pair> find_partner(const Value& value) {
    const Value* alike = theirs(value).is_data ? by_content(value) : nullptr;
    if (const Value* namesake = by_name(value, alike))
      return Pair{namesake, &value, namesake->name == value.name ? Pairing::name : Pairing::rewrite};
    if (alike) return Pair{alike, &value, Pairing::content};
    const Value* relative = theirs(value).is_data ? by_structure(value) : nullptr;
    return relative ? std::optional(Pair{relative, &value, Pairing::structure}) : std::nullopt;
  }

  // Each must be about the nearest to the other. Reshapes and transpositions of a value are all as near.
  const Value* by_content(const Value& value) {
    const Sketch& sketch = theirs(value);
    const Value* best = nullptr;
    std::tuple<int, double> best_rank{0, 0};
    for (const auto& [original, found] : likenesses_[&value]) {
      if (!about_as_good(found, std::min(least_gap(value), least_gap(*original)))) continue;
      const Sketch& other = ours(*original);
      const bool same_shape = other.shape == sketch.shape;
      const bool same_order = in_same_order(other, sketch);
      if (!same_order && !std::ranges::is_permutation(other.shape, sketch.shape)) continue;
      const bool twin = is_twin(*original, value);
      const int score = 1 + 32 * (twin && same_shape) + 16 * same_order + 8 * twin + 4 * same_shape +
                        2 * same_operator(*original, value) + !taken_.contains(original);
      if (const std::tuple rank{score, -found}; rank > best_rank) {
        best = original;
        best_rank = rank;
      }
    }
    return best;
  }

  const Value* by_name(const Value& value, const Value* alike) const {
    const auto found = namesakes_.find(value.name);
    if (found == namesakes_.end()) return nullptr;
    const Value& namesake = *found->second;
    if (!theirs(value).is_data || !ours(namesake).is_data) {
      // Sizes may be spelled in many ways, and a Constant is a weight like any other.
      const bool is_weight = theirs(value).type == ElementType::float32 && !value.producer_if(Op::Constant);
      return ours(namesake).is_data || (is_weight && same_operator(namesake, value)) ? &namesake : nullptr;
    }
    if (!theirs(value).has_numbers()) return &namesake;
    // Among values that are all alike, its place in the graph tells more than its content.
    if (gap(namesake, value) <= like_content && has_same_sources(namesake, value) &&
        reader_names(namesake) == reader_names(value))
      return &namesake;
    const auto has_better = [&](const Value& one) {
      return least_gap(one) <= same_content && !about_as_good(gap(namesake, value), least_gap(one));
    };
    if (has_better(namesake)) return nullptr;
    // A Conv may keep its name as it takes in a later node. To equal an earlier value is to have lost one.
    return alike && has_better(value) && !alike->producer()->precedes(*namesake.producer()) ? nullptr
                                                                                            : &namesake;
  }

  // The partner of the nearest paired value that flows into this one.
  const Value* anchor_of(const Value& value) const {
    const Value* next = &value;
    for (size_t steps = 0; steps < structure_reach && next->producer(); ++steps) {
      const Values operands = distinct_operands(*next->producer());
      const auto data =
          std::ranges::find_if(operands, [&](const Value* one) { return theirs(*one).is_data; });
      if (data == operands.end()) break;
      next = *data;
      if (const auto partner = partners_.find(next); partner != partners_.end()) return partner->second;
    }
    return nullptr;
  }

  // Looks among the values without a partner that follow the anchor.
  const Value* by_structure(const Value& value) const {
    const Value* anchor = anchor_of(value);
    if (!anchor || least_gap(value) <= same_content) return nullptr;
    struct Reached {
      const Value* value;
      // On the way from the anchor, there was the operator that makes the candidate's value.
      bool passed_operator;
    };
    const std::set<std::string> readers = reader_operators(value);
    const Value* best = nullptr;
    int best_score = 0;
    std::vector<Reached> reached{{anchor, false}};
    for (size_t i = 0; i < std::min(reached.size(), structure_reach); ++i) {
      for (const Node* reader : readers_of(*reached[i].value)) {
        for (const Value* result : reader->outputs()) {
          if (!result->is_used() || !ours(*result).is_data || taken_.contains(result)) continue;
          const bool passed = reached[i].passed_operator || same_operator(*result, value);
          reached.push_back({result, passed});
          if (!may_stand_for(*result, value)) continue;
          const int score = 1 + 8 * passed + 4 * (reader_operators(*result) == readers) +
                            2 * is_twin(*result, value) + (ours(*result).shape == theirs(value).shape);
          if (score <= best_score) continue;
          best = result;
          best_score = score;
        }
      }
    }
    return best;
  }

  bool may_stand_for(const Value& original, const Value& value) const {
    if (least_gap(original) <= same_content || named_.contains(&original)) return false;
    if (!healed_.contains(&value)) return is_twin(original, value) || gap(original, value) != INFINITY;
    return ours(original).shape == theirs(value).shape && has_same_sources(original, value) &&
           reader_operators(original) == reader_operators(value);
  }

  const Side &original_, &candidate_;
  const Values candidate_values_;
  // By the candidate's name.
  std::unordered_map<std::string, const Value*> namesakes_;
  // By the candidate's value.
  std::unordered_map<const Value*, std::vector<Likeness>> likenesses_;
  std::unordered_map<const Value*, const Value*> partners_;
  std::unordered_map<const Value*, double> least_gaps_;
  std::unordered_set<const Value*> healed_;
  // Of the original's values, those that have a namesake, and those that have a partner.
  std::unordered_set<const Value*> named_, taken_;
  std::vector<Pair> pairs_;
};

}  // namespace

std::vector<Pair> pair_values(const Side& original, const Side& candidate, const Interface& interface,
                              const std::map<std::string, std::string>& aliases) {
  return Matchmaker(original, candidate).run(interface, aliases);
}

}  // namespace onnxhone
