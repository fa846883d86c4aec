#include "optimizer/commit.h"

#include <ranges>

#include "interpreter/semantics.h"
#include "interpreter/step.h"
#include "ir/mapped_file.h"
#include "ir/traversal.h"
#include "kernels/registry.h"
#include "optimizer/elements.h"
#include "optimizer/facts.h"
#include "optimizer/match.h"
#include "optimizer/workspace.h"

namespace onnxhone {
namespace {

// About what the value would take in a file; 0 if that is not known yet.
int64_t file_bytes(const Value& value) {
  if (value.constant() && value.element_type() == ElementType::string) {
    int64_t bytes = 0;
    for (const std::string& text : value.constant()->values<std::string>()) bytes += std::ssize(text) + 2;
    return bytes;
  }
  if (!value.stored.sparse_proto.empty()) return std::ssize(value.stored.sparse_proto);
  const std::optional<Shape> shape = value.type().static_shape();
  return shape ? checked_multiply(element_count(*shape), std::max(stored_bits(value.element_type()), 2)) / 8
               : 0;
}

// A fold that is sure to pass the limit is refused before any of its other nodes is computed in vain.
void check_work(const Node& node, int64_t limit) {
  const Operator* op = find_operator(node.schema());
  if (!op || !op->multiply_adds || !op->shape || !node.bodies().empty()) return;
  Query query(node);
  if (!query.all_ranks_known()) return;
  op->shape(query);
  require(op->multiply_adds(query).constant().value_or(0) <= limit, "folding ", node.op_type(),
          " would pass the limit of ", limit, " multiply-adds");
}

// Visits the inputs of the node, and of all nodes and sinks in its bodies.
void for_each_read(const Node& node, FunctionRef<void(const Value&)> visit) {
  for (const Value* input : node.inputs()) {
    if (input) visit(*input);
  }
  for (const Graph* body : node.bodies()) {
    for (const Node& inner : body->nodes()) for_each_read(inner, visit);
    for_each_read(body->sink(), visit);
  }
}

// The node before which `with` must be computed, to stand in for `old`. One of several results may wait until
// the matched node, if nothing reads it earlier: its producer may need values that come later than `old`.
const Node* deadline(const Value& old, const Value& with, const Node& root) {
  const auto can_wait = [&](const Use& use) {
    const Node* reader = ancestor_in(root.graph(), *use.node);
    return reader && !reader->precedes(root);
  };
  const bool waits = with.producer() && !with.producer()->is_attached() &&
                     with.producer()->output_count() > 1 && &old.graph() == &root.graph() &&
                     old.producer()->precedes(root) && std::ranges::all_of(old.uses(), can_wait);
  return waits ? &root : old.producer();
}

}  // namespace

Commit::Commit(Patch& patch, int64_t max_growth)
    : patch_(patch), workspace_(patch.workspace_), graph_(patch.graph_), max_growth_(max_growth) {
  const auto index_new_parts = [&] {
    for (const auto& [node, node_folds] : patch_.staged_) staged_.emplace(node, node_folds);
    new_constants_.insert(patch_.new_constants_.begin(), patch_.new_constants_.end());
  };
  index_new_parts();
  check_types();
  bridge_outputs();
  index_new_parts();
  find_needed_nodes();
  find_dying();
  check_growth();
  fold();
}

bool Commit::is_new(const Value& value) const {
  return staged_.contains(value.producer()) || new_constants_.contains(&value);
}

bool Commit::folds(const Value& value) const {
  const auto staged = staged_.find(value.producer());
  return staged != staged_.end() && staged->second;
}

void Commit::check_types() const {
  require(!patch_.replacements_.empty() || !patch_.removed_.empty(), "the patch is empty");
  for (const auto& [old, with] : patch_.replacements_) {
    require(old != with, "it would replace a value by itself");
    require(!conflict(old->type(), with->type()), "it would turn ", old->type(), " into ", with->type());
    if (!old->is_output()) continue;
    const bool was_optional = old->type().kind == Type::Kind::optional;
    require(was_optional == (with->type().kind == Type::Kind::optional),
            "it would change the type of an output");
  }
}

// An output's name must go to a value of its own graph that has no name to keep. Others need a copy.
void Commit::bridge_outputs() {
  std::unordered_set<const Value*> renamed;
  for (auto& [old, with] : patch_.replacements_) {
    if (!old->is_output()) continue;
    const Graph& home = folds(*with) ? patch_.home_of_constants() : with->graph();
    const bool is_free = !with->is_input() && !with->is_output() && !with->stored.is_pinned &&
                         with->stored.sparse_proto.empty();
    if (&home == &old->graph() && is_free && renamed.insert(with).second) continue;

    const bool constant = with->constant() || folds(*with);
    const bool copies_constant = constant && &patch_.home_of_constants() == &old->graph();
    const Node* identity = old->producer_if(Op::Identity);
    const bool is_bridge =
        identity && (&identity->input(0) == with || (constant && identity->input(0).constant()));
    require(copies_constant || !is_bridge, "the output needs a node of its own");
    with = &patch_.add(Op::Identity, {with});
    patch_.staged_.back().folds = copies_constant;
  }
}

// Each new node goes right before the first old node whose result it helps to replace.
void Commit::find_needed_nodes() {
  std::unordered_set<const Value*> replaced;
  for (const auto& replacement : patch_.replacements_) replaced.insert(replacement.old);
  std::unordered_set<const Value*> kept;
  const auto need = [&](const Value& value, const Node& successor, bool stays) {
    require(!replaced.contains(&value), "it reads a value that it replaces");
    if (stays && (folds(value) || new_constants_.contains(&value)) && kept.insert(&value).second)
      kept_constants_.push_back(&value);
    if (!staged_.contains(value.producer())) {
      require(!stays || is_available_at(value, successor), "it needs a value that is computed later");
      return;
    }
    const Node*& earliest = successors_[value.producer()];
    if (!earliest || successor.precedes(*earliest)) earliest = &successor;
  };

  for (const auto& [old, with] : patch_.replacements_) {
    if (!old->producer()) {
      require(!is_new(*with) && !with->producer() && is_within(old->graph(), with->graph()),
              "only another initializer can replace an initializer");
      continue;
    }
    require(!staged_.contains(with->producer()) || &old->graph() == &graph_,
            "it replaces a value of another graph");
    need(*with, *deadline(*old, *with, patch_.root_), true);
  }
  for (const auto& [node, node_folds] : patch_.staged_ | std::views::reverse) {
    // An unknown operator that comes out of a body stays, even if nothing reads its results.
    if (may_have_effects(workspace_.model, *node)) successors_.try_emplace(node, &patch_.root_);
    const auto successor = successors_.find(node);
    if (successor == successors_.end()) continue;
    if (!node_folds) check_validity(*node);
    const Node& before = *successor->second;
    for (const Value* operand : Step::operands_of(*node)) {
      if (operand) need(*operand, before, !node_folds);
    }
  }
}

void Commit::check_validity(const Node& node) const {
  for (int i = 0; i < node.input_count() && node.schema().is_defined(); ++i) {
    if (!node.has_input(i) || node.input(i).type().kind == Type::Kind::unknown) continue;
    if (node.input(i).type().kind != Type::Kind::tensor) {
      require(!node.schema().input(i)->tensors_only, node.op_type(), " takes only tensors at opset ",
              node.opset());
      continue;
    }
    const ElementType type = node.input(i).element_type();
    require(type == ElementType::undefined || node.schema().input(i)->takes(type), node.op_type(),
            " does not take ", type, " at opset ", node.opset());
  }
}

// Plays the patch through on the counts of uses.
void Commit::find_dying() {
  std::unordered_map<const Value*, int64_t> uses;
  const auto uses_of = [&](const Value& value) -> int64_t& {
    return uses.try_emplace(&value, std::ssize(value.uses())).first->second;
  };
  int64_t added = 0;
  for (const auto& [node, node_folds] : patch_.staged_) {
    if (node_folds || !successors_.contains(node)) continue;
    for_each_read(*node, [&](const Value& value) { ++uses_of(value); });
    ++added;
  }
  Values pending;
  for (const auto& [old, with] : patch_.replacements_) {
    uses_of(*with) += std::ssize(old->uses());
    uses_of(*old) = 0;
    pending.push_back(old);
  }
  for (const Node* node : patch_.removed_) pending.push_back(&node->output());

  std::unordered_set<const void*> dead;
  while (!pending.empty()) {
    const Value& value = *pending.back();
    pending.pop_back();
    const Node* node = value.producer();
    if (is_new(value) || dead.contains(node)) continue;
    if (!node && uses_of(value) == 0 && value.constant() && value.initializer()) {
      if (dead.insert(&value).second) dying_constants_.push_back(&value);
      continue;
    }
    const bool removable = node && (!may_have_effects(workspace_.model, *node) ||
                                    std::ranges::count(patch_.absorbed_, node) > 0);
    if (!removable ||
        std::ranges::any_of(node->outputs(), [&](const Value* output) { return uses_of(*output) > 0; })) {
      relieved_.push_back(&value);
    } else {
      dead.insert(node);
      dying_nodes_.push_back(node);
      for_each_read(*node, [&](const Value& read) {
        if (ancestor_in(read.graph(), *node) == nullptr) return;
        --uses_of(read);
        pending.push_back(&read);
      });
    }
  }
  for (const Node* node : patch_.absorbed_)
    require(dead.contains(node), "the result of ", *node, " has another reader");
  require(added - std::ssize(dying_nodes_) <= patch_.most_added_nodes_, "it would not leave fewer nodes");
}

void Commit::check_growth() {
  int64_t growth = 0;
  for (const Value* constant : kept_constants_) growth = checked_add(growth, file_bytes(*constant));
  for (const Value* constant : dying_constants_) growth -= file_bytes(*constant);
  for (const Node* node : dying_nodes_) {
    if (node->is(Op::Constant) && !node->attribute("sparse_value")) growth -= file_bytes(node->output());
  }
  require(growth <= max_growth_, "it would grow the file by ", growth, " bytes, more than --max-growth");
  workspace_.folds.check_growth(growth, max_growth_);
  growth_ = growth;
}

void Commit::fold() {
  std::vector<const Node*> folding;
  for (const auto& [node, node_folds] : patch_.staged_) {
    if (node_folds && successors_.contains(node) && !std::ranges::all_of(node->outputs(), &Value::constant))
      folding.push_back(node);
  }
  for (const Node* node : folding | std::views::drop(1)) check_work(*node, fold_limits.multiply_adds);
  std::unordered_map<const Value*, Datum> results;
  for (const Node* node : folding) {
    std::vector<Datum> operands;
    for (const Value* operand : Step::operands_of(*node)) {
      operands.push_back(!operand              ? Datum()
                         : operand->constant() ? *operand->constant()
                                               : results.at(operand));
    }
    std::vector<Datum> computed = workspace_.folds.evaluate(*node, std::move(operands));
    for (const Value* input : node->inputs()) {
      if (input && input->constant()) release_pages(*input->constant());
    }
    for (const Value* output : node->outputs()) {
      Datum& result = results[output] = std::move(computed[output->index()]);
      if (result.is_tensor() && output->type().kind != Type::Kind::optional)
        graph_.edit(*output).fact = Fact::of(result.tensor());
    }
  }
  for (const Value* constant : kept_constants_)
    require(constant->constant() != nullptr, "only tensors can be constants");
  for (const Value* value : patch_.must_be_finite_) {
    require(!value->constant() || all_finite(*value->constant()), "a new constant would not be finite");
  }
  // Some sizes are known only now.
  check_growth();
}

// A value that comes out of a body keeps its name, unless a value that stays in the model has it too.
void Commit::name_inlined_values() {
  Values inlined = patch_.inlined_constants_;
  for (const auto& [node, node_folds] : patch_.staged_) {
    for (const Value* output : node->outputs()) {
      if (output->name != Patch::unnamed && !output->name.empty() && successors_.contains(node))
        inlined.push_back(output);
    }
    // Those in a function's bodies are new to the model too. onnxruntime may refuse a later value of their
    // name.
    if (!workspace_.model.function_for(patch_.root_)) continue;
    const auto add = [&](const Value& value) {
      if (!value.name.empty()) inlined.push_back(&value);
    };
    for (const Graph* body : node->bodies())
      for_each_graph(*body, [&](const Graph& nested) { for_each_value(nested, add); });
  }
  if (inlined.empty()) return;
  std::unordered_map<std::string_view, int> leaving;
  for (const Graph* body : patch_.root_.bodies())
    for_each_value(*body, [&](const Value& value) { ++leaving[value.name]; });
  for (const Value* value : inlined) {
    const auto found = leaving.find(value->name);
    graph_.edit(*value).name =
        workspace_.names.claim(value->name, found == leaving.end() ? 0 : found->second);
  }
}

// A computed weight is named after the weight that it comes from, anything else after the matched node.
void Commit::name_new_values() {
  std::unordered_set<const Value*> heirs;
  for (const auto& replacement : patch_.replacements_) heirs.insert(replacement.with);
  const auto give_name = [&](const Value& value) {
    if (value.name != Patch::unnamed || heirs.contains(&value)) return;
    const Value* source = &value;
    while (folds(*source) && source->producer()->has_input(0)) source = &source->producer()->input(0);
    graph_.edit(value).name =
        workspace_.names.like(is_new(*source) ? patch_.root_.output().name : source->name);
  };
  for (const Value* constant : kept_constants_) give_name(*constant);
  for (const auto& [node, node_folds] : patch_.staged_) {
    if (node_folds || !successors_.contains(node)) continue;
    for (const Value* output : node->outputs()) give_name(*output);
  }
}

void Commit::substitute(const Patch::Replacement& replacement, Changes& changes) {
  Value& old = graph_.edit(*replacement.old);
  Value& with = graph_.edit(*replacement.with);
  const bool inherits = with.name == Patch::unnamed && is_new(with);
  if (is_new(with)) with.fact = combined(std::move(with.fact), old.fact);
  changes.replaced.emplace_back(&old, &with);
  if (inherits || old.is_output()) {
    with.name = old.name;
    with.stored.type = old.stored.type;
    with.stored.type_proto = old.stored.type_proto;
    with.stored.info_extras = old.stored.info_extras;
    const Node* producer = old.producer();
    if (producer && std::ranges::count(dying_nodes_, producer) == 0) {
      old.name = workspace_.names.like(old.name);
    } else if (producer && inherits && with.producer() && with.producer()->name.empty()) {
      graph_.edit(*with.producer()).name = producer->name;
    }
  }
  for (const Use& use : old.uses()) changes.rewired.push_back(use.node);
  graph_.replace_uses(old, with);
}

Changes Commit::apply() {
  workspace_.folds.add_growth(growth_);
  name_inlined_values();
  name_new_values();
  std::unordered_map<const Value*, const Value*> initializers;
  for (const Value* value : kept_constants_) {
    if (!value->producer()) continue;
    initializers[value] = &patch_.constant(workspace_.weights.keep(*value->constant()));
    new_constants_.insert(initializers[value]);
    graph_.edit(*initializers[value]).name = value->name;
  }
  const auto settled = [&](const Value* value) {
    return initializers.contains(value) ? initializers[value] : value;
  };

  Changes changes;
  for (const auto& [old, with] : patch_.replacements_) substitute({old, settled(with)}, changes);
  for (const auto& [node, node_folds] : patch_.staged_) {
    if (node_folds || !successors_.contains(node)) continue;
    for (const Value* output : node->outputs())
      workspace_.inference.name_unknown_sizes(graph_.edit(*output).fact.type);
    graph_.insert(*node, *successors_[node]);
    changes.added.push_back(node);
  }
  for (const Value* value : kept_constants_) graph_.replace_uses(*value, *settled(value));
  for (const Node* node : dying_nodes_) graph_.edit(node->graph()).erase(*node);
  for (const Value* constant : dying_constants_) graph_.release(*constant);
  changes.relieved = std::move(relieved_);
  return changes;
}

}  // namespace onnxhone
