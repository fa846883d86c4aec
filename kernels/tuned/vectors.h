// Loops that pass over their data once or twice: arithmetic, activations, reductions and copies.
#pragma once

namespace onnxhone::tuned {

template <class T>
struct VectorLoops {};

struct MoveLoops {};

// Defined in each build, and local to it.
template <class T>
VectorLoops<T> vector_loops();
MoveLoops move_loops();

}  // namespace onnxhone::tuned
