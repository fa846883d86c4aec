#include "api/named_cut.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "interpreter/step.h"
#include "ir/spelling.h"
#include "ir/traversal.h"

namespace onnxhone::api {
namespace {

using ValueSet = std::unordered_set<const Value*>;

constexpr size_t max_suggestions = 3;

std::string names_of(const Values& values) {
  Strings names;
  for (const Value* value : values) {
    if (!value->name.empty()) names.push_back(quote(value->name));
  }
  return join(names, ", ");
}

class Finder {
 public:
  explicit Finder(const Graph& graph) : graph_(graph) {
    for_each_value(graph, [&](const Value& value) { values_.emplace(value.name, &value); });
  }

  Values find_all(const Strings& entries) const {
    Values found;
    ValueSet seen;
    const auto add = [&](std::string_view name) {
      const auto value = values_.find(name);
      if (value == values_.end()) refuse(name);
      require(seen.insert(value->second).second, quote(name), " is given twice.");
      found.push_back(value->second);
    };
    for (const std::string& entry : entries) {
      if (entry.empty() || values_.contains(entry)) {
        add(entry);
        continue;
      }
      for (const auto part : std::views::split(entry, ',')) add(std::string_view(part.begin(), part.end()));
    }
    return found;
  }

 private:
  [[noreturn]] void refuse(std::string_view name) const {
    require(!name.empty(), "a name is empty.");
    for (const Node& node : graph_.nodes()) {
      if (node.name == name)
        fail(quote(name), " is a node, not a value. It makes ", names_of(node.outputs()), ".");
      for (const Graph* body : node.bodies()) {
        require(!defines(*body, name), quote(name), " is within a subgraph of ", node,
                ", where no cut can pass. Cut before or after that node, which makes ",
                names_of(node.outputs()), ".");
      }
    }
    fail("the model has no value ", quote(name), ".", suggestions(name));
  }

  static bool defines(const Graph& body, std::string_view name) {
    bool found = false;
    for_each_graph(body, [&](const Graph& graph) {
      for_each_value(graph, [&](const Value& value) { found |= value.name == name; });
    });
    return found;
  }

  std::string suggestions(std::string_view name) const {
    Strings known, nearest;
    for_each_value(graph_, [&](const Value& value) { known.push_back(value.name); });
    while (nearest.size() < max_suggestions) {
      const std::string* next = nearest_name(name, known);
      if (!next) break;
      nearest.push_back(quote(*next));
      known.erase(known.begin() + (next - known.data()));
    }
    return nearest.empty() ? "" : text_of(" Did you mean ", join(nearest, " or "), "?");
  }

  const Graph& graph_;
  std::unordered_map<std::string_view, const Value*> values_;
};

// The values that come from the missing inputs alone, where they meet what comes from the cut's inputs: the
// skip connection that the user overlooked.
Values bypasses(const Cut& cut, const Reach& reach) {
  ValueSet inside(cut.inputs.begin(), cut.inputs.end()), outside(reach.missing.begin(), reach.missing.end());
  Values crossing;
  for (const Node* node : reach.nodes) {
    const Values operands = Step::operands_of(*node);
    const auto reads = [&](const ValueSet& side) {
      return std::ranges::any_of(operands, [&](const Value* value) { return side.contains(value); });
    };
    if (reads(inside)) {
      for (const Value* value : operands) {
        if (outside.contains(value) && inside.insert(value).second) crossing.push_back(value);
      }
      inside.insert(node->outputs().begin(), node->outputs().end());
    } else if (reads(outside)) {
      outside.insert(node->outputs().begin(), node->outputs().end());
    }
  }
  return crossing;
}

[[noreturn]] void refuse_open_cut(const Graph& graph, Cut cut, const Reach& reach) {
  const Values crossing = bypasses(cut, reach);
  std::ranges::copy(crossing, std::back_inserter(cut.inputs));
  Values wanted = crossing;
  std::ranges::copy(reach_of(graph, cut).missing, std::back_inserter(wanted));
  fail("the cut is not closed: --to also depends on the model's ",
       reach.missing.size() == 1 ? "input " : "inputs ", names_of(reach.missing), ".\nAdd ", names_of(wanted),
       " to --from.");
}

}  // namespace

Cut named_cut(const Graph& graph, const Strings& from, const Strings& to, Strings& notes) {
  const Finder finder(graph);
  const auto find = [&](std::string_view flag, const Strings& entries, const Values& fallback) {
    return entries.empty() ? fallback
                           : in_context([&] { return flag; }, [&] { return finder.find_all(entries); });
  };
  Cut cut{find("--from", from, graph.required_inputs()), find("--to", to, graph.outputs())};
  const Reach reach = reach_of(graph, cut);
  if (!reach.missing.empty()) refuse_open_cut(graph, cut, reach);

  const ValueSet read(reach.inputs.begin(), reach.inputs.end());
  Values unread = cut.inputs;
  std::erase_if(unread, [&](const Value* input) { return read.contains(input); });
  if (unread.empty()) return cut;
  if (from.empty()) {
    cut.inputs = reach.inputs;
    notes.push_back(text_of("Left out the inputs that the part does not need: ", names_of(unread), "."));
  } else {
    notes.push_back(text_of(
        "These values of --from are not needed, and are inputs that nothing reads: ", names_of(unread), "."));
  }
  return cut;
}

}  // namespace onnxhone::api
