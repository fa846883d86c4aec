// A few numbers for each value of a run, by which the values of two runs are paired without keeping either.
#pragma once

#include <array>
#include <unordered_map>

#include "interpreter/engine.h"

namespace onnxhone {

struct Sketch {
  // Whether it depends on the elements of an input or on random numbers, and not just on weights and sizes.
  bool is_data = false;
  // Undefined unless the run made it, and it is a tensor of numbers. All ordinary floats count as float32.
  ElementType type = ElementType::undefined;
  Shape shape;
  // The rest is only there for data. These are the same for any order of the elements.
  double mean = 0, mean_magnitude = 0, rms = 0, lowest = 0, highest = 0, finite_share = 0;
  // The elements at fixed positions.
  std::array<double, 8> samples{};

  bool has_numbers() const { return type != ElementType::undefined; }
  int64_t size() const { return element_count(shape); }
};

// Roughly a lower bound on the relative difference between two tensors of one type and size, in any layout.
double distance(const Sketch& a, const Sketch& b);
bool in_same_order(const Sketch& a, const Sketch& b);

// The values of a main graph.
class Sketches {
 public:
  // If the run fails, the values that it did not reach have no numbers.
  Sketches(const Model& model, const RunOptions& options, std::span<const NamedDatum> feeds);

  const Sketch& of(const Value& value) const { return sketches_.at(&value); }

 private:
  std::unordered_map<const Value*, Sketch> sketches_;
};

}  // namespace onnxhone
