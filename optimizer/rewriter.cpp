#include "optimizer/rewriter.h"

#include <utility>

#include "ir/interruption.h"
#include "ir/traversal.h"
#include "optimizer/commit.h"
#include "optimizer/facts.h"
#include "optimizer/workspace.h"

namespace onnxhone {
namespace {

// Rules that care whether a value has other readers care about the last few.
constexpr size_t few_readers = 4;
// A visit to a node costs as much as it has inputs and outputs, and a rewrite next to any of them asks for
// one. So a node with more than these is visited again only once all other work is done.
constexpr int many_neighbours = 64;

// A target takes only its own operators, whatever their weights cost. This keeps the cost within reason.
// A node of constants is there only because it was too large to fold, and what replaces it would fold.
int64_t max_growth_of(const Rule& rule, const Node& root, const OptimizerOptions& options) {
  constexpr int64_t for_lowering = int64_t{256} << 20;
  const auto is_variable = [](const Value* input) { return input && !input->constant(); };
  const bool lowers = rule.stage >= Stage::lower && std::ranges::any_of(root.inputs(), is_variable);
  return lowers ? std::max(options.max_growth, for_lowering) : options.max_growth;
}

// The site of the n-th node that a rewrite at `parent` adds. The top bit sets it apart from positions. Where
// two nodes share a site by chance, a ban covers both, which does no harm.
Site descendant(Site parent, uint32_t n) {
  // 2^64 over the golden ratio: the top bits of a product with it depend on all bits of the other factor.
  constexpr uint64_t spread = 0x9E3779B97F4A7C15;
  return static_cast<Site>((uint64_t{n} << 32 | parent) * spread >> 32) | Site{1} << 31;
}

template <class T>
void fetch(const T* object) {
  constexpr size_t cache_line = 64;
  for (size_t offset = 0; offset < sizeof(T); offset += cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(object) + offset);
}

}  // namespace

Rewriter::Rewriter(Workspace& workspace, const Rules& rules) : workspace_(workspace), worklists_(1) {
  const bool legacy = workspace.model.graph->opsets().version() < numpy_broadcasting_opset;
  for (const Rule& rule : rules) {
    if (legacy && rule.stage != Stage::clean) continue;
    const auto stage = static_cast<size_t>(rule.stage);
    worklists_.resize(std::max(worklists_.size(), stage + 1));
    for (int op = 0; op < op_count; ++op) {
      if (rule.roots.empty() || std::ranges::count(rule.roots, static_cast<Op>(op)) > 0)
        worklists_[stage].rules[op].push_back(&rule);
    }
  }
  marks_.reserve(2 * workspace.model.graph->nodes().size());
  Site position = 0;
  for_each_node(*workspace.model.graph, [&](const Node& node) { marks_[&node].site = position++; });
}

void Rewriter::run(OptimizerResult& result) {
  const Graph& graph = *workspace_.model.graph;
  // Far more than sound rules need, even where a small graph calls many functions.
  size_t budget = 200'000;
  for_each_node(graph, [&](const Node&) { budget += 20; });
  for (size_t before = SIZE_MAX; before != result.log.size();) {
    before = result.log.size();
    result.near_matches.clear();
    failures_.forget_removed();
    for_each_node(graph, [&](const Node& node) {
      if (node.graph().owner()) failures_.examine(node, workspace_.inference);
      if (workspace_.model.function_for(node)) failures_.examine_call(node, workspace_.inference);
      if (node.is(Op::Slice)) failures_.examine_slice(node);
      enqueue(node);
    });
    while (result.log.size() < workspace_.options.max_rewrites && visit_next(result)) {
      result.converged = result.log.size() < budget;
      if (!result.converged) return;
    }
  }
}

bool Rewriter::admit_lowering() { return std::exchange(admitted_stages_, SIZE_MAX) < worklists_.size(); }

const Value& Rewriter::heir_of(const Value& value) {
  const Value* last = &value;
  while (heirs_.contains(last)) last = heirs_[last];
  // Shortens the chain for the other values that lead into it.
  for (const Value* link = &value; link != last;) link = std::exchange(heirs_[link], last);
  return *last;
}

Rewriter::Worklist* Rewriter::first_with_work() {
  for (size_t stage = 0; stage < std::min(worklists_.size(), admitted_stages_); ++stage) {
    if (!worklists_[stage].nodes.empty()) return &worklists_[stage];
  }
  if (postponed_.empty()) return nullptr;
  for (const Node* node : std::exchange(postponed_, {})) enqueue(*node);
  return first_with_work();
}

// A large graph does not fit in the cache, and a visit follows a chain of pointers. Each link is asked for a
// few visits before the next.
void Rewriter::fetch_ahead(const std::deque<Marks*>& queue) {
  constexpr size_t lead = 3;
  if (queue.size() <= 4 * lead) return;
  fetch(queue[4 * lead]);
  fetch(queue[3 * lead]->node);
  fetch(queue[2 * lead]->node->inputs().data());
  fetch(queue[2 * lead]->node->outputs().data());
  const Node& soon = *queue[lead]->node;
  if (soon.output_count() > 0) fetch(soon.outputs()[0]);
}

bool Rewriter::visit_next(OptimizerResult& result) {
  Worklist* list = first_with_work();
  if (!list) return false;
  allow_interruption();
  fetch_ahead(list->nodes);
  Marks& marks = *list->nodes.front();
  list->nodes.pop_front();
  marks.queued &= ~(1U << (list - worklists_.data()));
  const Node& node = *marks.node;
  if (!node.is_attached()) return true;
  if (std::exchange(marks.stale, false)) refresh_facts(node);
  if (list == worklists_.data()) {
    failures_.examine(node, workspace_.inference);
  } else if (failures_.is_in_failing_graph(node)) {
    // Only cleaning rules allow for a node that fails. Others might meet it anywhere in their pattern, and a
    // graph that cannot run gains nothing from them.
    return true;
  }
  for (const Rule* rule : list->rules[static_cast<size_t>(node.op())]) {
    if (try_rule(*rule, node, result)) break;
  }
  return true;
}

bool Rewriter::try_rule(const Rule& rule, const Node& node, OptimizerResult& result) {
  if (node.output_count() == 0 || is_banned(rule, node)) return false;
  const auto note = [&](std::string_view reason) {
    result.near_matches.push_back({rule.name, to_text(node), std::string(reason), &node});
    return false;
  };
  Patch patch(workspace_, node);
  std::optional<Commit> commit;
  try {
    const Outcome outcome = rule.apply(node, patch);
    if (!outcome.matched) return !outcome.reason.empty() && note(outcome.reason);
    if (failures_.feeds_failing_body(node))
      return note("it feeds a node that is shown to fail, in a body or in some runtime");
    commit.emplace(patch, max_growth_of(rule, node, workspace_.options));
  } catch (const Error& refusal) {
    return note(refusal.what());
  } catch (const std::bad_alloc&) {
    return note("there is not enough memory");
  }
  result.log.push_back({rule.name, to_text(node), marks_[&node].site});
  const Changes changes = commit->apply();
  record(changes, node);
  follow(changes);
  push(node);
  return true;
}

bool Rewriter::is_banned(const Rule& rule, const Node& node) const {
  return std::ranges::any_of(workspace_.options.bans, [&](const Ban& ban) {
    return ban.rule == rule.name && (!ban.site || *ban.site == marks_.at(&node).site);
  });
}

// Notes where the new nodes and values come from.
void Rewriter::record(const Changes& changes, const Node& root) {
  const Site parent = marks_[&root].site;
  uint32_t count = 0;
  const auto place = [&](const Node& node) { marks_[&node].site = descendant(parent, ++count); };
  for (const Node* node : changes.added) {
    place(*node);
    for (const Graph* body : node->bodies()) for_each_node(*body, place);
  }
  // A changed copy of the root is the same node to a ban.
  const auto copy = std::ranges::find(changes.added, root.op(), &Node::op);
  if (copy != changes.added.end() && !root.is_attached()) marks_[*copy].site = parent;

  if (!workspace_.options.trace_values) return;
  for (const auto& [old, with] : changes.replaced) {
    heirs_[old] = with;
    // A replaced result of a node that stayed may come into use again.
    heirs_.erase(with);
  }
}

void Rewriter::refresh_facts(const Node& node) {
  std::vector<Fact> facts;
  try {
    facts = workspace_.inference.facts_of(node);
  } catch (const Error&) {
    failures_.add(node);
    return;  // No fact about its results can mislead.
  }
  for (const Value* output : node.outputs()) {
    Fact fact = combined(std::move(facts[output->index()]), output->fact);
    workspace_.inference.name_unknown_sizes(fact.type);
    if (says_the_same(fact, output->fact)) continue;
    workspace_.model.graph->edit(*output).fact = std::move(fact);
    for (const Use& use : output->uses()) mark_stale(*use.node);
  }
  push_bodies(node);
}

void Rewriter::follow(const Changes& changes) {
  for (const Node* node : changes.added) {
    enqueue(*node);
    push_bodies(*node);
  }
  for (const Node* reader : changes.rewired) mark_stale(*reader);
  for (const Value* value : changes.relieved) {
    if (value->producer()) push(*value->producer());
    if (!value->constant()) push_readers(*value);
  }
}

void Rewriter::enqueue(const Node& node) {
  Marks& marks = marks_[&node];
  marks.node = &node;
  marks.postponed = false;
  for (size_t stage = 0; stage < worklists_.size(); ++stage) {
    // The first list also serves to refresh facts.
    const bool wanted = stage == 0 || !worklists_[stage].rules[static_cast<size_t>(node.op())].empty();
    if (!wanted || (marks.queued >> stage & 1) != 0) continue;
    marks.queued |= 1U << stage;
    worklists_[stage].nodes.push_back(&marks);
  }
}

void Rewriter::push(const Node& node) {
  if (!node.is_attached()) return;
  if (node.is_sink()) {
    if (node.graph().owner()) push(*node.graph().owner());
  } else if (node.input_count() + node.output_count() <= many_neighbours) {
    enqueue(node);
  } else if (!std::exchange(marks_[&node].postponed, true)) {
    postponed_.push_back(&node);
  }
}

void Rewriter::push_bodies(const Node& node) {
  const auto take = [&](const Node& inner) {
    // Now, since its sources are visited before it.
    failures_.examine(inner, workspace_.inference);
    push(inner);
  };
  for (const Graph* body : node.bodies()) for_each_node(*body, take);
}

void Rewriter::push_readers(const Value& value) {
  if (value.uses().size() > few_readers) return;
  for (const Use& use : value.uses()) push(*use.node);
}

void Rewriter::mark_stale(const Node& reader) {
  const Node* node = reader.is_sink() ? reader.graph().owner() : &reader;
  if (!node) return;
  marks_[node].stale = true;
  push(*node);
}

}  // namespace onnxhone
