// Random data of any type. A seed gives the same data on every machine.
#pragma once

#include <random>

#include "verify/demands.h"
#include "verify/size_equations.h"

namespace onnxhone {

enum class ValueStyle {
  typical,
  // Large enough to reach the bounds of a Clip, or to wrap in a narrow type.
  wide,
  // Zeros, whole numbers and ties among the others, whatever the domain.
  edges,
  // Typical, with some NaN.
  nans,
  // The rest are for graphs that typical values do not fit. Floats are between 0 and 1, and integers are:
  bits,
  ones,
  zeros,
  counting,
};

class Sampler {
 public:
  struct Settings {
    uint64_t seed = 0;
    ValueStyle style = ValueStyle::typical;
    // For inputs that declare none.
    int rank = 2;
  };

  Sampler(const Settings& settings, const Sizes& sizes, const Strings& words, int64_t max_bytes);

  // The value of lone bools from here on, and whether optionals hold anything.
  void set_switch(bool on) { switch_ = on; }

  // `range` is the user's, if there is one. Fails with TooCostly once the data would pass `max_bytes`.
  Datum sample(const Type& type, const Demand& demand, const Interval* range);
  // Floats of the same signs and of about the same size, or the opposite truth values.
  Tensor vary(const Tensor& tensor);

 private:
  double uniform(double low, double high);
  Shape shape_of(const Type& type) const;
  Tensor sample_tensor(ElementType type, const Shape& shape, const Demand& demand, const Interval* range);
  Tensor sample_words(const Shape& shape);
  Map sample_map(const Type& type, const Demand& demand, const Interval* range);
  void place_categories(Tensor& tensor, const ColumnCategories& columns);
  Interval interval_for(ElementType type, const Demand& demand) const;
  double sample_number(bool whole, const Interval& interval, int64_t position);

  Settings settings_;
  const Sizes& sizes_;
  const Strings& words_;
  int64_t bytes_left_;
  bool switch_ = true;
  std::mt19937_64 random_;
};

}  // namespace onnxhone
