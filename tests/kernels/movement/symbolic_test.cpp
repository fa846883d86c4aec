// What the shape rules show of symbolic sizes, and that they claim no more than holds.
#include <doctest/doctest.h>

#include "kernels/movement/pad.h"
#include "kernels/movement/slice.h"
#include "kernels/movement/split.h"
#include "kernels/movement/transpose.h"
#include "kernels/registry.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

const Dim n = Dim::symbol("N");
const Dim m = Dim::symbol("M");
const Dim unknown = Dim::unknown();

// A lone node whose input 0 is a float tensor, and whose next inputs are lists of size expressions.
class Probe {
 public:
  Probe(std::string_view text, std::string_view inputs) : model_(snippet(18, text, inputs)) {}

  ShapeCall call(const Dims& shape, const std::vector<Dims>& lists) {
    facts_ = {{.type = Type::tensor(ElementType::float32, shape)}};
    for (const Dims& list : lists)
      facts_.push_back({.type = Type::tensor(ElementType::int64, Dims{std::ssize(list)}), .elements = list});
    inputs_.clear();
    auto next = facts_.begin();
    for (const Value* input : node().inputs())
      inputs_.push_back(!input ? nullptr : input->constant() ? &input->fact : &*next++);
    return {node(), inputs_};
  }

