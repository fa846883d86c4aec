#include "optimizer/weight_store.h"

#include <doctest/doctest.h>

#include "ir/mapped_file.h"

namespace onnxhone {
namespace {

constexpr int64_t mebibyte = 1 << 20;

Tensor weight_of(float value) { return Tensor::list(std::vector<float>(mebibyte / sizeof(float), value)); }

TEST_CASE("weights past the budget lie in files, and read the same") {
  WeightStore store(2 * mebibyte);
  const Tensor first = store.keep(weight_of(1));
  const Tensor second = store.keep(weight_of(2));
  const Tensor third = store.keep(weight_of(3));
  CHECK(!is_mapped(first));
  CHECK(!is_mapped(second));
  CHECK(is_mapped(third));
  for (const Tensor& weight : {first, second, third}) release_pages(weight);
  CHECK(identical(first, weight_of(1)));
  CHECK(identical(third, weight_of(3)));
}

TEST_CASE("a weight counts once, and only while it lives") {
  WeightStore store(mebibyte);
  Tensor first = store.keep(weight_of(1));
  CHECK(store.keep(first.reshaped({2, first.size() / 2})).owner() == first.owner());
  first = {};
  CHECK(!is_mapped(store.keep(weight_of(2))));
}

TEST_CASE("small weights stay in memory, and mapped ones where they are") {
  WeightStore store(0);
  CHECK(!is_mapped(store.keep(Tensor::list(std::vector<float>{1, 2}))));
  const Tensor mapped = store.keep(weight_of(1));
  CHECK(store.keep(mapped).owner() == mapped.owner());
}

}  // namespace
}  // namespace onnxhone
