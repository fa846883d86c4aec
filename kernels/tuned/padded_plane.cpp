#include "kernels/tuned/padded_plane.h"

#include <algorithm>
#include <numeric>

namespace onnxhone::tuned {
namespace {

// The places along one axis. A window's taps fall in few of the residues modulo the stride, and only those
// phases are kept, one after another.
struct AxisLayout {
  explicit AxisLayout(const WindowAxis& axis)
      : length(axis.output + (axis.dilated_kernel() - 1) / axis.stride) {
    const int64_t period = axis.stride / std::gcd(axis.stride, axis.dilation);
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      taps.push_back(tap % period * length + tap * axis.dilation / axis.stride);
    }
    for (int64_t tap = 0; tap < std::min(period, axis.kernel); ++tap) {
      add_phase(axis, tap * axis.dilation % axis.stride - axis.pad_begin);
      size += length;
    }
  }

  // Place i of the phase holds input origin + i * stride, if there is one.
  void add_phase(const WindowAxis& axis, int64_t origin) {
    const auto places_before = [&](int64_t input) {
      return std::clamp<int64_t>((input - origin + axis.stride - 1) / axis.stride, 0, length);
    };
    const int64_t first = places_before(0);
    const int64_t count = places_before(axis.input) - first;
    if (count > 0) phases.push_back({origin + first * axis.stride, size + first, count});
  }

  int64_t length;
  int64_t size = 0;
  std::vector<int64_t> taps;
  std::vector<PaddedPlane::Phase> phases;
};

// The offsets of the product of two index sets, `inner` being along a new last axis of that `size`.
std::vector<int64_t> nest(const std::vector<int64_t>& outer, int64_t size,
                          const std::vector<int64_t>& inner) {
  std::vector<int64_t> offsets;
  offsets.reserve(outer.size() * inner.size());
  for (const int64_t start : outer) {
    for (const int64_t offset : inner) offsets.push_back(start * size + offset);
  }
  return offsets;
}

std::vector<PaddedPlane::Row> nest_rows(const std::vector<PaddedPlane::Row>& outer, const WindowAxis& axis,
                                        const AxisLayout& layout) {
  std::vector<PaddedPlane::Row> rows;
  rows.reserve(outer.size() * axis.input);
  for (const PaddedPlane::Row& row : outer) {
    for (const PaddedPlane::Phase& phase : layout.phases) {
      for (int64_t i = 0; i < phase.count; ++i) {
        rows.push_back({row.input * axis.input + phase.input + i * axis.stride,
                        row.padded * layout.size + phase.padded + i});
      }
    }
  }
  return rows;
}

std::vector<int64_t> first_integers(int64_t count) {
  std::vector<int64_t> integers(count);
  std::iota(integers.begin(), integers.end(), 0);
  return integers;
}

}  // namespace

PaddedPlane::PaddedPlane(std::span<const WindowAxis> window)
    : size(1),
      input_size(volume(window, &WindowAxis::input)),
      output_size(volume(window, &WindowAxis::output)),
      input_rows{{0, 0}},
      output_rows{0},
      taps{0} {
  // Rows of one element would leave the vectors empty.
  while (!window.empty() && window.back().is_identity() && window.back().input == 1) {
    window = window.first(window.size() - 1);
  }
  const WindowAxis last = window.empty() ? WindowAxis{} : window.back();
  for (size_t i = 0; i + 1 < window.size(); ++i) {
    const AxisLayout layout(window[i]);
    input_rows = nest_rows(input_rows, window[i], layout);
    output_rows = nest(output_rows, layout.size, first_integers(window[i].output));
    taps = nest(taps, layout.size, layout.taps);
    size *= layout.size;
  }

  const AxisLayout layout(last);
  for (Row& row : input_rows) row = {row.input * last.input, row.padded * layout.size};
  for (int64_t& row : output_rows) row *= layout.size;
  taps = nest(taps, layout.size, layout.taps);
  size *= layout.size;
  phases = layout.phases;
  output_width = last.output;
  stride = last.stride;
}

}  // namespace onnxhone::tuned
