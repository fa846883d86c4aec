// The symbolic walk: finds the types, shapes and small integer contents of values without running the graph.
#pragma once

#include <string>
#include <vector>

#include "interpreter/interpreter.h"

namespace onnxhone {

struct Operator;
class ShapeCall;

class Inference {
 public:
  explicit Inference(Model& model);

  // Sets the fact of every value, from the declared inputs alone. Stored types are trusted only for the
  // results of operators that we do not know.
  void infer_model();

  // The facts of the node's results, given those of its inputs. Also sets the facts within its bodies.
  // A size that cannot be told is unknown. Fails if the node is shown to fail whenever it runs.
  std::vector<Fact> facts_of(const Node& node);

  // Sets the facts of the node's results. If it is shown to fail, they are unknown and `conflicts` has why.
  void infer(const Node& node);

  // Gives each unknown size of a tensor a new symbol, so that it is at least equal to itself.
  void name_unknown_sizes(Type& type);

  const std::vector<std::string>& conflicts() const { return conflicts_; }

 private:
  std::vector<Fact> infer_graph(const Graph& graph, std::vector<Fact> inputs);
  std::vector<Fact> facts_through_expansion(const Node& node);
  void find_contents(const Node& node, const Operator& op, const ShapeCall& call, std::vector<Fact>& facts);
  void carry_elements(const Node& node, const Operator& op, std::vector<Fact>& facts);

  Model& model_;
  Evaluator evaluator_;
  int64_t anonymous_count_ = 0;
  int call_depth_ = 0;
  std::vector<std::string> conflicts_;
};

}  // namespace onnxhone
