// Measures the vector loops against formulas in long double.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include <doctest/doctest.h>

#include "kernels/tuned/build.h"
#include "kernels/tuned/processor.h"

namespace onnxhone::tuned {

using Exact = long double;

// The error in units of the last place of `exact`, or of `scale` if that is larger. It is infinite if only
// one side is NaN or infinite.
template <class T>
double ulps(T actual, Exact exact, Exact scale = 0) {
  using Limits = std::numeric_limits<T>;
  const T rounded = static_cast<T>(exact);
  if (actual == rounded || (std::isnan(actual) && std::isnan(rounded))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(rounded)) return HUGE_VAL;
  const int exponent = std::ilogb(std::max({std::abs(exact), std::abs(scale), Exact{Limits::min()}}));
  return std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent);
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

template <class T>
std::vector<T> uniform_values(int64_t count, double low, double high, int seed = 0) {
  std::mt19937_64 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(std::lerp(low, high, std::ldexp(random(), -64)));
  return values;
}

template <class T, class Check>
void for_each_build(Check check) {
  for (const Isa isa : supported_isas()) {
    INFO(name_of(isa));
    check(build_for(isa).loops<T>().vectors);
  }
}

}  // namespace onnxhone::tuned
