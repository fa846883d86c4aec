// Where Resize reads its input, along one axis.
#pragma once

#include <vector>

#include "ir/graph.h"

namespace onnxhone {

struct ResizedAxis {
  int64_t axis;
  int64_t input_size;
  int64_t output_size;
  double scale;
  // What align_corners takes as the output's length. Under a given scale, ONNX's conformance data has it
  // before it is rounded down.
  double output_extent;
  // The region of interest.
  double start = 0, end = 1;
};

// Output i is the sum, over its `count` taps j = i * count, ..., of weights[j] * input[indices[j]].
template <class T>
struct Taps {
  int64_t count;
  Ints indices;
  std::vector<T> weights;
};

// The attributes of Resize or Upsample, at any opset. Choices between elements are made in float32, as
// runtimes make them, so that they do not depend on the precision of the run.
class Sampling {
 public:
  enum class Mode { nearest, linear, cubic };
  enum class Transformation {
    half_pixel,
    half_pixel_symmetric,
    pytorch_half_pixel,
    align_corners,
    asymmetric,
    tf_half_pixel_for_nn,
    tf_crop_and_resize,
  };
  // The last is that of opsets before 11: down when enlarging, and up when shrinking.
  enum class NearestMode { round_prefer_floor, round_prefer_ceil, floor, ceil, by_scale };

  // Fails on a mode that ONNX does not have.
  explicit Sampling(const Node& node);

  bool interpolates() const { return mode_ != Mode::nearest; }
  bool crops() const { return transformation_ == Transformation::tf_crop_and_resize; }

  // For each output, the input that it copies.
  Ints nearest(const ResizedAxis& axis) const;
  template <class T>
  Taps<T> taps(const ResizedAxis& axis) const;
  // The outputs that take the extrapolation value.
  Ints outside(const ResizedAxis& axis) const;

 private:
  template <class T>
  T coordinate(const ResizedAxis& axis, int64_t output) const;
  float round(float position, const ResizedAxis& axis) const;
  double filter(double distance) const;

  Mode mode_;
  Transformation transformation_ = Transformation::asymmetric;
  NearestMode nearest_mode_ = NearestMode::by_scale;
  double cubic_coefficient_;
  bool antialias_;
  bool exclude_outside_;
};

}  // namespace onnxhone
