#pragma once

#include "importers/term.h"

namespace onnxhone::importers {

struct Moments {
  Term mean, variance;
};

Moments moments_of(Term x, const Ints& axes, bool keep_dims);
// For each channel, over the batch and all other axes, as in training.
Moments batch_moments(Term x, int64_t channel_axis);

// (x - mean) / sqrt(variance + epsilon) * scale + shift, with a number for each channel. The scale and the
// shift may be left out.
Term batch_norm(Term x, int64_t channel_axis, Term scale, Term shift, const Moments& moments, double epsilon);

// x / sqrt(sum of squares + epsilon)
Term l2_normalize(Term x, const Ints& axes, double epsilon);

}  // namespace onnxhone::importers
