#include "verify/size_equations.h"

#include "verify/demands.h"
#include "verify/index_reach.h"

namespace onnxhone {
namespace {

constexpr int64_t largest_guess = 4096;
constexpr int max_rounds = 16;

bool broadcasts_inputs(Op op) {
  using enum Op;
  constexpr Op ops[] = {Add,   Sub,  Mul, Div, Pow,   Mod,  Min,         Max,     Sum,
                        Mean,  And,  Or,  Xor, Equal, Less, LessOrEqual, Greater, GreaterOrEqual,
                        Where, PRelu};
  return std::ranges::count(ops, op) > 0;
}

std::span<const Dim> batch_sizes(const Dims& matrices) {
  return std::span(matrices).first(std::max<size_t>(matrices.size(), 2) - 2);
}

}  // namespace

Dim bind_sizes(const Dim& size, const Sizes& sizes) {
  try {
    return size.substitute([&](const Dim& symbol) {
      const auto found = symbol.symbol_name() ? sizes.find(*symbol.symbol_name()) : sizes.end();
      return found == sizes.end() ? symbol : Dim(found->second);
    });
  } catch (const Error&) {
    return Dim::unknown();
  }
}

SizeEquations::SizeEquations(const Graph& graph, const Strings& unknowns, const Sizes& given)
    : unknowns_(unknowns.begin(), unknowns.end()) {
  if (unknowns.empty()) return;
  // A size that an output shares with an input, as in total = past + sequence. A constant one may be stale.
  for (const Value* output : graph.outputs()) {
    const std::optional<Type>& declared = output->stored.type;
    if (!declared || !declared->shape || output->rank() != std::ssize(*declared->shape)) continue;
    for (size_t axis = 0; axis < declared->shape->size(); ++axis) {
      const Dim& size = (*declared->shape)[axis];
      if (size.symbol_name()) add(bind_sizes(size, given), (*output->shape())[axis]);
    }
  }
  for (const Node& node : graph.nodes()) {
    const auto has_rank = [](const Value* input) { return !input || input->shape(); };
    if (std::ranges::all_of(node.inputs(), has_rank) && node.output_count() > 0 && node.output().shape()) {
      add_from(node);
    }
  }
}

void SizeEquations::add_from(const Node& node) {
  const auto shape = [&](int input) -> const Dims& { return *node.input(input).shape(); };
  const Dims& result = *node.output().shape();
  if (broadcasts_inputs(node.op())) {
    for (int i = 1; i < node.input_count(); ++i) {
      for (int j = std::max(0, i - 2); j < i; ++j) add_broadcasts(shape(j), shape(i));
    }
  } else if (node.is(Op::MatMul)) {
    add(shape(0).back(), shape(1)[batch_sizes(shape(1)).size()]);
    add_broadcasts(batch_sizes(shape(0)), batch_sizes(shape(1)));
  } else if (node.is(Op::Gemm)) {
    add(shape(0).at(node.flag("transA") ? 0 : 1), shape(1).at(node.flag("transB") ? 1 : 0));
  } else if (node.is(Op::Conv)) {
    add(shape(0).at(1), shape(1).at(1) * node.get<int64_t>("group", 1));
  } else if (node.is(Op::Reshape)) {
    add(product(shape(0)), product(result));
  } else if (node.is(Op::Gather) || node.is(Op::GatherElements)) {
    const int64_t axis = resolve_axis(node.get<int64_t>("axis"), std::ssize(shape(0)));
    add(largest_index(node.input(1)) + 1, shape(0)[axis], Slack::room);
  } else if (node.op_type() == "GroupQueryAttention" && node.has_input(6)) {
    const std::optional<Dims> total = elements_of(node.input(6).fact);
    if (total && total->size() == 1 && !total->front().is_constant())
      add(attended_length(node), total->front());
  } else if (node.is(Op::Concat)) {
    const int64_t joined = resolve_axis(node.get<int64_t>("axis", 1), std::ssize(result));
    for (int i = 1; i < node.input_count(); ++i) {
      for (int64_t axis = 0; axis < std::ssize(result); ++axis) {
        if (axis != joined) add(shape(0).at(axis), shape(i).at(axis));
      }
    }
  }
}

void SizeEquations::add_broadcasts(std::span<const Dim> a, std::span<const Dim> b) {
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const Dim& left = a[a.size() - back];
    const Dim& right = b[b.size() - back];
    if (left != 1 && right != 1) add(left, right, Slack::broadcast);
  }
}

