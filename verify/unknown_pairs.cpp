#include "verify/unknown_pairs.h"

#include <unordered_map>
#include <unordered_set>

#include "ir/hash.h"
#include "ir/traversal.h"
#include "kernels/registry.h"
#include "verify/nodes.h"

namespace onnxhone {
namespace {

using Nodes = std::vector<const Node*>;

// Enough of a weight to tell it from the others.
constexpr size_t hashed_bytes = 256;

// We cannot tell whether two bodies that we cannot run are the same.
Nodes unknown_nodes(const Model& model) {
  return nodes_where(model, [&](const Node& node) {
    return !model.function_for(node) && !find_operator(node.schema()) && node.bodies().empty();
  });
}

// An operand that only one of them computes is left to its probe.
bool is_same(const Node& a, const Node& b) {
  if (a.op_type() != b.op_type() || a.schema().domain != b.schema().domain || a.opset() != b.opset() ||
      a.overload != b.overload || a.output_count() != b.output_count() ||
      !same_attributes(a.attributes, b.attributes)) {
    return false;
  }
  for (int i = 0; i < std::max(a.input_count(), b.input_count()); ++i) {
    if (a.has_input(i) != b.has_input(i)) return false;
    if (!a.has_input(i)) continue;
    const Tensor ours = literal_of(a.input(i));
    const Tensor theirs = literal_of(b.input(i));
    if (ours && theirs && !identical(ours, theirs)) return false;
  }
  return true;
}

size_t hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

size_t hash_of(const Tensor& tensor) {
  if (tensor.type() == ElementType::string) return tensor.size();
  const std::span<const std::byte> bytes = tensor.bytes();
  return mix_hash(hash_of_bytes(bytes.first(std::min(bytes.size(), hashed_bytes))), tensor.size());
}

size_t hash_of(const Attribute& attribute) {
  size_t content = 0;
  if (const auto* integer = std::get_if<int64_t>(&attribute.content)) content = *integer;
  if (const auto* number = std::get_if<float>(&attribute.content)) content = std::hash<float>{}(*number);
  if (const auto* text = std::get_if<std::string>(&attribute.content)) content = hash_of(*text);
  if (const auto* list = std::get_if<Ints>(&attribute.content)) content = hash_of_bytes(std::span(*list));
  return mix_hash(hash_of(attribute.name), content);
}

// For each node, a hash of how it is computed from the inputs. No other name and no order has a part in it.
class Structures {
 public:
  // `common_name` gives an input the name that it has in the candidate.
  Structures(const Model& model, FunctionRef<std::string(const std::string&)> common_name) {
    for (const Value* input : model.graph->inputs()) values_[input] = hash_of(common_name(input->name));
    for_each_node(*model.graph, [&](const Node& node) { add(node); });
  }

  size_t of(const Node& node) const { return nodes_.at(&node); }

 private:
  void add(const Node& node) {
    size_t hash = hash_of(node.op_type());
    for (const Attribute& attribute : node.attributes) hash += hash_of(attribute);
    for (const Value* input : node.inputs()) hash = mix_hash(hash, input ? of(*input) : 0);
    nodes_[&node] = hash;
    size_t position = 0;
    for (const Value* output : node.outputs())
      values_[output] =
          node.is(Op::Identity) && node.has_input(0) ? of(node.input(0)) : mix_hash(hash, ++position);
    for (const Graph* body : node.bodies()) {
      for (const Value* input : body->inputs()) values_[input] = mix_hash(hash, ++position);
    }
  }

  size_t of(const Value& value) const {
    if (const Tensor literal = literal_of(value)) return hash_of(literal);
    const auto found = values_.find(&value);
    return found == values_.end() ? 0 : found->second;
  }

  std::unordered_map<const Node*, size_t> nodes_;
  std::unordered_map<const Value*, size_t> values_;
};

// What two nodes must share to be paired, from the surest to the least sure.
enum class Clue { structure_and_result, structure, result, name, op_type };

// Empty if the node lacks the clue.
std::string key_of(const Node& node, const Structures& structures, Clue clue) {
  if (clue == Clue::structure) return text_of(structures.of(node));
  if (clue == Clue::name) return node.name;
  if (clue == Clue::op_type) return node.op_type();
  if (!node.has_output(0)) return "";
  return clue == Clue::result ? node.output().name : text_of(structures.of(node), " ", node.output().name);
}

// The nodes of one model that still lack a partner.
struct Singles {
  Nodes nodes;
  Structures structures;

  std::map<std::string, std::list<const Node*>> grouped_by(Clue clue) const {
    std::map<std::string, std::list<const Node*>> groups;
    for (const Node* node : nodes) groups[key_of(*node, structures, clue)].push_back(node);
    groups.erase("");
    return groups;
  }
};

using Partners = std::unordered_map<const Node*, const Node*>;

// Returns whether there was a choice.
bool pair_in_order(std::list<const Node*>& ours, std::list<const Node*>& theirs, Partners& partners) {
  bool had_choice = false;
  while (!ours.empty()) {
    const Node* node = ours.front();
    ours.pop_front();
    const auto fits = [&](const Node* offer) { return is_same(*node, *offer); };
    const auto found = std::ranges::find_if(theirs, fits);
    if (found == theirs.end()) continue;
    const Node* partner = *found;
    partners.insert({{node, partner}, {partner, node}});
    const auto rest = theirs.erase(found);
    had_choice = had_choice || std::any_of(rest, theirs.end(), fits) ||
                 std::ranges::any_of(ours, [&](const Node* rival) { return is_same(*rival, *partner); });
  }
  return had_choice;
}

}  // namespace

UnknownPairs pair_unknown_nodes(const Model& original, const Model& candidate, const Interface& interface) {
  const Nodes all = unknown_nodes(original);
  Singles ours{all, {original, [&](const std::string& name) { return interface.candidate_name(name); }}};
  Singles theirs{unknown_nodes(candidate), {candidate, [](const std::string& name) { return name; }}};
  UnknownPairs pairs;
  Partners partners;
  for (const Clue clue :
       {Clue::structure_and_result, Clue::structure, Clue::result, Clue::name, Clue::op_type}) {
    auto offers = theirs.grouped_by(clue);
    for (auto& [key, group] : ours.grouped_by(clue)) {
      // Names repeat only in separate subgraphs, whose order is no accident.
      if (pair_in_order(group, offers[key], partners) && (clue == Clue::structure || clue == Clue::op_type))
        pairs.is_guess = true;
    }
    for (Singles* side : {&ours, &theirs})
      std::erase_if(side->nodes, [&](const Node* node) { return partners.contains(node); });
  }
  for (const Node* node : all) {
    if (partners.contains(node)) pairs.nodes.emplace_back(node, partners.at(node));
  }
  return pairs;
}

}  // namespace onnxhone
