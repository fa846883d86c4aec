// Loops along one axis: reductions, softmax and normalization.
//
// A formula is written once, over a line: a Row, whose packets lie along the axis, or Columns, where each
// lane walks down the axis on its own. Sizes alone set the order in which terms combine.
#include "kernels/tuned/isa/axis_loops.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "kernels/tuned/isa/elementary.h"
#include "kernels/tuned/isa/places.h"
#include "kernels/tuned/team.h"

namespace onnxhone::tuned {
namespace {

template <class T>
struct Sum {
  static constexpr T identity = 0;
  static Packet<T> combine(Packet<T> a, Packet<T> b) { return a + b; }
  static T across_lanes(Packet<T> a) { return sum_of_lanes(a); }
};

template <class T>
struct Max {
  static constexpr T identity = -std::numeric_limits<T>::infinity();
  static Packet<T> combine(Packet<T> a, Packet<T> b) { return maximum(a, b); }
  static T across_lanes(Packet<T> a) { return simd::predux_max<Eigen::PropagateNaN>(a); }
};

template <class T>
struct Min {
  static constexpr T identity = std::numeric_limits<T>::infinity();
  static Packet<T> combine(Packet<T> a, Packet<T> b) { return minimum(a, b); }
  static T across_lanes(Packet<T> a) { return simd::predux_min<Eigen::PropagateNaN>(a); }
};

// Four chains hide the latency of each step.
template <class Operation, class Term>
auto fold_block(int64_t begin, int64_t end, Term term) {
  auto a = splat(Operation::identity);
  auto b = a;
  auto c = a;
  auto d = a;
  for (; begin + 4 <= end; begin += 4) {
    a = Operation::combine(a, term(begin));
    b = Operation::combine(b, term(begin + 1));
    c = Operation::combine(c, term(begin + 2));
    d = Operation::combine(d, term(begin + 3));
  }
  for (; begin < end; ++begin) a = Operation::combine(a, term(begin));
  return Operation::combine(Operation::combine(a, b), Operation::combine(c, d));
}

// Blocks merge like the digits of a binary counter, so the error of a sum grows with log(count).
template <class Operation, class Term>
auto fold_pairwise(int64_t count, Term term) {
  constexpr int64_t block_size = 64;
  if (count <= block_size) return fold_block<Operation>(0, count, term);
  auto total = splat(Operation::identity);
  decltype(total) pending[64];
  int depth = 0;
  for (int64_t block = 0; block * block_size < count; ++block) {
    auto value = fold_block<Operation>(block * block_size, std::min(count, (block + 1) * block_size), term);
    for (int64_t carry = block; carry % 2 == 1; carry /= 2)
      value = Operation::combine(pending[--depth], value);
    pending[depth++] = value;
  }
  while (depth > 0) total = Operation::combine(pending[--depth], total);
  return total;
}

template <class T>
struct Row {
  int64_t size;

  void for_each(auto body) const { for_each_packet<T>(size, body); }

  template <class Operation>
  T total(auto term) const {
    const int64_t whole = size / lanes<T>;
    Packet<T> result =
        fold_pairwise<Operation>(whole, [=](int64_t i) { return term(WholePacket<T>{i * lanes<T>}); });
    if (const int64_t rest = size % lanes<T>; rest > 0) {
      const Packet<T> last = term(PartialPacket<T>{size - rest, rest});
      const auto is_inside = simd::plset<Packet<T>>(0) < static_cast<T>(rest);
      result = Operation::combine(result, is_inside ? last : splat(Operation::identity));
    }
    return Operation::across_lanes(result);
  }

  template <class Operation>
  Packet<T> fold(auto term) const {
    return splat(total<Operation>(term));
  }
};

// As many columns as `top`, their place in the first row, has lanes.
template <class Place>
struct Columns {
  Place top;
  int64_t size;
  int64_t stride;

  Place place(int64_t row) const {
    Place moved = top;
    moved.offset += row * stride;
    return moved;
  }

  void for_each(auto body) const {
    for (int64_t row = 0; row < size; ++row) body(place(row));
  }

  template <class Operation>
  auto fold(auto term) const {
    return fold_pairwise<Operation>(size,
                                    [=, columns = *this](int64_t row) { return term(columns.place(row)); });
  }
};

// Each step of a formula waits for the last one's result. Taking a step for a group of short rows before the
// next step lets the processor overlap those waits.
constexpr int max_group = 8;

template <class T>
void for_each_group(int64_t rows, int64_t size, const Team& team,
                    FunctionRef<void(int64_t first, int count)> body) {
  const int64_t bytes = (size + 1) * sizeof(T);
  const int64_t group = std::clamp<int64_t>(8192 / bytes, 1, max_group);
  team.parallel_for(rows, 2 * bytes, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; row += group) body(row, std::min(group, end - row));
  });
}

