// DFT and STFT. A last axis of size 1 holds real numbers, and one of size 2 complex ones.
#include <algorithm>

#include "ir/convert.h"
#include "kernels/movement/operands.h"
#include "kernels/signal/family.h"
#include "kernels/signal/fft.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

// Transforms of one length. Positions count real or complex numbers, not their parts.
struct Transforms {
  int64_t length;
  bool inverse = false;
  // Whether the input is the first half of a conjugate-symmetric spectrum.
  bool mirrored = false;
  // Factors for the input, if any.
  std::vector<double> window;

  // Each reads `taken` numbers of `parts` parts, `stride` apart. Zeros follow.
  int64_t taken;
  int64_t parts;
  int64_t stride = 1;
  // The result, without its last axis, around the axis of the transform.
  AxisSplit lines;
};

// The inverse is conj(transform(conj(x))) / length.
template <class T>
void read_signal(const Transforms& how, const T* input, std::span<std::complex<T>> signal) {
  std::ranges::fill(signal, 0);
  for (int64_t j = 0; j < how.taken; ++j) {
    const T* const parts = input + j * how.stride * how.parts;
    std::complex<T> number(parts[0], how.parts == 2 ? parts[1] : 0);
    if (!how.window.empty()) number *= static_cast<T>(how.window[j]);
    if (how.mirrored && j > 0) signal[how.length - j] = number;
    signal[j] = how.inverse ? std::conj(number) : number;
  }
}

template <class T>
void write_spectrum(const Transforms& how, std::span<const std::complex<T>> spectrum, int64_t parts,
                    T* output) {
  for (int64_t k = 0; k < how.lines.size; ++k) {
    const std::complex<T> number =
        how.inverse ? std::conj(spectrum[k]) / static_cast<T>(how.length) : spectrum[k];
    T* const out = output + k * how.lines.inner * parts;
    out[0] = number.real();
    // The spectrum of a real signal is conjugate-symmetric, so a bin that mirrors itself is real.
    const bool is_real = how.parts == 1 && (k == 0 || 2 * k == how.length);
    if (parts == 2) out[1] = is_real ? 0 : number.imag();
  }
}

// The transforms with the outer index i begin at start_of(i) in input 0.
void run(KernelCall& call, const Transforms& how, FunctionRef<int64_t(int64_t)> start_of) {
  Tensor& y = call.output(0);
  const AxisSplit lines = how.lines;
  const int64_t parts = y.dim(-1);
  call.team().parallel_for(lines.outer * lines.inner, 64 * how.length, [&](int64_t begin, int64_t end) {
    dispatch(floats, y.type(), [&]<class T>() {
      Fft<T> fft(how.length);
      std::vector<std::complex<T>> signal(how.length);
      const T* const input = call.input(0).values<T>().data();
      T* const output = y.writable<T>().data();
      for (int64_t line = begin; line < end; ++line) {
        const int64_t outer = line / lines.inner;
        const int64_t inner = line % lines.inner;
        if (how.taken > 0) read_signal<T>(how, input + (start_of(outer) + inner) * how.parts, signal);
        write_spectrum(how, fft(signal), parts, output + (outer * lines.size * lines.inner + inner) * parts);
      }
    });
  });
}

AxisSplit lines_of(const Shape& shape, int64_t axis) {
  return split_at(std::span(shape).first(shape.size() - 1), axis);
}

void check_parts(const Dims& shape) {
  require(!differ(shape.back(), 1) || !differ(shape.back(), 2), "the last axis of ", shape,
          " must have the size 1 for real numbers or 2 for complex ones");
}

Dim positive_parameter(const ShapeCall& call, std::string_view name) {
  Dim value = listed(call, name, 1)[0];
  require(!below(value, 1), name, " is ", value, ", but must be positive");
  return value;
}

// From opset 20 the axis is an input, and by default the last one of the signal.
int64_t dft_axis(const std::optional<Ints>& given, int64_t rank) {
  require(!given || given->size() == 1, "axis must be a single number");
  const int64_t axis = resolve_axis(given ? given->front() : -2, rank);
  require(axis < rank - 1, "the last axis holds the parts of a number, and cannot be transformed");
  return axis;
}

