// Loops that pass over their data once or twice: arithmetic, activations, reductions and copies.
//
// No result depends on the number of threads. An output may be the same memory as an input of its shape,
// except in reductions and copies. Any size may be 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace onnxhone::tuned {

class Team;

// Max and min propagate NaN. Pow is within 3 ulps; the others are rounded correctly.
enum class Binary { add, sub, mul, div, max, min, prelu, pow };

// Element (row, column) is data[row * row_stride + column * column_stride].
template <class T>
struct Operand {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;  // 0 or 1
};

// A block of a broadcast operation. One call covers many rows, so that short rows stay cheap.
template <class T>
struct BinaryBlock {
  int64_t rows;
  int64_t columns;
  Operand<T> left;
  Operand<T> right;
  T* output;  // [rows, columns]
};

// The error bounds hold in float and in double. NaN, infinities, zeros and denormals behave as in the
// formula written with libm. A product x * gate(x) is measured in ulps of x: where the gate closes, the
// formula itself cancels.
enum class Unary {
  abs,           // exact
  neg,           // exact
  relu,          // exact
  clip,          // min(max(x, alpha), beta); exact
  leaky_relu,    // x < 0 ? alpha * x : x; rounded correctly
  reciprocal,    // rounded correctly
  sqrt,          // rounded correctly
  exp,           // 2 ulps
  log,           // 4 ulps
  tanh,          // 3 ulps
  erf,           // 2 ulps
  sigmoid,       // 3 ulps
  softplus,      // log(1 + e^x); 5 ulps
  elu,           // beta * (x < 0 ? alpha * (e^x - 1) : x); 3 ulps
  hard_sigmoid,  // min(max(alpha * x + beta, 0), 1); each step rounded correctly
  hard_swish,    // x * hard_sigmoid(x), with alpha = 1/6 and beta = 1/2; 3 ulps of x
  swish,         // x * sigmoid(alpha * x); 3 ulps of x
  mish,          // x * tanh(softplus(x)); 3 ulps of x
  gelu,          // x * (1 + erf(x / sqrt(2))) / 2; 3 ulps of x
  gelu_tanh,     // x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2; 3 ulps of x
};

template <class T>
struct UnaryFunction {
  Unary kind;
  T alpha = 0;
  T beta = 0;
};

// A dense array [outer, size, inner], worked on along its middle axis.
struct AroundAxis {
  int64_t outer;
  int64_t size;
  int64_t inner;
};

// Sums are pairwise. Max and min propagate NaN. With nothing to reduce they give 0, -inf and +inf.
enum class Reduction { sum, max, min };

// output = (input - mean) / sqrt(variance + epsilon) * scale + bias, with the statistics of each row.
template <class T>
struct RowNormalization {
  int64_t rows;
  int64_t size;
  const T* input;
  T* output;
  T epsilon;
  bool centered = true;            // If not, the mean is taken as 0: RMS normalization.
  const T* scale = nullptr;        // [size], optional
  const T* bias = nullptr;         // [size], optional
  T* mean = nullptr;               // [rows], optional
  T* inverse_deviation = nullptr;  // [rows], optional: 1 / sqrt(variance + epsilon)
};

template <class T>
struct VectorLoops {
  // These two run on the calling thread. An element's result does not depend on its place in the run.
  void (*binary)(Binary, const BinaryBlock<T>&);
  void (*unary)(const UnaryFunction<T>&, const T* input, T* output, int64_t count);

  void (*softmax)(const AroundAxis&, const T* input, T* output, const Team&);
  void (*log_softmax)(const AroundAxis&, const T* input, T* output, const Team&);
  void (*normalize)(const RowNormalization<T>&, const Team&);
  // output = input * scale + shift, where scale and shift are [size].
  void (*scale_and_shift)(const AroundAxis&, const T* input, const T* scale, const T* shift, T* output,
                          const Team&);
  // The output is [outer, inner].
  void (*reduce)(Reduction, const AroundAxis&, const T* input, T* output, const Team&);
};

// Strides count elements. Those of the source may be zero or negative; those of the target must give each
// element a place of its own. Neither side needs any alignment.
struct StridedCopy {
  std::span<const int64_t> sizes;
  const std::byte* source;
  std::span<const int64_t> source_strides;
  std::byte* target;
  std::span<const int64_t> target_strides;
  int element_size;  // 1, 2, 4, 8 or 16
};

struct MoveLoops {
  void (*copy)(const StridedCopy&, const Team&);
};

// Defined in each build, and local to it.
template <class T>
VectorLoops<T> vector_loops();
MoveLoops move_loops();

}  // namespace onnxhone::tuned
