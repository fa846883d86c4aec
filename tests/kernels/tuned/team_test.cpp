#include "kernels/tuned/team.h"

#include <vector>

#include <doctest/doctest.h>

#include "ir/error.h"

namespace onnxhone::tuned {
namespace {

constexpr int64_t costly = 1'000'000;

TEST_CASE("parallel_for visits each item once") {
  for (const int threads : {1, 2, 5}) {
    std::vector<int> visits(13);
    Team(threads).parallel_for(13, costly, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) ++visits[i];
    });
    CHECK(visits == std::vector<int>(13, 1));
  }
}

TEST_CASE("an error on another thread reaches the caller") {
  const auto body = [](int64_t begin, int64_t) { require(begin == 0, "second half"); };
  CHECK_THROWS_WITH(Team(2).parallel_for(2, costly, body), "second half");
}

}  // namespace
}  // namespace onnxhone::tuned