// Calls body(line, offset, count) so as to cover the array. The line stands for `count` of its kind, the
// first at `offset` and the others line.size apart.
template <class T, class Body>
void for_each_line(const AroundAxis& shape, const Team& team, Body body) {
  const auto [outer, size, inner] = shape;
  if (size == 0) return;
  if (inner == 1) {
    return for_each_group<T>(outer, size, team,
                             [&](int64_t first, int count) { body(Row<T>{size}, first * size, count); });
  }
  const int64_t strips = divide_up(inner, lanes<T>);
  team.parallel_for(outer * strips, size * sizeof(Packet<T>) * 2, [&](int64_t begin, int64_t end) {
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t column = strip % strips * lanes<T>;
      const int64_t offset = strip / strips * size * inner;
      if (column + lanes<T> <= inner) {
        body(Columns<WholePacket<T>>{{column}, size, inner}, offset, 1);
      } else {
        body(Columns<PartialPacket<T>>{{column, inner - column}, size, inner}, offset, 1);
      }
    }
  });
}

template <class T>
auto elements_of(const T* run) {
  return [run](auto at) { return at.load(run); };
}

template <bool Logarithm, class T, class Line>
[[gnu::flatten]] void softmax_lines(Line line, int count, const T* input, T* output) {
  Packet<T> peaks[max_group];
  Packet<T> sums[max_group];
  for (int i = 0; i < count; ++i) peaks[i] = line.template fold<Max<T>>(elements_of(input + i * line.size));
  for (int i = 0; i < count; ++i) {
    sums[i] = line.template fold<Sum<T>>(
        [from = input + i * line.size, to = output + i * line.size, peak = peaks[i]](auto at) {
          const Packet<T> shifted = at.load(from) - peak;
          const Packet<T> power = Elementary<T>::exp(shifted);
          at.store(to, Logarithm ? shifted : power);
          return power;
        });
  }
  for (int i = 0; i < count; ++i) {
    T* to = output + i * line.size;
    if constexpr (Logarithm) {
      line.for_each([to, log_sum = simd::plog(sums[i])](auto at) { at.store(to, at.load(to) - log_sum); });
    } else {
      line.for_each([to, factor = T{1} / sums[i]](auto at) { at.store(to, at.load(to) * factor); });
    }
  }
}

template <bool Logarithm, class T>
void softmax(const AroundAxis& shape, const T* input, T* output, const Team& team) {
  for_each_line<T>(shape, team, [=](auto line, int64_t offset, int count) {
    softmax_lines<Logarithm>(line, count, input + offset, output + offset);
  });
}

// The mean is kept as estimate + correction. Rounded to one number, it would turn a constant row into noise
// of magnitude 1 when epsilon is small.
template <class T>
[[gnu::flatten]] void normalize_rows(const RowNormalization<T>& task, int64_t first, int count) {
  const Row<T> row{task.size};
  const T* input = task.input + first * row.size;
  T estimates[max_group]{};
  T corrections[max_group]{};
  T factors[max_group];
  const auto mean_of = [=](auto term) { return row.template total<Sum<T>>(term) / static_cast<T>(row.size); };
  const auto deviations_of = [&](int i) {
    return [from = input + i * row.size, estimate = estimates[i], correction = corrections[i]](auto at) {
      return at.load(from) - estimate - correction;
    };
  };

  if (task.centered) {
    for (int i = 0; i < count; ++i) estimates[i] = mean_of(elements_of(input + i * row.size));
    for (int i = 0; i < count; ++i)
      corrections[i] = std::isfinite(estimates[i]) ? mean_of(deviations_of(i)) : 0;
  }
  for (int i = 0; i < count; ++i) {
    const T variance =
        mean_of([deviation = deviations_of(i)](auto at) { return deviation(at) * deviation(at); });
    factors[i] = 1 / std::sqrt(variance + task.epsilon);
  }
  for (int i = 0; i < count; ++i) {
    T* to = task.output + (first + i) * row.size;
    row.for_each([to, deviation = deviations_of(i), factor = factors[i], scale = task.scale,
                  bias = task.bias](auto at) {
      Packet<T> value = deviation(at) * factor;
      if (scale) value *= at.load(scale);
      if (bias) value += at.load(bias);
      at.store(to, value);
    });
    if (task.mean) task.mean[first + i] = estimates[i] + corrections[i];
    if (task.inverse_deviation) task.inverse_deviation[first + i] = factors[i];
  }
}

