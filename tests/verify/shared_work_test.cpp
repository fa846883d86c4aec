// What a verification does not compute twice, and what it must.
#include <doctest/doctest.h>

#include "ir/convert.h"
#include "tests/support/snippets.h"
#include "verify/follower.h"
#include "verify/reference.h"
#include "verify/rounding.h"
#include "verify/verify.h"

namespace onnxhone {
namespace {

constexpr int64_t side = 512;
const std::string square = "float[512,512] x";

std::vector<NamedDatum> feeds_of(float first) {
  std::vector<float> values(side * side, 0.3F);
  values.front() = first;
  return {{"x", Tensor::of({side, side}, values)}};
}

// Whether the candidate's output is the very tensor that the original made.
bool shares_result(std::string_view candidate, const RunOptions& options = {}) {
  const Model ours = testing::snippet(20, "y = Gemm(x, x)", square);
  const Model theirs = testing::snippet(20, candidate, square);
  Reference reference(ours, options);
  reference.run(feeds_of(1));
  Follower follower(reference.decisions(), reference.memo(), std::nullopt);
  return Interpreter(theirs).run(feeds_of(1), &follower).at(0).tensor().owner() ==
         reference.outputs().at(0).tensor().owner();
}

TEST_CASE("the candidate shares a product only if the node and the bits of its inputs are the same") {
  CHECK(shares_result("y = Gemm(x, x)"));
  CHECK(shares_result("a = Abs(x) z = Gemm(a, x)"));
  CHECK(!shares_result("y = Gemm<transB = 1>(x, x)"));
  CHECK(!shares_result("y = Gemm(x, x, x)"));
  CHECK(!shares_result("y = MatMul(x, x)"));
  // The hash sees only the first elements, and these are the same.
  CHECK(!shares_result("a = Trilu(x) y = Gemm(a, x)"));
  CHECK(!shares_result("y = Gemm(x, x)", {.limits = {.bytes = 8 << 20}}));
}

TEST_CASE("the original runs again only on other feeds") {
  const Model model = testing::snippet(20, "y = Sqrt(x)", square);
  Reference reference(model, {}, 4 << 20);
  const auto output_on = [&](float first) {
    reference.run(feeds_of(first));
    return reference.outputs().at(0).tensor();
  };
  const Tensor first = output_on(4);
  const Tensor exact = reference.rerun(0).at(0);
  CHECK(output_on(4).owner() == first.owner());
  CHECK(reference.rerun(0).at(0).owner() == exact.owner());
  CHECK(output_on(9).values<float>()[0] == 3);
  CHECK(reference.rerun(0).at(0).values<double>()[0] == 3);
}

TEST_CASE("a reference that is shared gives each candidate the verdict that it has alone") {
  const std::string inputs = "float[256] x, float big = {1000.3}";
  const Model original = testing::snippet(20, "s = Add(x, big) y = Sub(s, big)", inputs);
  VerifyOptions alone;
  alone.inputs.feeds = generate_inputs(original, {});
  Reference reference(original, alone.run_options(), alone.limits.bytes);
  VerifyOptions shared = alone;
  shared.reference = &reference;
  for (const auto& [nodes, verdict] : {std::pair("y = Abs(x)", "different"), {"y = Identity(x)", "equal"}}) {
    const Model candidate = testing::snippet(20, nodes, inputs);
    const Verification result = verify(original, candidate, shared);
    CHECK(to_text(result.verdict) == verdict);
    CHECK(result.error_ratio.value() == verify(original, candidate, alone).error_ratio.value());
  }
}

TEST_CASE("a nudge moves fractions both ways by up to an ulp, and leaves all else") {
  std::mt19937_64 random;
  const Tensor special = Tensor::list<float>({0, -0.0F, 3, -7, 0x1p23F + 1, -1e38F, INFINITY, NAN, 1});
  CHECK(identical(nudged(special, random), special));

  for (const ElementType type : {ElementType::float16, ElementType::float32, ElementType::float64}) {
    const Tensor fractions = converted(Tensor::list(std::vector<double>(4003, -1.25)), type);
    std::map<double, int> counts;
    for (const double value : to_doubles(nudged(fractions, random)))
      ++counts[(value + 1.25) / epsilon_of(type)];
    // A step of up to 1.25 ulps is rounded to none if it is under a half: in 2 cases of 5.
    REQUIRE(counts.size() == 3);
    CHECK(std::abs(counts[-1] - 1200) < 150);
    CHECK(std::abs(counts[1] - 1200) < 150);
    CHECK(to_doubles(fractions) == std::vector<double>(4003, -1.25));
  }
}

}  // namespace
}  // namespace onnxhone
