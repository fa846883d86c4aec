#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <doctest/doctest.h>

#include "kernels/tuned/build.h"
#include "kernels/tuned/processor.h"
#include "kernels/tuned/team.h"

namespace onnxhone::tuned {
namespace {

using Sizes = std::vector<int64_t>;

// Where the elements of an array lie in a buffer.
struct Layout {
  Sizes strides;
  int64_t first = 0;
  int64_t extent = 1;
};

// `order` lists the axes from the innermost outwards. Each is walked with its step, which may be 0 or
// negative.
Layout layout_of(const Sizes& sizes, const Sizes& order, const Sizes& steps) {
  Layout layout{Sizes(sizes.size())};
  for (const int64_t axis : order) {
    layout.strides[axis] = layout.extent * steps[axis];
    if (steps[axis] < 0 && sizes[axis] > 0) layout.first -= layout.strides[axis] * (sizes[axis] - 1);
    layout.extent *= std::max<int64_t>(1, sizes[axis] * std::abs(steps[axis]));
  }
  return layout;
}

void copy_plainly(const StridedCopy& copy, size_t axis, int64_t from, int64_t to) {
  if (axis == copy.sizes.size()) {
    std::copy_n(copy.source + from * copy.element_size, copy.element_size,
                copy.target + to * copy.element_size);
    return;
  }
  for (int64_t i = 0; i < copy.sizes[axis]; ++i) {
    copy_plainly(copy, axis + 1, from + i * copy.source_strides[axis], to + i * copy.target_strides[axis]);
  }
}

// The whole target is compared, so a write into a gap shows.
void check_copy(const Sizes& sizes, const Layout& from, const Layout& to, int element_size) {
  constexpr int misalignment = 3;
  std::vector<std::byte> source(from.extent * element_size + misalignment);
  for (uint32_t hash = 1; std::byte& byte : source)
    byte = std::byte((hash = hash * 1664525 + 1013904223) >> 24);
  const auto copy_into = [&](std::vector<std::byte>& target) {
    return StridedCopy{sizes,        source.data() + misalignment + from.first * element_size,
                       from.strides, target.data() + to.first * element_size,
                       to.strides,   element_size};
  };
  std::vector<std::byte> expected(to.extent * element_size);
  copy_plainly(copy_into(expected), 0, 0, 0);
  for (const Isa isa : supported_isas()) {
    std::vector<std::byte> actual(expected.size());
    build_for(isa).moves.copy(copy_into(actual), Team(3));
    INFO(name_of(isa), ", elements of ", element_size, " bytes");
    CHECK((actual == expected));
  }
}

TEST_CASE("a strided copy transposes matrices, whole tiles or not") {
  for (const int element_size : {1, 2, 4, 8, 16}) {
    for (const int64_t rows : {2, 3, 7, 16, 49, 131}) {
      for (const int64_t columns : {2, 5, 8, 17, 200}) {
        const Sizes sizes{2, rows, columns};
        check_copy(sizes, layout_of(sizes, {1, 2, 0}, {1, 1, 1}), layout_of(sizes, {2, 1, 0}, {1, 1, 1}),
                   element_size);
      }
    }
  }
}

TEST_CASE("a strided copy cuts long rows into blocks") {
  const Sizes sizes{2, 20'011};
  for (const int64_t step : {1, 0, -1, 2}) {
    check_copy(sizes, layout_of(sizes, {1, 0}, {-1, step}), layout_of(sizes, {1, 0}, {1, 1}), 4);
  }
}

TEST_CASE("a strided copy permutes, reverses, repeats and skips, at any rank") {
  std::mt19937 random(1);
  const auto pick = [&](const Sizes& choices) { return choices[random() % choices.size()]; };
  const auto draw_layout = [&](const Sizes& sizes, const Sizes& step_choices) {
    Sizes order(sizes.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 3 == 0) std::ranges::shuffle(order, random);
    Sizes steps(sizes.size());
    for (int64_t& step : steps) step = pick(step_choices);
    return layout_of(sizes, order, steps);
  };
  for (int draw = 0; draw < 1500; ++draw) {
    CAPTURE(draw);
    Sizes sizes(draw % 6);
    for (int64_t& size : sizes)
      size = sizes.size() < 3 ? pick({0, 1, 2, 3, 8, 19, 70}) : pick({1, 2, 3, 4, 5});
    const Layout from = draw_layout(sizes, {1, 1, 1, 1, 0, -1, 2});
    check_copy(sizes, from, draw_layout(sizes, {1, 1, 1, 1, 1, 2}), pick({1, 2, 4, 8, 16}));
  }
}

}  // namespace
}  // namespace onnxhone::tuned