template <class T>
void normalize(const RowNormalization<T>& task, const Team& team) {
  for_each_group<T>(task.rows, task.size, team,
                    [&](int64_t first, int count) { normalize_rows(task, first, count); });
}

template <class T>
void scale_and_shift(const AroundAxis& shape, const T* input, const T* scale, const T* shift, T* output,
                     const Team& team) {
  const bool channels_last = shape.inner == 1;
  const int64_t rows = channels_last ? shape.outer : shape.outer * shape.size;
  const int64_t columns = channels_last ? shape.size : shape.inner;
  team.parallel_for(rows, columns * sizeof(T), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* from = input + row * columns;
      T* to = output + row * columns;
      if (channels_last) {
        for_each_packet<T>(columns, [=](auto at) {
          at.store(to, multiply_add(at.load(from), at.load(scale), at.load(shift)));
        });
      } else {
        const Packet<T> factor = splat(scale[row % shape.size]);
        const Packet<T> addend = splat(shift[row % shape.size]);
        for_each_packet<T>(columns,
                           [=](auto at) { at.store(to, multiply_add(at.load(from), factor, addend)); });
      }
    }
  });
}

// Reduces `rows` rows, `stride` apart, of `width` columns each. With a stride of 1 they are one run.
template <class Operation, class T>
[[gnu::flatten]] void reduce_panel(const T* input, int64_t rows, int64_t stride, int64_t width, T* output) {
  const auto element = elements_of(input);
  if (stride == 1) {
    *output = Row<T>{rows}.template total<Operation>(element);
    return;
  }
  for_each_packet<T>(width, [=](auto top) {
    top.store(output, Columns<decltype(top)>{top, rows, stride}.template fold<Operation>(element));
  });
}

// A long axis is cut into bands, whose results are reduced in turn. That gives threads work even on a single
// row, and keeps a walk down the columns within the few pages that the processor prefetches at once.
template <class Operation, class T>
void reduce_with(const AroundAxis& shape, const T* input, T* output, const Team& team) {
  constexpr int64_t panel_width = 1024;
  const auto [outer, size, inner] = shape;
  if (outer == 0 || inner == 0) return;
  const int64_t band_size = std::max<int64_t>(32, 16384 / inner);
  const int64_t bands = std::max<int64_t>(1, divide_up(size, band_size));
  if (inner == 1 && bands == 1) {
    return team.parallel_for(outer, (size + 1) * sizeof(T), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        reduce_panel<Operation>(input + row * size, size, 1, 1, output + row);
    });
  }
  const int64_t panels = divide_up(inner, panel_width);
  const auto partial = bands > 1 ? std::make_unique_for_overwrite<T[]>(outer * bands * inner) : nullptr;
  T* target = partial ? partial.get() : output;

  const int64_t cost = std::min(size, band_size) * std::min(inner, panel_width) * sizeof(T);
  team.parallel_for(outer * bands * panels, cost, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t column = item % panels * panel_width;
      const int64_t band = item / panels;
      const int64_t row = band % bands * band_size;
      reduce_panel<Operation>(input + (band / bands * size + row) * inner + column,
                              std::min(band_size, size - row), inner, std::min(panel_width, inner - column),
                              target + band * inner + column);
    }
  });
  if (partial) reduce_with<Operation>({outer, bands, inner}, target, output, team);
}

template <class T>
void reduce(Reduction kind, const AroundAxis& shape, const T* input, T* output, const Team& team) {
  switch (kind) {
    case Reduction::sum: return reduce_with<Sum<T>>(shape, input, output, team);
    case Reduction::max: return reduce_with<Max<T>>(shape, input, output, team);
    case Reduction::min: return reduce_with<Min<T>>(shape, input, output, team);
  }
}

}  // namespace

template <class T>
VectorLoops<T> axis_loops() {
  return {.softmax = softmax<false, T>,
          .log_softmax = softmax<true, T>,
          .normalize = normalize<T>,
          .scale_and_shift = scale_and_shift<T>,
          .reduce = reduce<T>};
}

template VectorLoops<float> axis_loops();
template VectorLoops<double> axis_loops();

}  // namespace onnxhone::tuned
