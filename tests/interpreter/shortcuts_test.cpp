// The plan's shortcuts must leave out work, and change no bit.
#include <cmath>
#include <random>

#include <doctest/doctest.h>

#include "interpreter/interpreter.h"
#include "ir/convert.h"
#include "ir/load.h"

namespace onnxhone {
namespace {

struct Witness : Observer {
  explicit Witness(bool watches_them) : watches(watches_them) {}
  bool watches_values() const override { return watches; }
  void after(const Node& node, std::span<Datum> /*results*/) override { ran.push_back(node.output().name); }

  bool watches;
  Strings ran;
};

std::vector<NamedDatum> random_feeds(const Model& model, std::mt19937& random) {
  std::vector<NamedDatum> feeds;
  for (const Value* input : model.graph->required_inputs()) {
    const Type& type = *input->stored.type;
    const Shape shape = *type.static_shape();
    Floats values(element_count(shape));
    for (float& value : values) value = std::normal_distribution<float>()(random);
    feeds.push_back({input->name, converted(Tensor::of(shape, values), type.element)});
  }
  return feeds;
}

// The nodes that run the second time, by their first result.
std::string second_run(std::string_view graph, int opset = 18) {
  const Model model = parse_model(text_of(R"(<ir_version: 10, opset_import: ["" : )", opset, "]> g ", graph));
  std::mt19937 random(1);
  Interpreter quick(model, {.repeated = true});
  Witness bystander(false);
  for (int run = 0; run < 2; ++run) {
    const std::vector<NamedDatum> feeds = random_feeds(model, random);
    bystander.ran.clear();
    const std::vector<Datum> outputs = quick.run(feeds, &bystander);
    Witness watcher(true);
    const std::vector<Datum> expected = quick.run(feeds, &watcher);
    for (size_t i = 0; i < outputs.size(); ++i) CHECK(identical(outputs[i].tensor(), expected[i].tensor()));
    CHECK(watcher.ran.size() >= model.graph->nodes().size());
  }
  return join(bystander.ran, " ");
}

std::string after_product(std::string_view inputs, std::string_view nodes, std::string_view outputs = "y") {
  return second_run(text_of("(float[2,9,40] x, float[40,43] w, ", inputs, ") => (", outputs,
                            ") <float low = {-1}, float high = {2}> {p = MatMul(x, w) ", nodes, "}"));
}

TEST_CASE("A product adds a bias and a residual, and clamps") {
  CHECK(after_product("float[43] b, float[2,9,43] r", "s = Add(b, p) t = Add(s, r) y = Relu(t)") == "p");
  CHECK(after_product("float[1,1,43] b", "s = Add(p, b) y = Clip(s, low, high)") == "p");
  CHECK(after_product("float[1] b", "y = Clip(p, high, low)") == "p");
  CHECK(second_run("(float[3,5] x, float[5,17] w, float[17] b, float[3,17] r) => (y) "
                   "{p = Gemm<alpha = 0.3>(x, w, b) s = Add(p, r) y = Clip<min = 0.0, max = 1.0>(s)}",
                   10) == "p");
}

TEST_CASE("A product leaves what would round or broadcast in another way") {
  CHECK(after_product("float[43] b, float[2,9,43] r", "s = Add(p, r) y = Add(s, b)") == "p y");
  CHECK(after_product("float[43] b", "s = Add(p, b) y = Add(s, b)") == "p y");
  CHECK(after_product("float[43] b", "s = Relu(p) y = Add(s, b)") == "p y");
  CHECK(after_product("float[9,43] b", "s = Add(p, b) y = Relu(s)") == "p s y");
  CHECK(after_product("float[1,1,1,43] b", "y = Add(p, b)") == "p y");
  CHECK(after_product("float b", "y = Clip(p, b, high)") == "p y");
  CHECK(second_run("(float[4,5] x, float[5] w, float[4] b) => (y) {p = MatMul(x, w) y = Add(p, b)}") == "p");
  CHECK(second_run("(float[4,5] x, float[5] w, float[1] b) => (y) {p = MatMul(x, w) y = Add(p, b)}") ==
        "p y");
  CHECK(
      second_run("(float16[4,5] x, float16[5,4] w, float16[4] b) => (y) {p = MatMul(x, w) y = Add(p, b)}") ==
      "p y");
  CHECK(second_run("(int32[4,5] x, int32[5,4] w) => (y) {p = MatMul(x, w) y = Relu(p)}") == "p y");
  CHECK(second_run(
            "(float[4,4] x, float[4] b) => (y) {p = MatMul(x, x) y = Add<broadcast = 1, axis = 0>(p, b)}",
            6) == "p y");
}

TEST_CASE("A product leaves a value that others read, and an addend that comes later") {
  CHECK(after_product("float[43] b", "y = Add(p, b)", "y, p") == "p y");
  CHECK(after_product("float[43] b", "s = Add(p, b) t = Relu(s) y = Mul(s, t)") == "p t y");
  CHECK(after_product("float[43] b", "y = Add(p, p)") == "p y");
  CHECK(after_product("float[43] b", "n = Neg(b) y = Add(p, n)") == "p n y");
  CHECK(after_product("float[43] b", "q = MatMul(x, w) y = Add(p, q)") == "p q");
}

TEST_CASE("Each kind of convolution adds a residual and clamps") {
  const auto with = [](std::string_view weight, std::string_view node) {
    return second_run(text_of("(float[2,6,9,11] x, float[", weight, "] w, float[6] b) => (y) {c = ", node,
                              "(x, w, b) s = Add(x, c) y = Relu(s)}"));
  };
  CHECK(with("6,6,1,1", "Conv") == "c");
  CHECK(with("6,3,3,3", "Conv<group = 2, pads = [1,1,1,1]>") == "c");
  CHECK(with("6,1,3,3", "Conv<group = 6, pads = [1,1,1,1]>") == "c");
  CHECK(with("6,6,3,3", "ConvTranspose<pads = [1,1,1,1]>") == "c");
  CHECK(
      second_run("(float[1,4,4,4] x, float[4,4,1,1] w, float[4] b) => (y) {c = Conv(x, w) y = Add(c, b)}") ==
      "c y");
}

TEST_CASE("Transformed weights serve inputs of any size") {
  const auto numbers = [](Shape shape) {
    Floats values(element_count(shape));
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 7 % 11) - 5;
    return Tensor::of(std::move(shape), values);
  };
  Strings weights;
  for (const double value : to_doubles(numbers({16, 16, 3, 3}))) weights.push_back(to_text(value));
  const Model model = parse_model(text_of(
      R"(<ir_version: 10, opset_import: ["" : 18]> g (float[2,16,S,S] x) => (y) <float[16,16,3,3] w = {)",
      join(weights, ","), "}> {c = Conv<pads = [1,1,1,1]>(x, w) s = Add(c, x) y = Relu(s)}"));
  Interpreter repeating(model, {.repeated = true});
  for (const int64_t side : {17, 7, 2, 20}) {
    const std::vector<NamedDatum> feeds{{"x", numbers({2, 16, side, side})}};
    std::vector<double> rounded = to_doubles(repeating.run(feeds)[0].tensor());
    for (double& value : rounded) value = std::round(value * 16) / 16;
    CHECK(rounded == to_doubles(Interpreter(model).run(feeds)[0].tensor()));
  }
}

TEST_CASE("What reads only weights runs once") {
  CHECK(
      second_run(
          "(float[2] x) => (y, b) <float[2] w = {1, 2}> {a = Neg(w) b = Exp(a) c = Sin(a) y = Mul(c, x)}") ==
      "y");
  CHECK(second_run("(float[2] x) => (y) {r = RandomNormal<shape = [2]>() a = Neg(r) y = Mul(a, x)}") ==
        "r a y");
  CHECK(second_run(R"((float[2] x) => (y) <int64 n = {2}, float[2] w = {1, 2}> {
      y = Loop<body = l (i, go, v) => (go, s) {a = Neg(w) s = Mul(a, v)}>(n, "", x)})") == "s s y");
}

}  // namespace
}  // namespace onnxhone
