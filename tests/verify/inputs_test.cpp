#include "verify/inputs.h"

#include <doctest/doctest.h>

#include "ir/convert.h"
#include "tests/support/snippets.h"

namespace onnxhone {
namespace {

using doctest::Contains;
using Feeds = std::map<std::string, Tensor>;

Feeds inputs_for(std::string_view inputs, std::string_view nodes, const InputSpec& spec = {}) {
  Feeds feeds;
  for (const auto& [name, datum] : generate_inputs(testing::snippet(20, nodes, inputs), spec)) {
    feeds[name] = datum.tensor();
  }
  return feeds;
}

Ints bounds_of(const Tensor& tensor) {
  const auto [least, most] = std::ranges::minmax(to_ints(tensor));
  return {least, most};
}

TEST_CASE("ids cover the smallest table that they index") {
  CHECK(bounds_of(inputs_for("int64[500] ids, float[30,2] table", "y = Gather(table, ids)")["ids"]) ==
        Ints{0, 29});
  CHECK(bounds_of(inputs_for("int32[500] ids, float[30] large, float[2,5] small, int64[2] s = {-1, 2}",
                             "r = Reshape(ids, s) i = Cast<to = 7>(r) a = Gather(large, i) "
                             "y = Gather<axis = 1>(small, i)")["ids"]) == Ints{0, 4});
}

TEST_CASE("the ids of a fused embedding cover their tables") {
  Feeds feeds =
      inputs_for("int32[50,4] i, int32[50,4] k, float[20,2] w, float[4,2] p, float[3,2] s, float[2] g",
                 "y = com.microsoft.EmbedLayerNormalization(i, k, w, p, s, g, g)");
  CHECK(bounds_of(feeds["i"]) == Ints{0, 19});
  CHECK(bounds_of(feeds["k"]) == Ints{0, 2});
}

TEST_CASE("GroupQueryAttention is told the lengths of its operands") {
  const std::string node =
      "y = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(q, q, q, past, past, last, "
      "total)";
  const std::string operands = "float[2,S,16] q, float[2,2,P,8] past, ";
  const InputSpec spec{.sizes = {{"S", 3}, {"P", 20}}};
  Feeds feeds = inputs_for(operands + "int32[2] last, int32 total", node, spec);
  CHECK(to_ints(feeds["last"]) == Ints{22, 22});
  CHECK(to_int(feeds["total"]) == 23);

  feeds = inputs_for(operands + "int64[2,T] mask, int64[1] one = {1}",
                     "n = ReduceSum(mask, one) l = Sub(n, one) last = Cast<to = 6>(l) t = Shape<start = "
                     "1>(mask) total = Cast<to = 6>(t) " +
                         node,
                     spec);
  CHECK(to_ints(feeds["mask"]) == Ints(2 * 23, 1));
}

TEST_CASE("each column holds the categories of the encoder that reads it") {
  Feeds feeds = inputs_for(
      "float[50,2] a, float[50,1] b, int64[1] second = {1}, int64[1] last = {-1}, int64[1] end = {9}",
      "all = Concat<axis = 1>(a, b) p = Gather<axis = 1>(all, second) i = Cast<to = 7>(p) "
      "q = Slice(all, last, end, last) "
      "u = ai.onnx.ml.OneHotEncoder<cats_int64s = [70, 71], zeros = 0>(i) "
      "v = ai.onnx.ml.OneHotEncoder<cats_int64s = [500], zeros = 0>(q) y = Concat<axis = 2>(u, v)");
  CHECK(bounds_of(feeds["b"]) == Ints{500, 500});
  const Ints a = to_ints(feeds["a"]);
  for (size_t i = 0; i < a.size(); ++i) CHECK((a[i] == 70 || a[i] == 71) == (i % 2 == 1));
}

TEST_CASE("floats lie in the domain of their readers") {
  CHECK(std::ranges::min(to_doubles(inputs_for("float[200] x", "y = Log(x)")["x"])) > 0);
  CHECK(std::ranges::min(to_doubles(inputs_for("float[200] x", "y = Acosh(x)")["x"])) >= 1);
  CHECK(std::ranges::min(to_doubles(inputs_for("float[200] x", "y = Exp(x)")["x"])) < 0);
}

TEST_CASE("each row of a mask is ones, then zeros") {
  const Tensor mask = inputs_for("float[20,8] x, int64[20,8] mask, float low = {-1e9}",
                                 "b = Cast<to = 9>(mask) s = Where(b, x, low) y = Softmax(s)")["mask"];
  CHECK(bounds_of(mask) == Ints{0, 1});
  for (int64_t row = 0; row < 20; ++row) {
    const Ints bits = to_ints(mask.part(8 * row, {8}));
    CHECK(bits[0] == 1);
    CHECK(std::ranges::is_sorted(bits, std::greater()));
  }
}

TEST_CASE("sizes add up") {
  const std::string inputs = "float[batch,sequence] x, float[batch,past] cache, float[batch,total] mask";
  const std::string nodes = "all = Concat<axis = 1>(cache, x) y = Mul(all, mask)";
  Feeds feeds = inputs_for(inputs, nodes);
  CHECK(feeds["mask"].dim(1) == feeds["cache"].dim(1) + feeds["x"].dim(1));
  feeds = inputs_for(inputs, nodes, {.sizes = {{"past", 100}, {"sequence", 11}}});
  CHECK(feeds["mask"].dim(1) == 111);
  feeds = inputs_for(inputs, nodes, {.sizes = {{"total", 50}}});
  CHECK(feeds["cache"].dim(1) + feeds["x"].dim(1) == 50);
}

TEST_CASE("a table is long enough for the positions that index it") {
  Feeds feeds =
      inputs_for("float[sequence] x, float[past] cache, float[total] mask, int64 zero = {0}, int64 one = {1}",
                 "all = Concat<axis = 0>(cache, x) n = Size(all) i = Range(zero, n, one) y = Gather(mask, i)",
                 {.sizes = {{"past", 100}, {"sequence", 11}}});
  CHECK(feeds["mask"].dim(0) == 111);
}

TEST_CASE("sizes divide, match a weight, and outgrow a window") {
  CHECK(inputs_for("float[N] x, int64[2] s = {-1, 12}", "y = Reshape(x, s)")["x"].size() % 12 == 0);
  CHECK(inputs_for("float[N,K] x, float[300,2] w", "y = MatMul(x, w)")["x"].dim(1) == 300);
  Feeds feeds = inputs_for("float[N,1,H,W] x, float[1,1,50,50] w", "y = Conv(x, w)");
  CHECK(feeds["x"].dim(0) < 10);
  CHECK(feeds["x"].dim(2) >= 50);
  CHECK(feeds["x"].dim(3) >= 50);
}

TEST_CASE("other values are tried if the first do not fit") {
  // Nothing is inferred through the Sub.
  const Tensor ids = inputs_for("int64[50] ids, float[2] table, int64 one = {1}",
                                "i = Sub(ids, one) y = Gather(table, i)")["ids"];
  CHECK(bounds_of(ids) == Ints{0, 1});
  CHECK_THROWS_WITH(
      inputs_for("int64 i, float[2] table, int64 far = {5000}", "j = Sub(i, far) y = Gather(table, j)"),
      Contains("--range NAME=LOW:HIGH"));
}

TEST_CASE("the user's feeds, sizes, ranges and seed are followed") {
  const std::string inputs = "int64[N] a, int64[N] b";
  const std::string add = "y = Add(a, b)";
  const Tensor given = Tensor::list(count_up(200));
  Feeds feeds = inputs_for(inputs, add, {.feeds = {{"a", given}}, .ranges = {{"b", {-3, 4}}}});
  CHECK(identical(feeds["a"], given));
  CHECK(feeds["b"].size() == 200);
  CHECK(bounds_of(feeds["b"]) == Ints{-3, 4});

  const auto drawn = [&](uint64_t seed) {
    return inputs_for(inputs, add, {.sizes = {{"N", 40}}, .seed = seed})["a"];
  };
  CHECK(identical(drawn(1), drawn(1)));
  CHECK(!identical(drawn(1), drawn(2)));
}

TEST_CASE("options that do not fit the model are named") {
  const auto with = [](const InputSpec& spec) { inputs_for("int64[N] x", "y = Neg(x)", spec); };
  const Tensor three = Tensor::list(count_up(3));
  CHECK_THROWS_WITH(with({.sizes = {{"M", 1}}}), Contains("no size \"M\". Their named sizes are: N."));
  CHECK_THROWS_WITH(with({.sizes = {{"N", -1}}}), Contains("must be from 0"));
  CHECK_THROWS_WITH(with({.ranges = {{"z", {0, 1}}}}), Contains("no input \"z\""));
  CHECK_THROWS_WITH(with({.ranges = {{"x", {0.2, 0.8}}}}), Contains("no value of \"x\" lies"));
  CHECK_THROWS_WITH(with({.feeds = {{"x", Tensor::scalar(1.0F)}}}), Contains("must be int64[N]"));
  CHECK_THROWS_WITH(with({.feeds = {{"x", three}, {"x", three}}}), Contains("given twice"));
  CHECK_THROWS_WITH(with({.feeds = {{"x", three}}, .sizes = {{"N", 2}}}), Contains("--dim asks for 2"));
}

}  // namespace
}  // namespace onnxhone
