#include <map>
#include <unordered_set>
#include <utility>

#include "interpreter/semantics.h"
#include "ir/hash.h"
#include "ir/mapped_file.h"
#include "ir/traversal.h"
#include "kernels/custom_operators.h"
#include "optimizer/rules/cleanup/family.h"
#include "optimizer/scoped_index.h"

namespace onnxhone {
namespace {

// Finds an equal constant. A weight is read only once another has its type and shape, and is read whole only
// once another has its first elements.
class ConstantIndex {
 public:
  // Null if the constant is the first of its kind. One in a body may yet get a twin in a graph around it.
  const Value* twin_of(const Value& constant) {
    if (listed_.contains(&constant) && !constant.graph().owner()) return nullptr;
    const Tensor& tensor = *constant.constant();
    const auto first = first_of_form_.try_emplace({tensor.type(), tensor.shape()}, &constant).first;
    if (first->second != &constant) {
      const Value* unread = std::exchange(first->second, nullptr);
      if (unread && unread->constant()) find_or_add(*unread);
      if (const Value* twin = find_or_add(constant)) return twin;
    }
    listed_.insert(&constant);
    return nullptr;
  }

 private:
  // Masks and pruned weights may all begin alike. Past so many, they are told apart by all their bytes.
  static constexpr int most_alike = 4;

  const Value* find_or_add(const Value& constant) {
    const Tensor& tensor = *constant.constant();
    int others = 0;
    const auto is_twin = [&](const Value& other) {
      ++others;
      const bool same = identical(tensor, *other.constant());
      release_pages(*other.constant());
      return same;
    };
    size_t hash = quick_hash(tensor);
    const Value* twin = index_.find(constant, hash, is_twin);
    if (others >= most_alike && tensor.type() != ElementType::string) crowded_.insert(hash);
    if (!twin && crowded_.contains(hash)) {
      hash = mix_hash(hash, hash_of_bytes(tensor.bytes()));
      twin = index_.find(constant, hash, is_twin);
    }
    if (!twin) index_.add(constant, hash);
    release_pages(tensor);
    return twin;
  }

  std::unordered_set<const Value*> listed_;
  std::map<std::pair<ElementType, Shape>, const Value*> first_of_form_;
  ScopedIndex<Value> index_;
  // Quick hashes.
  std::unordered_set<size_t> crowded_;
};

Outcome merge_equal_constants(const Node& node, Patch& patch) {
  std::unordered_set<const Value*> merged;
  for (const Value* input : node.inputs()) {
    if (!input || !input->initializer() || !input->constant() || input->is_output()) continue;
    const Value* twin = patch.memo<ConstantIndex>().twin_of(*input);
    if (twin && merged.insert(input).second) patch.replace(*input, *twin);
  }
  return merged.empty() ? no_match : matched;
}

struct NodeIndex : ScopedIndex<Node> {};

bool commutes(const Node& node) {
  // Before opset 7 only the second operand broadcasts. Three floats add up differently in another order.
  if (node.input_count() != 2 || node.opset() < 7) return false;
  switch (node.op()) {
    case Op::Add:
    case Op::And:
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor:
    case Op::Equal:
    case Op::Mean:
    case Op::Mul:
    case Op::Or:
    case Op::Sum:
    case Op::Xor: return true;
    // Of 0 and -0, the order decides.
    case Op::Max:
    case Op::Min: return is_integer(node.output().element_type());
    default: return false;
  }
}

// Seen through an Identity that names an output, and in one order where the order does not matter.
Values canonical_inputs(const Node& node) {
  Values inputs = node.inputs();
  for (const Value*& input : inputs) {
    if (input && input->producer_if(Op::Identity)) input = &input->producer()->input(0);
  }
  if (commutes(node)) std::ranges::sort(inputs);
  return inputs;
}

// An attribute that is spelled out hashes like its default.
size_t hash_of(const Node& node) {
  const Values inputs = canonical_inputs(node);
  size_t hash = mix_hash(hash_of_bytes(std::span(inputs)), static_cast<size_t>(node.op()));
  for (const Schema::AttributeFormal& formal : node.schema().attributes) {
    if (const Attribute* attribute = node.attribute(formal.name))
      hash = mix_hash(hash, quick_hash(*attribute));
  }
  return hash;
}

bool has_attributes_of(const Node& node, const Node& other) {
  return std::ranges::all_of(other.attributes, [&](const Attribute& attribute) {
    const Attribute* own = node.attribute(attribute.name);
    return own && identical(*own, attribute);
  });
}

// Some operators compute by which results are asked for, so those must agree too.
bool computes_the_same(const Node& a, const Node& b) {
  const auto both_or_neither = [](const Value* x, const Value* y) {
    return x->name.empty() == y->name.empty();
  };
  return &a.schema() == &b.schema() && canonical_inputs(a) == canonical_inputs(b) &&
         std::ranges::equal(a.outputs(), b.outputs(), both_or_neither) && has_attributes_of(a, b) &&
         has_attributes_of(b, a);
}

Outcome merge_equal_nodes(const Node& node, Patch& patch) {
  // An Identity that is still here gives an output its name.
  if (!is_standard_or_custom(node.schema()) || !node.bodies().empty() || node.is(Op::Identity))
    return no_match;
  const Node* twin = patch.memo<NodeIndex>().find_or_add(node, hash_of(node), [&](const Node& other) {
    return computes_the_same(node, other) &&
           (is_available_at(other.output(), node) || is_available_at(node.output(), other));
  });
  if (!twin) return no_match;
  if (!is_deterministic(patch.model(), node)) return declined("it is random, or cannot be run");
  return is_available_at(twin->output(), node) ? patch.replace(node, *twin) : patch.replace(*twin, node);
}

}  // namespace

Rules duplicate_rules() {
  return {
      {"merge-equal-constants",
       "two constants of the same type, shape and bits -> one",
       {},
       merge_equal_constants,
       Stage::clean,
       Accuracy::exact},
      {"merge-equal-nodes",
       "f(x), f(x) -> one f(x), and so for a + b, b + a",
       {},
       merge_equal_nodes,
       Stage::clean,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
