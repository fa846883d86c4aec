// What the tests of products, convolutions and pools share.
#pragma once

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include <doctest/doctest.h>

#include "kernels/tuned/build.h"
#include "kernels/tuned/processor.h"

namespace onnxhone::tuned {

// Small integers. Their sums and products are exact in any order, so results can be compared for equality.
template <class T>
std::vector<T> small_integers(int64_t count, std::mt19937& random) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % 15) - 7;
  return values;
}

// A copy of some values as a file might hold them: at an odd address, and perhaps as float32.
template <class T>
class StoredWeights {
 public:
  StoredWeights(const std::vector<T>& values, bool narrow)
      : element_size_(narrow ? sizeof(float) : sizeof(T)), bytes_(1 + values.size() * element_size_) {
    const std::vector<float> floats(values.begin(), values.end());
    std::ranges::copy(narrow ? std::as_bytes(std::span(floats)) : std::as_bytes(std::span(values)),
                      bytes_.begin() + 1);
  }

  Elements<T> elements() const { return {bytes_.data() + 1, element_size_}; }

 private:
  int64_t element_size_;
  std::vector<std::byte> bytes_;
};

template <class T>
T finish_plainly(const Epilogue<T>& epilogue, T sum, int64_t row, int64_t column, int64_t index) {
  sum *= epilogue.scale;
  if (epilogue.row_bias) sum += epilogue.row_bias[row];
  if (epilogue.column_bias) sum += epilogue.column_bias[column];
  if (epilogue.addend) sum += epilogue.addend[index];
  return std::clamp(sum, epilogue.low, epilogue.high);
}

// Calls check(loops, team) for every instruction set, on one thread and on three.
template <class T, class Check>
void for_each_build_and_team(Check check) {
  for (const Isa isa : supported_isas()) {
    for (const int threads : {1, 3}) {
      INFO(name_of(isa), " on ", threads, " threads");
      Team team(threads);
      check(build_for(isa).loops<T>().products, team);
    }
  }
}

}  // namespace onnxhone::tuned
