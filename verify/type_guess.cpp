#include "verify/type_guess.h"

#include <set>

#include "interpreter/inference.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

// The nodes on which a guess is tried. A bound keeps the time linear.
constexpr int lookahead = 32;
constexpr size_t common_ranks[] = {2, 3, 4, 1, 0};

// What another operand of the same type variable has, as in Add(result, x).
ElementType tied_type(const Use& use) {
  const Schema& schema = use.node->schema();
  const Schema::Formal* formal = schema.input(use.index);
  if (!formal || formal->type_variable.empty() || !use.node->bodies().empty()) return ElementType::undefined;
  for (int i = 0; i < use.node->input_count(); ++i) {
    if (use.node->has_input(i) && schema.input(i) &&
        schema.input(i)->type_variable == formal->type_variable &&
        use.node->input(i).element_type() != ElementType::undefined) {
      return use.node->input(i).element_type();
    }
  }
  return ElementType::undefined;
}

// Of the operands' types and the common ones, the first that all readers allow. Floats come first, as most
// operators that read indices or text give floats.
ElementType guess_element(const MadeUpResult& result) {
  for (const Use& use : result.value->uses()) {
    if (const ElementType tied = tied_type(use); tied != ElementType::undefined) return tied;
  }
  std::vector<ElementType> types;
  for (const Value* operand : result.operands) {
    if (operand && is_ordinary_float(operand->element_type())) types.push_back(operand->element_type());
  }
  using enum ElementType;
  types.insert(types.end(), {float32, int64, int32, uint8, boolean, string});
  const auto allowed = std::ranges::find_if(types, [&](ElementType type) {
    return std::ranges::all_of(result.value->uses(), [&](const Use& use) {
      const Schema::Formal* formal = use.node->schema().input(use.index);
      return !formal || formal->takes(type);
    });
  });
  return allowed == types.end() ? types.front() : *allowed;
}

// Those of the operands, as for an elementwise operator, then open sizes, which the size search fits.
std::vector<Dims> likely_shapes(const MadeUpResult& result) {
  std::vector<Dims> shapes;
  for (const Value* operand : result.operands) {
    if (operand && operand->shape() && !operand->constant()) shapes.push_back(*operand->shape());
  }
  if (!shapes.empty()) shapes.emplace_back(shapes.front().size(), Dim::unknown());
  for (const size_t rank : common_ranks) shapes.emplace_back(rank, Dim::unknown());
  return shapes;
}

class Guesser {
 public:
  explicit Guesser(Model& model) : graph_(*model.graph), inference_(model), next_(graph_.nodes().begin()) {
    for (const Value* input : graph_.required_inputs()) {
      if (input->stored.type->shape) declare(graph_.edit(*input), *input->stored.type);
    }
    inference_.infer_model();
  }

  bool complete(const MadeUpResult& result) {
    const Type declared = *result.input->stored.type;
    const bool is_tensor = declared.kind == Type::Kind::tensor || declared.kind == Type::Kind::unknown;
    if (!is_tensor || (declared.shape && declared.element != ElementType::undefined)) return false;
    const Node* place = ancestor_in(graph_, *result.value->producer());
    for (; &*next_ != place; ++next_) inference_.infer(*next_);
    inference_.infer(*place);

    const ElementType element =
        declared.element == ElementType::undefined ? guess_element(result) : declared.element;
    Type best;
    size_t fewest = SIZE_MAX;
    for (const Dims& shape : declared.shape ? std::vector<Dims>{*declared.shape} : likely_shapes(result)) {
      declare(*result.input, Type::tensor(element, shape));
      if (const size_t conflicts = count_conflicts(); conflicts < fewest) {
        fewest = conflicts;
        best = result.input->type();
      }
      if (fewest == 0) break;
    }
    declare(*result.input, best);
    return true;
  }

 private:
  // A size that the inputs do not settle gets a name, so that later guesses can refer to it.
  void declare(Value& input, Type type) {
    for (int axis = 0; Dim& size : *type.shape) {
      bool is_settled = size.is_nameable();
      if (is_settled && !size.symbol_name()) {
        size.for_each_symbol(
            [&](const Dim& symbol) { is_settled &= symbols_.contains(*symbol.symbol_name()); });
      }
      if (!is_settled) size = Dim::symbol(text_of(input.name, "[", axis, "]"));
      if (size.symbol_name()) symbols_.insert(*size.symbol_name());
      ++axis;
    }
    input.stored.type = input.fact.type = std::move(type);
  }

  size_t count_conflicts() {
    const size_t earlier = inference_.conflicts().size();
    auto node = next_;
    for (int i = 0; i < lookahead && node != graph_.nodes().end(); ++i) inference_.infer(*node++);
    return inference_.conflicts().size() - earlier;
  }

  Graph& graph_;
  Inference inference_;
  // The nodes before it have their final facts.
  std::list<Node>::const_iterator next_;
  std::set<std::string> symbols_;
};

}  // namespace

bool guess_types(Model& model, std::span<const MadeUpResult> results) {
  Guesser guesser(model);
  bool guessed = false;
  for (const MadeUpResult& result : results) guessed |= guesser.complete(result);
  return guessed;
}

}  // namespace onnxhone
