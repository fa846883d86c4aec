// Shrinks one model for as long as a test fails on it.
#pragma once

#include "verify/reduce/trace.h"

namespace onnxhone {

struct Specimen {
  Model model;
  // For its `required_inputs()`, in their order.
  std::vector<NamedDatum> inputs;
};

// Whether the fault shows on a part.
using FaultTest = FunctionRef<bool(const Specimen& part, double share_done)>;

// Drops nodes and outputs until no single one can go. A value that loses its producer becomes an input, or an
// initializer if inference knows it, and one that loses a reader becomes an output. The last part on which
// the fault shows is the smallest. Returns false if it shows on none, not even with all the nodes.
bool reduce_model(Trace& trace, FaultTest shows_fault);

}  // namespace onnxhone