  // Nothing if the rule fails.
  std::optional<Dims> result(const Dims& shape, const std::vector<Dims>& lists) {
    try {
      ShapeCall shape_call = call(shape, lists);
      find_operator(node().schema())->shape(shape_call);
      return shape_call.output_shape(0);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  std::string text(const Dims& shape, const std::vector<Dims>& lists) {
    const std::optional<Dims> sizes = result(shape, lists);
    return sizes ? to_text(*sizes) : "error";
  }

  // Holds the symbolic result against that for each N and M up to `limit`. Counts the sizes compared.
  int check_claims(const Dims& shape, const std::vector<Dims>& lists, int64_t limit) {
    const std::optional<Dims> claimed = result(shape, lists);
    int compared = 0;
    Ints values(2);
    const auto fixed = [&](Dims sizes) {
      for (Dim& size : sizes)
        size = size.substitute([&](const Dim& symbol) { return Dim(values[symbol == m]); });
      return sizes;
    };
    do {
      std::vector<Dims> operands;
      std::ranges::transform(lists, std::back_inserter(operands), fixed);
      const Dims input = fixed(shape);
      if (std::ranges::any_of(input, [](const Dim& size) { return below(size, 0); })) continue;
      const std::optional<Dims> actual = result(input, operands);
      if (!actual) continue;
      if (!claimed || conflict(Type::tensor({}, fixed(*claimed)), Type::tensor({}, actual)))
        FAIL(text_of(shape, " and ", join(lists, " "), " give ", text(shape, lists), ", but ", *actual,
                     " at ", values));
      compared += std::ranges::count_if(*claimed, &Dim::is_known);
    } while (next_index(values, Ints{limit + 1, limit + 1}));
    return compared;
  }

 private:
  const Node& node() const { return model_.graph->nodes().back(); }

  Model model_;
  std::vector<Fact> facts_;
  std::vector<const Fact*> inputs_;
};

Probe reshape_probe() { return {"y = Reshape(x, s)", "float[] x, int64[] s"}; }
Probe slice_probe() { return {R"(y = Slice(x, s, e, "", t))", "float[] x, int64[] s, int64[] e, int64[] t"}; }

TEST_CASE("Reshape takes an element as the size where it can be neither -1 nor a 0 that copies") {
  Probe reshape = reshape_probe();
  CHECK(reshape.text({n, m, 6}, {{n, m, 2, 3}}) == "[N,M,2,3]");
  CHECK(reshape.text({n, m, 6}, {{0, 0, -1, 3}}) == "[N,M,2,3]");
  CHECK(reshape.text({n, m, 6}, {{n * m, 6}}) == "[M*N,6]");
  CHECK(reshape.text({n, m, 6}, {{m, n, 6}}) == "[M,N,6]");
  CHECK(reshape.text({n, 4, m}, {{4 * n, -1}}) == "[4*N,M]");
  CHECK(reshape.text({n * m}, {{n, m}}) == "[N,M]");
  CHECK(reshape.text({n - 2, 6}, {{n - 2, 2, 3}}) == "[N - 2,2,3]");
  CHECK(reshape.text({n, m}, {{n, -1, 2}}) == "[N,floor(M/2),2]");
  CHECK(reshape.text({n, 6}, {{unknown, 2}}) == "[3*N,2]");
  CHECK(reshape.text({n, 6}, {{n, unknown}}) == "[N,?]");
  CHECK(reshape.text({n + 1, 6}, {{n + 1, 5}}) == "error");
  // At N = M = 0 the result is [0,6,6].
  CHECK(reshape.text({n * m, 6}, {{n, m, 6}}) == "[N,?,6]");
  CHECK(Probe("y = Reshape<allowzero = 1>(x, s)", "float[] x, int64[] s").text({n * m, 6}, {{n, m, 6}}) ==
        "[N,M,6]");
}

TEST_CASE("What Reshape claims holds for sizes of 0 and 1 too") {
  Probe reshape = reshape_probe();
  const Dims elements{n, m, n * m, 2 * n, n - 1, 0, -1, 2};
  int compared = 0;
  for (const Dims& shape : std::vector<Dims>{{n, m}, {n * m, 2}, {2, n, m}, {n - 1, 2}, {2 * n}}) {
    for (const Dim& a : elements) {
      for (const Dim& b : elements) {
        compared += reshape.check_claims(shape, {{a, b}}, 2);
        for (const Dim& c : Dims{2, m, -1}) compared += reshape.check_claims(shape, {{a, b, c}}, 2);
      }
    }
  }
  CHECK(compared > 1000);
}

TEST_CASE("Slice gives its length as a minimum and a maximum") {
  Probe slice = slice_probe();
  const auto length = [&](const Dim& size, const Dim& start, const Dim& end, const Dim& step = 1) {
    return slice.text({size}, {{start}, {end}, {step}});
  };
  CHECK(length(n, 0, INT64_MAX) == "[N]");
  CHECK(length(n - 2, 0, n - 2) == "[N - 2]");
  CHECK(length(n, -1, INT64_MIN, -1) == "[N]");
  CHECK(length(n, 1, INT64_MAX) == "[max(N - 1, 0)]");
  CHECK(length(n, 0, -1) == "[max(N - 1, 0)]");
  CHECK(length(n, -1, INT64_MAX) == "[min(N, 1)]");
  CHECK(length(n + m, n, n + m) == "[M]");
  CHECK(length(512, 0, n) == "[min(N, 512)]");
  CHECK(length(2 * n, 1, INT64_MAX, 2) == "[N]");
  CHECK(length(n, 0, INT64_MAX, 2) == "[floor((N + 1)/2)]");
  CHECK(length(n, 0, m - 1) == "[?]");
  CHECK(length(n, 0, n, unknown) == "[?]");
}

TEST_CASE("What Slice claims holds on both sides of every bound") {
  Probe slice = slice_probe();
  const Dims bounds{INT64_MIN, -2, 0, 1, INT64_MAX, n, m, -m - 1, n - 1};
  int compared = 0;
  for (const Dim& size : Dims{n, 2, n - 1, n + m}) {
    for (const Dim& start : bounds) {
      for (const Dim& end : bounds) {
        for (const Dim& step : Dims{1, 2, -1, -2, m})
          compared += slice.check_claims({size}, {{start}, {end}, {step}}, 3);
      }
    }
  }
  CHECK(compared > 1000);
}

TEST_CASE("Sizes pass through the other operators as expressions") {
  const std::string x = "float[N,6] x, float[M,1] z";
  CHECK(infer(18, "y = Flatten<axis = 0>(x)", x) == "float32[1,6*N]");
  CHECK(infer(18, "y = Concat<axis = 0>(x, x)", x) == "float32[2*N,6]");
  CHECK(infer(18, "s = Shape(z) y = Tile(x, s)", x) == "float32[M*N,6]");
  CHECK(infer(18, "s = Shape(z) y = Expand(k, s)", x + ", float[3] k") == "float32[M,3]");
  CHECK(infer(18, "s = Shape(z) p = Concat<axis = 0>(s, s) y = Pad(x, p)", x) == "float32[2*M + N,8]");
  CHECK(infer(18, "s = Shape(z) a, b = Split(x, s)", x) == "float32[M,6]; float32[1,6]");
  CHECK(infer(18, "a, b = Split<num_outputs = 2>(x)", x) ==
        "float32[floor((N + 1)/2),6]; float32[N - floor((N + 1)/2),6]");
  CHECK(infer(18, "y = Gather<axis = 1>(x, i)", x + ", int64[M,2] i") == "float32[N,M,2]");
  CHECK(infer(18, "y = GatherND(x, i)", x + ", int64[M,1] i") == "float32[M,6]");
  CHECK(infer(18, "y = SpaceToDepth<blocksize = 2>(x)", "float[N,C,H,4] x") == "float32[N,4*C,floor(H/2),2]");
  CHECK(infer(18, "y, i, v = Unique(x)", x) == "float32[?]; int64[?]; int64[6*N]");
  CHECK(infer(18, "y = NonZero(x)", x) == "int64[2,?]");
  CHECK(infer(16, "y = Identity(x)", "optional(seq(float[2,N])) x") == "optional<sequence<float32[2,?]>>");
}

TEST_CASE("An operand that is known in part still gives the rank, and the sizes that it leaves alone") {
  const std::string x = "float[N,1,6] x, float[] r, int64[1] u, int64[2] v, int64[K] w, int64[1] a = {-1}";
  CHECK(infer(18, "y = Slice(x, w, w, a, w)", x) == "float32[N,1,?]");
  CHECK(infer(18, "y = Slice(x, u, u)", x) == "float32[?,1,6]");
  CHECK(infer(18, "y = Slice(x, a, a, u)", x) == "float32[?,?,?]");
  CHECK(infer(18, R"(y = Pad(x, v, "", a))", x) == "float32[N,1,?]");
  CHECK(infer(18, "y = Expand(x, v)", x) == "float32[N,?,6]");
  CHECK(infer(18, "y = Tile(x, w)", x) == "float32[?,?,?]");
  CHECK(infer(18, "y = Squeeze(x, u)", x) == "float32[?,?]");
  CHECK(infer(18, "y = Squeeze(x)", x) == "float32[...]");
  CHECK(infer(18, "y = Unsqueeze(x, v)", x) == "float32[?,?,?,?,?]");
  CHECK(infer(18, "y = Reshape(r, v)", x) == "float32[?,?]");
  CHECK(infer(18, "y = Reshape(x, w)", x) == "float32[...]");
  CHECK(infer(18, "y = Concat<axis = 1>(r, x)", x) == "float32[N,?,6]");
  CHECK(infer(18, "y = Transpose<perm = [1, 0]>(r)", x) == "float32[?,?]");
  CHECK(Probe("a, b = Split(x, s)", "float[] x, int64[] s").text({n}, {{unknown, 2}}) == "[N - 2]");
}

TEST_CASE("The elements of a shape are followed wherever they move") {
  const auto moved = [](const std::string& nodes) {
    return infer(18, "s = Shape(x) " + nodes,
                 "float[N,3,M] x, int64 i = {-1}, int64[1] a = {0}, int64[1] b = {-1}, int64[2] p = {1, -1}, "
                 "int64[1] u");
  };
  CHECK(moved("y = Identity(s)") == "int64[3] {N,3,M}");
  CHECK(moved("g = Gather(s, i) y = Unsqueeze(g, a)") == "int64[1] {M}");
  CHECK(moved("y = Slice(s, b, a, a, b)") == "int64[2] {M,3}");
  CHECK(moved("y = Concat<axis = 0>(b, u, s)") == "int64[5] {-1,?,N,3,M}");
  CHECK(moved("c, d, e = Split<num_outputs = 3>(s)") == "int64[1] {N}; int64[1] {3}; int64[1] {M}");
  CHECK(moved("y = Pad(s, p, i)") == "int64[3] {-1,N,3}");
  CHECK(moved(R"(y = Pad<mode = "reflect">(s, p))") == "int64[3] {3,N,3}");
  CHECK(moved("y = ScatterElements(s, b, a)") == "int64[3] {N,3,0}");
  CHECK(moved("y = ScatterND(s, a, i)") == "int64[3] {-1,3,M}");
  CHECK(moved(R"(y = ScatterND<reduction = "add">(s, a, i))") == "int64[3]");
  CHECK(moved("y = Gather(s, u)") == "int64[1]");
}

TEST_CASE("The accessors fill in what a node leaves out") {
  CHECK(permutation(Probe("y = Transpose(x)", "float[] x").call({n, m, 2}, {})) == Ints{2, 1, 0});
  CHECK(split_sizes(Probe("a, b = Split<num_outputs = 2>(x)", "float[] x").call({2 * n}, {})) == Dims{n, n});

  const std::vector<SliceRange> ranges =
      slice_ranges(slice_probe().call({n + 3, m}, {{-2}, {INT64_MIN}, {-1}}));
  CHECK(Dims{ranges[0].start, ranges[0].end, ranges[0].step, ranges[0].count} == Dims{n + 1, -1, -1, n + 2});
  CHECK(ranges[1].is_whole(m));
  CHECK_FALSE(slice_ranges(slice_probe().call({n}, {{-1}, {INT64_MIN}, {-1}}))[0].is_whole(n));

  Probe pad(R"(y = Pad(x, p, "", a))", "float[] x, int64[] p, int64[1] a = {-1}");
  const std::vector<PadAmount> amounts = pad_amounts(pad.call({n, 4}, {{m, -1}}));
  CHECK(Dims{amounts[0].before, amounts[0].after, amounts[1].before, amounts[1].after} == Dims{0, 0, m, -1});
  CHECK(describe(pad_value(pad.call({n, 4}, {{m, -1}}))) == "float32[] {0}");
}

}  // namespace
}  // namespace onnxhone::testing
