// What each node does in a run, at the sizes of that run. interpreter/costs.h tells it without running.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "interpreter/interpreter.h"

namespace onnxhone::api {

// Of one run of the model, in which a node of a loop's body may run many times. What the nodes in a body or
// in a local function take is theirs, and not their caller's too.
struct Effort {
  // Of products of matrices, convolutions, attention and recurrent cells.
  int64_t multiply_adds = 0;
  // Read and written, as the tensors lie in memory. A view moves none.
  int64_t bytes = 0;
  // 0 until it is measured.
  double ms = 0;

  Effort& operator+=(const Effort& other);
};

struct NodeEffort : Effort {
  std::string name, op_type;
  // The name of its first result.
  std::string output;
  // Types and shapes at its first call, as in float32[2,3].
  Strings inputs, outputs;
  int64_t calls = 0;
};

// A node within a local function lives only as long as the interpreter.
using NodeEfforts = std::vector<std::pair<const Node*, NodeEffort>>;

// Runs the model once. Gives the nodes in the order in which they first ran.
NodeEfforts count_work(const Model& model, Interpreter& interpreter, std::span<const NamedDatum> inputs);

}  // namespace onnxhone::api
