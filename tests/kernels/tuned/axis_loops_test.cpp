#include <numeric>

#include "kernels/tuned/team.h"
#include "tests/kernels/tuned/ulps.h"

namespace onnxhone::tuned {
namespace {

using Line = std::vector<Exact>;

constexpr AroundAxis shapes[] = {{0, 5, 1},  {2, 0, 1},    {2, 0, 3},     {2, 5, 0},      {3, 1, 1},
                                 {3, 7, 1},  {2, 49, 1},   {40, 1031, 1}, {1, 40'001, 1}, {2, 7, 3},
                                 {2, 5, 16}, {3, 200, 37}, {2, 35, 1030}};

int64_t element_count(const AroundAxis& shape) { return shape.outer * shape.size * shape.inner; }

// Replaces each line along the axis with what `formula` makes of it: `result_size` numbers.
template <class T, class Formula>
Line map_lines(const AroundAxis& shape, const std::vector<T>& input, int64_t result_size, Formula formula) {
  Line result(shape.outer * result_size * shape.inner);
  for (int64_t outer = 0; outer < shape.outer; ++outer) {
    for (int64_t inner = 0; inner < shape.inner; ++inner) {
      Line line(shape.size);
      for (int64_t i = 0; i < shape.size; ++i)
        line[i] = input[(outer * shape.size + i) * shape.inner + inner];
      formula(line);
      for (int64_t i = 0; i < result_size; ++i)
        result[(outer * result_size + i) * shape.inner + inner] = line[i];
    }
  }
  return result;
}

// run(loops, output, team) must come within `bound` ulps of `exact`, with the same bits on any team.
template <class T, class Run>
void check_loop(const Line& exact, double bound, Exact scale, Run run) {
  for_each_build<T>([&](const VectorLoops<T>& loops) {
    std::vector<T> alone(exact.size());
    std::vector<T> together(exact.size());
    run(loops, alone.data(), Team(1));
    run(loops, together.data(), Team(3));
    double worst = 0;
    for (size_t i = 0; i < exact.size(); ++i) worst = std::max(worst, ulps(alone[i], exact[i], scale));
    CHECK(worst <= bound);
    CHECK(same_bits(alone, together));
  });
}

Exact sum_of(const Line& line) { return std::accumulate(line.begin(), line.end(), Exact{0}); }

Exact extreme_of(const Line& line, Exact sign) {
  Exact extreme = -sign * INFINITY;
  for (const Exact x : line) {
    if (std::isnan(x) || sign * x > sign * extreme) extreme = x;
  }
  return extreme;
}

void log_softmax_of(Line& line) {
  const Exact peak = extreme_of(line, 1);
  Exact sum = 0;
  for (const Exact x : line) sum += std::exp(x - peak);
  for (Exact& x : line) x = x - peak - std::log(sum);
}

template <class T>
void check_softmax(const AroundAxis& shape, const std::vector<T>& input) {
  INFO(shape.outer, " x ", shape.size, " x ", shape.inner);
  Line exact = map_lines(shape, input, shape.size, log_softmax_of);
  check_loop<T>(exact, 6, 1, [&](const VectorLoops<T>& loops, T* output, const Team& team) {
    loops.log_softmax(shape, input.data(), output, team);
  });
  for (Exact& x : exact) x = std::exp(x);
  check_loop<T>(exact, 8, 0, [&](const VectorLoops<T>& loops, T* output, const Team& team) {
    std::ranges::copy(input, output);
    loops.softmax(shape, output, output, team);
  });
}

template <class T>
void check_reductions(const AroundAxis& shape, const std::vector<T>& input) {
  INFO(shape.outer, " x ", shape.size, " x ", shape.inner);
  for (const Reduction kind : {Reduction::sum, Reduction::max, Reduction::min}) {
    const bool is_sum = kind == Reduction::sum;
    const Line exact = map_lines(shape, input, 1, [&](Line& line) {
      line = {is_sum ? sum_of(line) : extreme_of(line, kind == Reduction::max ? 1 : -1)};
    });
    check_loop<T>(exact, is_sum ? 4 : 0, 0, [&](const VectorLoops<T>& loops, T* output, const Team& team) {
      loops.reduce(kind, shape, input.data(), output, team);
    });
  }
}

TEST_CASE_TEMPLATE("softmax is accurate where exp alone would overflow or vanish", T, float, double) {
  for (const AroundAxis& shape : shapes) {
    const double center = shape.size % 2 == 0 ? 1000 : -1000;
    check_softmax(shape, uniform_values<T>(element_count(shape), center - 8, center + 8));
  }
}

TEST_CASE_TEMPLATE("reductions are accurate along rows and columns", T, float, double) {
  for (const AroundAxis& shape : shapes) {
    check_reductions(shape, uniform_values<T>(element_count(shape), 1, 2));
    check_reductions(shape, uniform_values<T>(element_count(shape), -2, -1));
  }
}

TEST_CASE_TEMPLATE("NaN and infinity count in every lane, and stay in their line", T, float, double) {
  for (const AroundAxis shape : {AroundAxis{2, 21, 1}, AroundAxis{1, 5, 9}}) {
    for (const T special : {NAN, INFINITY, -INFINITY}) {
      for (int64_t at = 0; at < element_count(shape); ++at) {
        std::vector<T> input = uniform_values<T>(element_count(shape), 1, 2);
        input[at] = special;
        check_reductions(shape, input);
        check_softmax(shape, input);
      }
    }
  }
}

TEST_CASE_TEMPLATE("scale and shift go by the middle axis", T, float, double) {
  for (const AroundAxis& shape : shapes) {
    const std::vector<T> input = uniform_values<T>(element_count(shape), -1, 1);
    const std::vector<T> scale = uniform_values<T>(shape.size, -1, 1, 1);
    const std::vector<T> shift = uniform_values<T>(shape.size, -1, 1, 2);
    const Line exact = map_lines(shape, input, shape.size, [&](Line& line) {
      for (size_t i = 0; i < line.size(); ++i) line[i] = line[i] * scale[i] + shift[i];
    });
    check_loop<T>(exact, 1, 1, [&](const VectorLoops<T>& loops, T* output, const Team& team) {
      loops.scale_and_shift(shape, input.data(), scale.data(), shift.data(), output, team);
    });
  }
}

template <class T>
void check_normalization(RowNormalization<T> task, const std::vector<T>& input) {
  Line means;
  Line factors;
  const Line exact = map_lines({task.rows, task.size, 1}, input, task.size, [&](Line& line) {
    // The second round removes the rounding error of the first.
    means.push_back(0);
    for (int round = 0; task.centered && round < 2; ++round) {
      const Exact mean = sum_of(line) / task.size;
      for (Exact& x : line) x -= mean;
      means.back() += mean;
    }
    const Exact variance = std::inner_product(line.begin(), line.end(), line.begin(), Exact{0}) / task.size;
    factors.push_back(1 / std::sqrt(variance + task.epsilon));
    for (int64_t i = 0; i < task.size; ++i) {
      line[i] = line[i] * factors.back() * (task.scale ? task.scale[i] : 1) + (task.bias ? task.bias[i] : 0);
    }
  });
  const auto check_result = [&](const Line& expected, Exact scale, T* RowNormalization<T>::* result) {
    check_loop<T>(expected, 4, scale, [&](const VectorLoops<T>& loops, T* output, const Team& team) {
      std::vector<T> normalized(input.size());
      RowNormalization<T> run = task;
      run.input = input.data();
      run.output = normalized.data();
      run.*result = output;
      loops.normalize(run, team);
    });
  };
  check_result(exact, 2, &RowNormalization<T>::output);
  check_result(means, 1, &RowNormalization<T>::mean);
  check_result(factors, 0, &RowNormalization<T>::inverse_deviation);
}

TEST_CASE_TEMPLATE("normalization is accurate far from zero", T, float, double) {
  for (const int64_t size : {0, 1, 7, 64, 1031}) {
    CAPTURE(size);
    const std::vector<T> scale = uniform_values<T>(size, -1, 1, 1);
    const std::vector<T> bias = uniform_values<T>(size, -1, 1, 2);
    const std::vector<T> input = uniform_values<T>(20 * size, 9999, 10'001);
    check_normalization<T>({.rows = 20, .size = size, .epsilon = 1e-5}, input);
    check_normalization<T>(
        {.rows = 20, .size = size, .epsilon = 0.5, .scale = scale.data(), .bias = bias.data()}, input);
    check_normalization<T>(
        {.rows = 20, .size = size, .epsilon = 1e-5, .centered = false, .scale = scale.data()}, input);
  }
}

TEST_CASE_TEMPLATE("a constant row normalizes to zero, however small epsilon is", T, float, double) {
  check_normalization<T>({.rows = 1, .size = 777, .epsilon = 1e-30}, std::vector<T>(777, 12.3));
}

}  // namespace
}  // namespace onnxhone::tuned
