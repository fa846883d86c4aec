#include <set>

#include <doctest/doctest.h>

#include "tests/support/snippets.h"
#include "verify/layers/recording.h"
#include "verify/layers/walk.h"

namespace onnxhone {
namespace {

const std::string inputs =
    "float[4,32] x, float[32,32] v, float[32,32] w, float[32] g, float half = {0.5}, float big = {1e6}, "
    "float more = {1.001}, float near = {1.01}, float step = {0.01}";

Verification by_layers(std::string_view original, std::string_view candidate, VerifyOptions options = {}) {
  if (!options.layers) options.layers.emplace();
  return verify(testing::snippet(20, original, inputs), testing::snippet(20, candidate, inputs), options);
}

// The verdict, then the layers that differ.
doctest::String wrong(const Verification& result) {
  std::string text = to_text(result.verdict);
  for (const Layer& layer : result.layers.value().layers) {
    if (layer.status == Layer::Status::differs) text += " " + layer.value;
  }
  return text;
}

doctest::String wrong(std::string_view original, std::string_view candidate) {
  return wrong(by_layers(original, candidate));
}

// As in: a=p(content)
doctest::String pairs(const Verification& result) {
  Strings texts;
  for (const Layer& layer : result.layers.value().layers)
    texts.push_back(text_of(layer.value, "=", layer.candidate_value, "(", layer.pairing, ")"));
  return join(texts, " ");
}

const std::string chain = "a = MatMul(x, v) b = Gelu(a) c = MatMul(b, w) y = Tanh(c)";

TEST_CASE("layers pair by name, and by content once the names are gone") {
  CHECK(pairs(by_layers(chain, chain)) == "a=a(name) b=b(name) c=c(name) y=y(output)");
  const Verification renamed = by_layers(chain, "c = MatMul(x, v) p = Gelu(c) a = MatMul(p, w) y = Tanh(a)");
  CHECK(wrong(renamed) == "equal");
  CHECK(pairs(renamed) == "a=c(content) b=p(content) c=a(content) y=y(output)");
}

TEST_CASE("a log of rewrites pairs renamed layers") {
  const VerifyOptions options{.layers = LayerOptions{.aliases = {{"b", "p"}}}};
  CHECK(pairs(by_layers(chain, "a = MatMul(x, v) p = Gelu(a) c = MatMul(p, w) y = Tanh(c)", options)) ==
        "a=a(name) b=p(rewrite) c=c(name) y=y(output)");
}

TEST_CASE("layers pair across a change of layout") {
  const std::string front = "a = MatMul(x, v) t = Transpose(a) ";
  const std::string back = " u = Transpose(p) c = MatMul(u, w) y = Tanh(c)";
  const Verification result = by_layers(chain, front + "p = Gelu(t)" + back);
  CHECK(wrong(result) == "equal");
  CHECK(result.layers->layers.at(1).value == "b");
  const Verification faulty = by_layers(chain, front + "p = Gelu<approximate=\"tanh\">(t)" + back);
  CHECK(wrong(faulty) == "different b");
  CHECK(faulty.layers->first_difference()->axes == Ints{1, 0});
}

TEST_CASE("only the faulty layer differs, though all later ones inherit its error") {
  const Verification result =
      by_layers(chain, "a = MatMul(x, v) b = Gelu<approximate=\"tanh\">(a) c = MatMul(b, w) y = Tanh(c)");
  CHECK(wrong(result) == "different b");
  const Layer& later = result.layers->layers.at(2);
  CHECK(later.accumulated->max_absolute > 0);
  CHECK(later.local->max_absolute == 0);
  CHECK(result.layers->first_difference()->op_type == "Gelu");
}

TEST_CASE("a gross fault is found by structure where nothing else pairs it") {
  CHECK(wrong(chain, "p = MatMul(x, v) q = Sigmoid(p) r = MatMul(q, w) y = Tanh(r)") == "different b");
  CHECK(wrong("a = Relu(x) b = Sub(a, g) c = Exp(b) y = Neg(c)",
              "p = Relu(x) q = Sub(g, p) r = Exp(q) y = Neg(r)") == "different b");
}

TEST_CASE("a fault that rounding hides in the outputs shows in its layer") {
  const std::string original = "a = Tanh(x) b = Mul(a, half) y = Add(b, big)";
  const std::string candidate = "a = Tanh(x) h = Mul(half, more) b = Mul(a, h) y = Add(b, big)";
  CHECK(verify(testing::snippet(20, original, inputs), testing::snippet(20, candidate, inputs)).verdict ==
        Verdict::equal);
  CHECK(wrong(original, candidate) == "different b");
}

TEST_CASE("faults in a row are all reported") {
  CHECK(wrong("a = Mul(x, half) b = Add(a, half) y = Tanh(b)",
              "a = Mul(x, near) b = Add(a, near) y = Tanh(b)") == "different a b");
}

TEST_CASE("a wrong order of axes is a fault of its Transpose") {
  CHECK(wrong("a = Tanh(v) t = Transpose<perm=[1,0]>(a) y = MatMul(x, t)",
              "p = Tanh(v) q = Transpose<perm=[0,1]>(p) y = MatMul(x, q)") == "different t");
}

TEST_CASE("a dropped node is a fault of the value that it made") {
  CHECK(wrong("a = MatMul(x, v) b = Add(a, g) y = Tanh(b)", "b = MatMul(x, v) y = Tanh(b)") == "different b");
}

TEST_CASE("a name that has passed to other content raises no alarm") {
  for (const char* factor : {"half", "near"}) {
    CHECK(wrong(text_of("a = Mul(x, ", factor, ") b = MatMul(a, v) c = MatMul(b, w) y = Tanh(c)"),
                text_of("b = MatMul(x, v) c = MatMul(b, w) a = Mul(c, ", factor, ") y = Tanh(a)")) ==
          "equal");
  }
  CHECK(wrong("a = Relu(x) b = ReduceMax<keepdims=1>(a) y = Add(b, x)",
              "b = ReduceMax<keepdims=1>(x) a = Relu(b) y = Add(a, x)") == "equal");
}

TEST_CASE("a factor may be made up for several layers later") {
  const auto scaled = [](std::string_view first, std::string_view last) {
    return text_of("a = Mul(x, ", first, ") b = Relu(a) c = MatMul(b, v) d = Mul(c, ", last, ") y = Tanh(d)");
  };
  CHECK(wrong(scaled("half", "near"), scaled("near", "half")) == "equal");
  CHECK(wrong(scaled("half", "near"), scaled("near", "step")) == "different a d");
}

TEST_CASE("a fault among nodes without partners is narrowed down to one") {
  const std::string original = "a = Relu(x) b = Sigmoid(a) c = Mul(b, step) d = Add(c, x) y = Tanh(d)";
  CHECK(wrong(original, "p = Relu(x) q = Tanh(p) r = Mul(q, step) s = Add(r, x) y = Tanh(s)") ==
        "different b");
  CHECK(wrong("a = MatMul(x, v) b = Add(a, step) y = Tanh(b)", "p = MatMul(x, v) y = Tanh(p)") ==
        "different b");
}

TEST_CASE("a Transpose of another shape is wrong unless what follows makes up for it") {
  const std::string flat = "s = Constant<value_ints=[-1]>() ";
  CHECK(wrong(flat + "a = Tanh(x) t = Transpose<perm=[1,0]>(a) r = Reshape(t, s) y = Neg(r)",
              flat + "p = Tanh(x) q = Transpose<perm=[0,1]>(p) u = Reshape(q, s) y = Neg(u)") ==
        "different t");
  CHECK(wrong("a = Tanh(x) t = Transpose<perm=[1,0]>(a) b = Neg(t) y = Transpose<perm=[1,0]>(b)",
              "a = Tanh(x) t = Transpose<perm=[0,1]>(a) b = Neg(t) y = Transpose<perm=[0,1]>(b)") == "equal");
}

TEST_CASE("a difference that the next layer cancels counts only under the same name") {
  const std::string original = "a = Add(x, half) y = Softmax(a)";
  CHECK(wrong(original, "a = Sub(x, near) y = Softmax(a)") == "different a");
  CHECK(wrong(original, "p = Add(x, near) y = Softmax(p)") == "equal");
}

TEST_CASE("names decide among values that are all alike") {
  const auto sines = [](int faulty) {
    std::string nodes = "t0 = Mul(x, step)";
    for (int i = 1; i < 12; ++i)
      nodes += text_of(" t", i, i == faulty ? " = Tanh(t" : " = Sin(t", i - 1, ")");
    return nodes;
  };
  CHECK(wrong(sines(0), sines(5)) == "different t5");
}

TEST_CASE("a new value does not take the partner of a named one") {
  const Verification result = by_layers("a = Abs(x) y = Neg(a)", "s = Sqrt(x) a = Mul(s, s) y = Neg(a)");
  CHECK(pairs(result) == "a=a(name) y=y(output)");
  CHECK(result.layers->first_difference()->cause.ends_with("nan"));
}

TEST_CASE("the same operator may not transpose its result") {
  const auto product = [](std::string_view result) {
    return text_of("a = Tanh(v) b = Einsum<equation=\"ij,jk->", result,
                   "\">(a, w) c = Sin(b) y = MatMul(x, c)");
  };
  CHECK(wrong(product("ik"), product("ki")) == "different b");
}

TEST_CASE("a node that fails, and a wrong computed weight, are blamed themselves") {
  const auto reshaped = [](int size) {
    return text_of("s = Constant<value_ints=[", size,
                   "]>() a = Relu(x) b = Reshape(a, s) c = Sin(b) y = Neg(c)");
  };
  CHECK(wrong(reshaped(128), reshaped(127)) == "different b");
  CHECK(wrong("k = Tanh(g) a = Mul(x, k) y = Sin(a)", "j = Atan(g) b = Mul(x, j) y = Sin(b)") ==
        "different k");
}

TEST_CASE("a fault is placed behind a factor that has moved") {
  CHECK(
      wrong(
          "a = Mul(x, half) b = Add(a, g) c = Mul(b, step) y = Tanh(c)",
          "h = Mul(half, step) k = Mul(g, step) m = Mul(k, more) a = Mul(x, h) c = Add(a, m) y = Tanh(c)") ==
      "different c");
}

TEST_CASE("a fault is not cleared with a factor that has moved after it") {
  const std::string tail = " b = Tanh(a) c = Mul(b, step) d = Add(c, x) ";
  const std::string original = "a = Sub(x, g)" + tail + "e = Mul(d, half) f = Mul(e, step) y = Tanh(f)";
  CHECK(wrong(original, "a = Sub(g, x)" + tail + "e = Mul(d, step) f = Mul(e, half) y = Tanh(f)") ==
        "different a");
}

TEST_CASE("another order of summation is rounding, before a quantizer too") {
  const std::string tail = " q = QuantizeLinear(t, step) d = DequantizeLinear(q, step) y = Tanh(d)";
  const Verification result =
      by_layers("p = MatMul(x, v) t = MatMul(p, w)" + tail, "m = MatMul(v, w) t = MatMul(x, m)" + tail);
  CHECK(wrong(result) == "equal");
  CHECK(result.layers->layers.at(0).local->max_absolute > 0);
}

TEST_CASE("random layers are not judged, and hide no later fault") {
  const Verification result = by_layers("r = RandomNormalLike(x) a = Add(r, x) b = Relu(a) y = Neg(b)",
                                        "s = RandomNormalLike(x) a = Add(s, x) b = Abs(a) y = Neg(b)");
  CHECK(wrong(result) == "different b");
  CHECK(result.layers->layers.at(0).status == Layer::Status::unchecked);
}

TEST_CASE("a tolerance applies to each layer") {
  const std::string candidate =
      "a = MatMul(x, v) b = Gelu<approximate=\"tanh\">(a) c = MatMul(b, w) y = Tanh(c)";
  CHECK(wrong(by_layers(chain, candidate, {.atol = 0.1})) == "equal");
  CHECK(wrong(by_layers(chain, candidate, {.atol = 1e-5})) == "different b");
}

TEST_CASE("the hook sees each layer once, and noise is measured on request") {
  Strings seen;
  const auto hook = [&](const Layer& layer, const Tensor& original, const Tensor& candidate) {
    CHECK(identical(original, candidate));
    seen.push_back(layer.value);
  };
  const Verification result =
      by_layers(chain, chain, {.layers = LayerOptions{.measure_noise = true, .on_layer = hook}});
  CHECK(seen == Strings{"a", "b", "c", "y"});
  CHECK(result.layers->layers.at(0).noise > 1e-8);
  CHECK(result.layers->layers.at(0).noise < 1e-6);
}

TEST_CASE("a walk keeps a value only until its readers have run") {
  std::string nodes = "t0 = Neg(x)";
  for (int i = 1; i < 64; ++i) nodes += text_of(" t", i, " = Neg(t", i - 1, ")");
  const Model model = testing::snippet(20, nodes, "float[65536] x");
  const std::vector<NamedDatum> feeds{{"x", Tensor::zeros(ElementType::float32, {65536})}};
  const RunOptions four_tensors{.limits = {.bytes = 4 * 4 * 65536}};
  CHECK(Walk(model, four_tensors, feeds).get(*model.graph->outputs()[0]).tensor().size() == 65536);
  Walk hoarder(model, four_tensors, feeds);
  for (const Node& node : model.graph->nodes()) hoarder.hold(node.output());
  CHECK_THROWS_AS(hoarder.get(*model.graph->outputs()[0]), TooCostly);
}

// The recording is a run of `recorded`.
Verification against(std::string_view nodes, std::string_view recorded, const std::set<std::string>& names) {
  const Model model = testing::snippet(20, nodes, inputs), device = testing::snippet(20, recorded, inputs);
  const std::vector<NamedDatum> feeds = generate_inputs(device, {});
  Walk walk(device, {}, feeds);
  std::map<std::string, Datum> values;
  for (const Node& node : device.graph->nodes()) values[node.output().name] = walk.get(node.output());
  const Recording recording{[&](const Value& value) { return names.contains(value.name); },
                            [&](const Value& value) { return values.at(value.name); }};
  return verify_recording(model, recording, {.inputs = {.feeds = feeds}});
}

TEST_CASE("a recording departs at one layer, or at the next that was recorded") {
  const std::string faulty =
      "a = MatMul(x, v) b = Gelu<approximate=\"tanh\">(a) c = MatMul(b, w) y = Tanh(c)";
  CHECK(wrong(against(chain, chain, {"a", "b", "c", "y"})) == "equal");
  CHECK(wrong(against(chain, faulty, {"a", "b", "c", "y"})) == "different b");
  CHECK(wrong(against(chain, faulty, {"a", "c", "y"})) == "different c");
  CHECK(wrong(against(chain, chain, {})) == "not_checked");
}

TEST_CASE("a recording must hold something that the inputs have a part in") {
  const std::string nodes = "k = Neg(half) y = Add(x, k)";
  CHECK(wrong(against(nodes, nodes, {"k"})) == "not_checked");
  CHECK(against(nodes, nodes, {"k"}).notes ==
        Strings{"These outputs were not recorded, and so not checked: \"y\"."});
  CHECK(wrong(against("n = Neg(big) s = Sqrt(n) y = Mul(x, s)", "n = Neg(big) s = Sqrt(n) y = Mul(x, s)",
                      {"y"})) == "not_checked");
}

TEST_CASE("a recorded random value must still have its shape") {
  CHECK(wrong(against("r = RandomNormalLike(x) y = Neg(r)", "r = Neg(g) y = Neg(r)", {"r"})) ==
        "different r");
}

TEST_CASE("a recording stands in for an operator that we cannot run") {
  const std::string nodes = "a = Relu(x) b = custom.Foo(a) y = Neg(b)";
  const Verification result = against(nodes, "a = Relu(x) b = Sin(a) y = Neg(b)", {"a", "b", "y"});
  CHECK(wrong(result) == "equal");
  CHECK(result.partial);
  CHECK(wrong(against(nodes, "a = Relu(x) b = Sin(a) y = Abs(b)", {"a", "b", "y"})) == "different y");
}

TEST_CASE("a recorded quantizer may round a near tie the other way, but not use another scale") {
  const std::string tail = " q = QuantizeLinear(t, step) y = Identity(q)";
  const std::string original = "t = Sigmoid(v)" + tail;
  const auto scaled = [&](std::string_view factor) {
    return text_of("f = Constant<value_float=", factor, ">() s = Sigmoid(v) t = Mul(s, f)", tail);
  };
  CHECK(wrong(against(original, scaled("1.001"), {"q"})) == "different q");
  const std::string tie = "z = Mul(half, step) t = Div(z, more) s = Mul(t, more) q = QuantizeLinear(s, step)";
  const std::string above = "f = Constant<value_float=0.005000002>() q = QuantizeLinear(f, step)";
  const Verification flipped = against(tie + " y = Neg(x)", above + " y = Neg(x)", {"q", "y"});
  CHECK(wrong(flipped) == "equal");
  CHECK(flipped.layers->layers.at(0).local->max_absolute == 1);
}

}  // namespace
}  // namespace onnxhone