void SizeEquations::add(const Dim& left, const Dim& right, Slack slack) {
  if (left == right || !left.is_nameable() || !right.is_nameable()) return;
  if (!seen_.insert(text_of(left, std::string(1, static_cast<char>(slack)), right)).second) return;
  Equation equation{left, right, slack};
  bool is_ours = true;
  const auto add_symbol = [&](const Dim& symbol) {
    const std::string& name = *symbol.symbol_name();
    is_ours = is_ours && unknowns_.contains(name);
    if (std::ranges::count(equation.symbols, name) == 0) equation.symbols.push_back(name);
  };
  if (right.symbol_name()) add_symbol(right);
  if (left.symbol_name()) add_symbol(left);
  right.for_each_symbol(add_symbol);
  left.for_each_symbol(add_symbol);
  if (is_ours && !equation.symbols.empty()) equations_.push_back(std::move(equation));
}

bool SizeEquations::Equation::holds(const Sizes& sizes, bool strictly) const {
  const Dim a = bind_sizes(left, sizes);
  const Dim b = bind_sizes(right, sizes);
  if (a == b && below(0, a)) return true;
  if (strictly) return false;
  return (slack == Slack::broadcast && (a == 1 || b == 1)) || (slack == Slack::room && at_most(a, b));
}

// Gives all of `symbols` one value: the other side's, or else the least that will do, counting on from
// theirs.
bool SizeEquations::solve(const Equation& equation, std::span<const std::string> symbols, Sizes& sizes) {
  Sizes guess;
  for (const std::string& symbol : equation.symbols) guess[symbol] = sizes.at(symbol);
  const auto accepts = [&](int64_t value) {
    for (const std::string& symbol : symbols) guess[symbol] = value;
    if (value < 1 || !equation.holds(guess, true)) return false;
    for (const std::string& symbol : symbols) sizes[symbol] = value;
    return true;
  };
  for (const Dim* side : {&equation.left, &equation.right}) {
    // A side that grows with the symbols may accept its own value by chance, and that may be huge.
    bool varies = false;
    side->for_each_symbol(
        [&](const Dim& symbol) { varies |= std::ranges::count(symbols, *symbol.symbol_name()) > 0; });
    if (!varies && accepts(bind_sizes(*side, sizes).constant().value_or(0))) return true;
  }
  const int64_t start = sizes.at(symbols[0]);
  for (int64_t step = 0; step < largest_guess && guesses_left_ > 0; ++step, --guesses_left_) {
    if (accepts((start + step) % largest_guess + 1)) return true;
  }
  return false;
}

void SizeEquations::settle(Sizes& sizes) {
  // The symbol that has changed least gives way, so that two equations do not fight over one.
  std::map<std::string, int> changes;
  std::vector<bool> hopeless(equations_.size());
  for (int round = 0; round < max_rounds; ++round) {
    bool changed = false;
    for (size_t i = 0; i < equations_.size(); ++i) {
      const Equation& equation = equations_[i];
      if (hopeless[i] || equation.holds(sizes, false)) continue;
      Strings symbols = equation.symbols;
      std::erase_if(symbols, [&](const std::string& symbol) { return sizes.at(symbol) == 0; });
      std::ranges::stable_sort(symbols, {}, [&](const std::string& symbol) { return changes[symbol]; });
      // Sizes that must give a constant together, such as an image's height and width, are mostly equal.
      const bool together =
          symbols.size() > 1 && (equation.left.is_constant() || equation.right.is_constant());
      const bool solved = (together && solve(equation, symbols, sizes)) ||
                          std::ranges::any_of(symbols, [&](const std::string& symbol) {
                            return solve(equation, {&symbol, 1}, sizes) && ++changes[symbol] > 0;
                          });
      hopeless[i] = !solved;
      changed = changed || solved;
    }
    if (!changed) return;
  }
}

}  // namespace onnxhone
