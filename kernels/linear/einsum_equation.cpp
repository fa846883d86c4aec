// Where the specification is silent, this follows NumPy: capitals are letters and sort first, ellipses of
// different ranks align at the back, and a size of 1 broadcasts.
#include "kernels/linear/einsum_equation.h"

#include <optional>
#include <string>

#include "kernels/shape_call.h"

namespace onnxhone {
namespace {

// A letter's label is its code. The labels of the ellipsis follow, from its last axis to its first.
constexpr int64_t first_ellipsis_label = 'z' + 1;

struct Term {
  std::string letters;
  // Where among the letters the ellipsis stands, if there is one.
  size_t ellipsis = std::string::npos;

  bool has_ellipsis() const { return ellipsis != std::string::npos; }
};

Term read_term(std::string_view text) {
  Term term{std::string(text), text.find("...")};
  if (term.has_ellipsis()) term.letters.erase(term.ellipsis, 3);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  require(std::ranges::all_of(term.letters, is_letter), "the term ", quote(text),
          " may hold only letters and one ellipsis");
  return term;
}

Labels labels_of(const Term& term, int64_t ellipsis_rank) {
  Labels labels(term.letters.begin(), term.letters.end());
  for (int64_t i = 0; term.has_ellipsis() && i < ellipsis_rank; ++i)
    labels.insert(labels.begin() + term.ellipsis, first_ellipsis_label + i);
  return labels;
}

void add_input(Equation& equation, std::string_view text, const Dims& shape) {
  const Term term = read_term(text);
  const int64_t ellipsis_rank = std::ssize(shape) - std::ssize(term.letters);
  require(term.has_ellipsis() ? ellipsis_rank >= 0 : ellipsis_rank == 0, "the term ", quote(text),
          " does not fit the shape ", shape);
  const Labels& labels = equation.inputs.emplace_back(labels_of(term, ellipsis_rank));
  equation.sizes.resize(std::max(std::ssize(equation.sizes), first_ellipsis_label + ellipsis_rank), 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const size_t first = std::ranges::find(labels, labels[axis]) - labels.begin();
    unify(shape[first], shape[axis], "the term ", quote(text), " takes a diagonal of unequal axes in ",
          shape);
    Dim& size = equation.sizes[labels[axis]];
    const std::optional<Dim> joint = broadcast(size, shape[axis]);
    require(joint.has_value(), "axis ", axis, " of the term ", quote(text), " has the size ", shape[axis],
            ", but an earlier term gives it ", size);
    size = *joint;
  }
}

// How many axes of the inputs have each label.
Ints label_counts(const Equation& equation) {
  Ints counts(equation.sizes.size());
  for (const Labels& input : equation.inputs) {
    for (const int64_t label : input) ++counts[label];
  }
  return counts;
}

Term implicit_output(const Equation& equation) {
  const Ints counts = label_counts(equation);
  Term term{.ellipsis = 0};
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (counts[letter] == 1) term.letters += letter;
  }
  return term;
}

Term explicit_output(const Equation& equation, std::string_view text) {
  const Ints counts = label_counts(equation);
  Term term = read_term(text);
  for (const char letter : term.letters) {
    const std::string name = quote(std::string(1, letter));
    require(counts[letter] > 0, "the output's letter ", name, " is in no input");
    require(std::ranges::count(term.letters, letter) == 1, "the output repeats the letter ", name);
  }
  return term;
}

Labels distinct(Labels labels) {
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  return labels;
}

class Planner {
 public:
  explicit Planner(const Equation& equation)
      : equation_(equation),
        pending_(count_up(std::ssize(equation.inputs))),
        readers_(equation.sizes.size()) {
    for (const Labels& input : equation.inputs) count(operands_.emplace_back(distinct(input)), 1);
    count(equation.output, 1);
  }

  bool is_done() const { return pending_.size() == 1; }

  Contraction next() {
    // Looking no further keeps an equation of very many operands quick to plan.
    const size_t considered = std::min<size_t>(pending_.size(), 8);
    Contraction best = contraction(pending_[0], pending_[1]);
    for (size_t j = 2; j < considered; ++j) {
      for (size_t i = 0; i < j; ++i) {
        Contraction other = contraction(pending_[i], pending_[j]);
        if (growth(other) < growth(best)) best = std::move(other);
      }
    }
    for (const int64_t operand : {best.left, best.right}) {
      count(operands_[operand], -1);
      std::erase(pending_, operand);
    }
    pending_.insert(pending_.begin(), std::ssize(operands_));
    count(operands_.emplace_back(best.kept), 1);
    return best;
  }

 private:
  void count(const Labels& labels, int64_t change) {
    for (const int64_t label : labels) readers_[label] += change;
  }

  Contraction contraction(int64_t left, int64_t right) const {
    Contraction result{left, right};
    Labels both = operands_[left];
    both.insert(both.end(), operands_[right].begin(), operands_[right].end());
    for (const int64_t label : distinct(both)) {
      const int64_t holders = std::ranges::count(both, label);
      if (readers_[label] > holders) {
        result.kept.push_back(label);
      } else if (holders == 2) {
        result.summed.push_back(label);
      }
    }
    return result;
  }

  double volume(const Labels& labels) const {
    constexpr int64_t typical_size = 64;
    double elements = 1;
    for (const int64_t label : labels) elements *= equation_.sizes[label].constant().value_or(typical_size);
    return elements;
  }

  double growth(const Contraction& step) const {
    return volume(step.kept) - volume(operands_[step.left]) - volume(operands_[step.right]);
  }

  const Equation& equation_;
  std::vector<Labels> operands_;
  Ints pending_;
  // For each label, how many of the pending operands and the output have it.
  Ints readers_;
};

}  // namespace

Dims Equation::shape_of(const Labels& labels) const {
  Dims shape;
  for (const int64_t label : labels) shape.push_back(sizes[label]);
  return shape;
}

Equation read_equation(std::string_view text, std::span<const Dims> shapes) {
  std::string compact(text);
  std::erase(compact, ' ');
  const size_t arrow = compact.find("->");
  std::string_view terms = std::string_view(compact).substr(0, arrow);
  const int64_t term_count = std::ranges::count(terms, ',') + 1;
  require(term_count == std::ssize(shapes), "the equation ", quote(text), " has ", term_count,
          " terms, but there are ", shapes.size(), " inputs");

  Equation equation;
  for (const Dims& shape : shapes) {
    const size_t comma = terms.find(',');
    add_input(equation, terms.substr(0, comma), shape);
    if (comma != std::string::npos) terms.remove_prefix(comma + 1);
  }
  const Term output = arrow == std::string::npos ? implicit_output(equation)
                                                 : explicit_output(equation, compact.substr(arrow + 2));
  equation.output = labels_of(output, std::ssize(equation.sizes) - first_ellipsis_label);
  return equation;
}

std::vector<Contraction> contraction_order(const Equation& equation) {
  std::vector<Contraction> order;
  for (Planner planner(equation); !planner.is_done();) order.push_back(planner.next());
  return order;
}

}  // namespace onnxhone
