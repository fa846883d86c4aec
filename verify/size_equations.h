// The sizes that must meet for a graph to run, and a search for values of the symbols that satisfy them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace onnxhone {

// By symbol.
using Sizes = std::map<std::string, int64_t>;

// `size` with the symbols in `sizes` replaced. Unknown if that overflows or divides by 0.
Dim bind_sizes(const Dim& size, const Sizes& sizes);

class SizeEquations {
 public:
  // Reads the facts of `graph`. `unknowns` are the symbols that are ours to choose, and `given` the others.
  SizeEquations(const Graph& graph, const Strings& unknowns, const Sizes& given);

  // Changes as few of the unknowns as it can, and none that is 0. It may leave equations unsatisfied: the run
  // is the judge.
  void settle(Sizes& sizes);

 private:
  // What is enough, short of equal sides: nothing, that either side is 1, or that the left is smaller.
  enum class Slack : char { none = '=', broadcast = '~', room = '<' };

  struct Equation {
    Dim left, right;
    Slack slack;
    // The unknowns in it, those that stand alone on a side first.
    Strings symbols;

    bool holds(const Sizes& sizes, bool strictly) const;
  };

  void add(const Dim& left, const Dim& right, Slack slack = Slack::none);
  void add_from(const Node& node);
  void add_broadcasts(std::span<const Dim> a, std::span<const Dim> b);
  bool solve(const Equation& equation, std::span<const std::string> symbols, Sizes& sizes);

  std::set<std::string> unknowns_, seen_;
  std::vector<Equation> equations_;
  // Bounds the time that equations without a solution can take.
  int64_t guesses_left_ = 200'000;
};

}  // namespace onnxhone
