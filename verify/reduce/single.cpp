#include "verify/reduce/single.h"

#include <ranges>
#include <set>

#include "interpreter/step.h"
#include "ir/cut.h"
#include "verify/reduce/search.h"

namespace onnxhone {
namespace {

using Nodes = std::vector<const Node*>;

class Reduction {
 public:
  Reduction(Trace& trace, FaultTest shows_fault) : trace_(trace), shows_fault_(shows_fault) {
    for (const Node& node : trace.graph().nodes()) {
      positions_[&node] = std::ssize(all_nodes_);
      all_nodes_.push_back(&node);
    }
  }

  bool run() && {
    const Cut whole{trace_.fed(), trace_.graph().outputs()};
    if (!try_cut(whole) && !try_cut(with_dead_ends(whole))) return false;
    for (bool shrank = true; shrank;) {
      shrank = drop_runs([&] { return droppable_nodes(); },
                         [&](std::span<const int64_t> run) { return try_cut(without_nodes(run)); });
      shrank |= drop_runs([&] { return count_up(std::ssize(cut_.outputs)); },
                          [&](std::span<const int64_t> run) { return try_cut(without_outputs(run)); });
    }
    return true;
  }

 private:
  // The fault may lie in a node that no output depends on.
  Cut with_dead_ends(Cut cut) const {
    for (const Node* node : all_nodes_) {
      if (std::ranges::any_of(node->outputs(), &Value::is_used)) continue;
      for (const Value* result : node->outputs()) {
        if (!result->name.empty()) cut.outputs.push_back(result);
      }
    }
    return cut;
  }

  // A Constant node is a weight, which goes with its last reader.
  Ints droppable_nodes() const {
    Ints positions;
    for (const Node* node : nodes_) {
      if (!node->is(Op::Constant)) positions.push_back(positions_.at(node));
    }
    return positions;
  }

  Cut without_outputs(std::span<const int64_t> run) const {
    Cut cut = cut_;
    cut.outputs.erase(cut.outputs.begin() + run.front(), cut.outputs.begin() + run.back() + 1);
    return cut;
  }

  Cut without_nodes(std::span<const int64_t> run) const {
    Cut cut = cut_;
    std::set<const Node*> kept(nodes_.begin(), nodes_.end());
    for (const int64_t position : run) {
      kept.erase(all_nodes_[position]);
      for (const Value* result : all_nodes_[position]->outputs()) {
        std::erase(cut.outputs, result);
        if (!trace_.can_cut(*result) || std::ranges::count(cut.inputs, result) > 0) continue;
        if (result->constant()) {
          cut.constants[result] = *result->constant();
        } else {
          cut.inputs.push_back(result);
        }
      }
    }
    add_loose_ends(kept, cut.outputs);
    return cut;
  }

  // Makes outputs of the values that lose a reader. A node none of whose results can be one is lost as well.
  void add_loose_ends(const std::set<const Node*>& kept, Values& outputs) const {
    std::set<const Value*> needed(outputs.begin(), outputs.end());
    const auto is_needed = [&](const Value* value) { return needed.contains(value); };
    for (const Node* node : nodes_ | std::views::reverse) {
      const bool stays = kept.contains(node) && std::ranges::any_of(node->outputs(), is_needed);
      for (const Value* operand : Step::operands_of(*node)) {
        if (!operand || !kept.contains(operand->producer()) || operand->producer_if(Op::Constant)) continue;
        if (!stays && !trace_.can_cut(*operand)) continue;
        needed.insert(operand);
        if (!stays && std::ranges::count(outputs, operand) == 0) outputs.push_back(operand);
      }
    }
  }

  // Takes the cut if it is smaller and the fault shows on it.
  bool try_cut(Cut cut) {
    Reach reach = reach_of(trace_.graph(), cut);
    cut.inputs = std::move(reach.inputs);
    const bool is_first = cut_.outputs.empty();
    const bool is_smaller =
        std::pair(reach.nodes.size(), cut.outputs.size()) < std::pair(nodes_.size(), cut_.outputs.size());
    if (cut.outputs.empty() || !(is_first || is_smaller)) return false;
    if (!tried_.emplace(reach.nodes, std::multiset(cut.outputs.begin(), cut.outputs.end())).second)
      return false;
    const Specimen part{cut_out(trace_.model(), cut), trace_.data(cut.inputs)};
    if (!shows_fault_(part, is_first ? 0 : share_reduced(std::ssize(nodes_), std::ssize(all_nodes_))))
      return false;
    cut_ = std::move(cut);
    nodes_ = std::move(reach.nodes);
    return true;
  }

  Trace& trace_;
  FaultTest shows_fault_;
  Nodes all_nodes_;
  std::unordered_map<const Node*, int64_t> positions_;
  std::set<std::pair<Nodes, std::multiset<const Value*>>> tried_;
  // The smallest part so far.
  Cut cut_;
  Nodes nodes_;
};

}  // namespace

bool reduce_model(Trace& trace, FaultTest shows_fault) { return Reduction(trace, shows_fault).run(); }

}  // namespace onnxhone
