#include "kernels/math/broadcast.h"

#include <numeric>
#include <random>

#include <doctest/doctest.h>

#include "kernels/shape_call.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

// Each element holds its own position.
Tensor positions(const Shape& shape) { return Tensor::of(shape, count_up(element_count(shape))); }

Ints plainly_broadcast(const Tensor& operand, const Shape& shape) {
  const Ints strides = broadcast_strides(operand.shape(), shape);
  Ints index(shape.size());
  Ints result(element_count(shape));
  for (int64_t& position : result) {
    position = std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
    next_index(index, shape);
  }
  return result;
}

TEST_CASE("runs pair each element of the result with the right ones of the operands") {
  std::mt19937 random(1);
  const Ints sizes{0, 1, 1, 2, 2, 3, 3, 5, 7};
  for (int draw = 0; draw < 300; ++draw) {
    Shape shape(draw % 5);
    for (int64_t& size : shape) size = sizes[random() % sizes.size()];
    if (draw % 3 == 0 && !shape.empty()) shape[random() % shape.size()] = 300;
    std::vector<Tensor> operands;
    while (operands.size() < max_operands) {
      Shape own(shape.begin() + (random() % 2 ? 0 : random() % (shape.size() + 1)), shape.end());
      for (int64_t& size : own) size = random() % 3 ? size : 1;
      operands.push_back(positions(own));
    }
    const int chosen = draw % max_operands;
    Tensor result(ElementType::int64, shape);
    // The high cost makes threads split rows anywhere.
    for_each_run({&operands[0], &operands[1], &operands[2]}, result, 1 << 20, tuned::Team(3),
                 [&](const BroadcastRun& run) {
                   std::copy_n(static_cast<const int64_t*>(run.operands[chosen]), run.count,
                               static_cast<int64_t*>(run.result));
                 });
    INFO(to_text(operands[chosen].shape()), " to ", to_text(shape));
    CHECK(std::ranges::equal(result.values<int64_t>(), plainly_broadcast(operands[chosen], shape)));
  }
}

}  // namespace
}  // namespace onnxhone