void dft_shape(ShapeCall& call) {
  Dims shape = call.shape(0);
  require(shape.size() >= 2, "the input must have rank 2 or more, not ", shape.size());
  check_parts(shape);
  const bool onesided = call.node().flag("onesided");
  const bool to_real = onesided && call.node().flag("inverse");
  require(!onesided || !differ(shape.back(), to_real ? 2 : 1), "a one-sided ",
          to_real ? "inverse takes complex" : "transform takes real", " numbers, not the shape ", shape);

  if (call.has("axis") && !call.ints("axis")) {
    if (onesided || call.has("dft_length")) shape = unknown_sizes(shape.size());
  } else {
    Dim& size = shape[dft_axis(call.ints("axis"), call.rank(0))];
    if (call.has("dft_length")) {
      size = positive_parameter(call, "dft_length");
    } else if (onesided) {
      require(!below(size, to_real ? 2 : 1), "an axis of size ", size, " is too short without dft_length");
      if (to_real) size = 2 * (size - 1);
    }
    if (onesided && !to_real) size = floor_div(size, 2) + 1;
  }
  shape.back() = to_real ? 1 : 2;
  call.set_shape(0, std::move(shape));
}

void dft(KernelCall& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = dft_axis(call.ints("axis"), x.rank());
  const AxisSplit from = lines_of(x.shape(), axis);
  const AxisSplit to = lines_of(call.output_shape(0), axis);
  const bool inverse = call.node().flag("inverse");
  const bool mirrored = inverse && call.node().flag("onesided");
  const int64_t length = call.has_input(1) ? to_int(call.input(1)) : mirrored ? to.size : from.size;
  run(call,
      {.length = length,
       .inverse = inverse,
       .mirrored = mirrored,
       .taken = std::min(from.size, mirrored ? length / 2 + 1 : length),
       .parts = x.dim(-1),
       .stride = from.inner,
       .lines = to},
      [&](int64_t outer) { return outer * from.size * from.inner; });
}

// PyTorch exports a real signal without the last axis.
void stft_shape(ShapeCall& call) {
  const Dims& signal = call.shape(0);
  require(signal.size() == 2 || signal.size() == 3, "the signal must have rank 3, but has the shape ",
          signal);
  if (signal.size() == 3) check_parts(signal);
  Dim length = call.has("frame_length") ? positive_parameter(call, "frame_length") : signal[1];
  if (call.has_input(2)) {
    const Dims& window = call.shape(2);
    require(window.size() == 1, "the window must be a list, but has the shape ", window);
    length = call.has("frame_length")
                 ? unify(length, window[0], "frame_length is ", length, ", but the window has ", window[0])
                 : window[0];
  }
  require(!below(length, 1) && !below(signal[1], length), "a frame of ", length, " does not fit a signal of ",
          signal[1]);
  const Dim frames = floor_div(signal[1] - length, positive_parameter(call, "frame_step")) + 1;
  const Dim bins = call.node().flag("onesided") ? floor_div(length, 2) + 1 : length;
  call.set_shape(0, Dims{signal[0], frames, bins, 2});
}

void stft(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Shape shape = call.output_shape(0);
  const int64_t step = to_int(call.input(1));
  const int64_t length = call.has_input(2)   ? call.input(2).size()
                         : call.has_input(3) ? to_int(call.input(3))
                                             : x.dim(1);
  run(call,
      {.length = length,
       .window = call.has_input(2) ? to_doubles(call.input(2)) : std::vector<double>(),
       .taken = length,
       .parts = x.rank() == 3 ? x.dim(2) : 1,
       .lines = lines_of(shape, 2)},
      [&](int64_t frame) { return frame / shape[1] * x.dim(1) + frame % shape[1] * step; });
}

Dim transform_work(const ShapeCall& call) { return product(call.output_shape(0)) * 1000; }

}  // namespace

Operators fourier_operators() {
  return {{.name = "DFT", .shape = dft_shape, .kernel = dft, .multiply_adds = transform_work},
          {.name = "STFT", .shape = stft_shape, .kernel = stft, .multiply_adds = transform_work}};
}

}  // namespace onnxhone
