#include "interpreter/interpreter.h"

#include <map>

#include <doctest/doctest.h>

#include "interpreter/inference.h"
#include "interpreter/semantics.h"
#include "ir/load.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

using doctest::Contains;
using Feeds = std::vector<NamedDatum>;

constexpr std::string_view imports = R"(opset_import: ["" : 18, "local" : 1, "custom" : 1])";

Model model_of(std::string_view graph, std::initializer_list<std::string_view> functions = {}) {
  std::string text = text_of("<ir_version: 10, ", imports, "> g ", graph);
  for (const std::string_view function : functions)
    text += text_of(R"( <domain: "local", )", imports, "> ", function);
  return parse_model(text);
}

std::string run(Interpreter& interpreter, const Feeds& feeds, Observer* observer = nullptr) {
  try {
    Strings texts;
    for (const Datum& output : interpreter.run(feeds, observer)) texts.push_back(describe(output));
    return join(texts, "; ");
  } catch (const Error& failure) {
    return text_of("error: ", failure.what());
  }
}

std::string run(const Model& model, const Feeds& feeds, const RunOptions& options = {}) {
  Interpreter interpreter(model, options);
  return run(interpreter, feeds);
}

Feeds x_is(const Floats& values) { return {{"x", Tensor::list(values)}}; }

// Notes each node's first result: its name, and where its elements lie.
struct Recorder : Observer {
  bool enters_functions() const override { return enters; }
  void after(const Node& node, std::span<Datum> results) override {
    names.push_back(node.output().name);
    addresses[node.output().name] = results[0].tensor().bytes().data();
  }

  bool enters = false;
  Strings names;
  std::map<std::string, const void*> addresses;
};

TEST_CASE("Feeds must fit the inputs") {
  const Model model = model_of("(float[2] x) => (y) {y = Neg(x)}");
  CHECK(run(model, {}) == error(R"("x" is not given)"));
  CHECK(run(model, x_is({1, 2, 3})) == error("must be float32[2], not float32[3]"));
  CHECK(run(model, {{"x", Tensor::list(Ints{1, 2})}}) == error("not int64[2]"));
  CHECK(run(model, {{"x", Datum()}}) == error("not an empty optional"));
  CHECK(run(model, {{"z", Tensor::scalar(1.0F)}}) == error(R"(Its inputs are: "x")"));
  CHECK(run(model, {x_is({1, 2})[0], x_is({1, 2})[0]}) == error("given twice"));
}

TEST_CASE("An input with an initializer may be fed or not, from run to run") {
  const Model model = model_of("(float[N] x, int64[2] s = {1, -1}) => (y) {y = Reshape(x, s)}");
  Interpreter interpreter(model, {.repeated = true});
  const NamedDatum x = x_is({1, 2})[0];
  CHECK(run(interpreter, {x}) == "float32[1,2] {1,2}");
  CHECK(run(interpreter, {x, {"s", Tensor::list(Ints{2, 1})}}) == "float32[2,1] {1,2}");
  CHECK(run(interpreter, {x, {"s", Tensor::list(Ints{1, 2})}}) == "float32[1,2] {1,2}");
  CHECK(run(interpreter, {x, {"s", Tensor::list(Ints{3, 2})}}) == error("(Reshape)"));
  CHECK(run(interpreter, x_is({1, 2, 3})) == "float32[1,3] {1,2,3}");
}

TEST_CASE("An output may be an input, a weight, or listed twice") {
  const Model model = model_of("(float[1] x) => (x, w, y, y) <float[1] w = {5}> {y = Add(x, w)}");
  CHECK(run(model, x_is({1})) == "float32[1] {1}; float32[1] {5}; float32[1] {6}; float32[1] {6}");
  CHECK(run(model, x_is({1}), {.float64 = true}) ==
        "float64[1] {1}; float64[1] {5}; float64[1] {6}; float64[1] {6}");
}

TEST_CASE("The last reader works in place, and freed memory is used again") {
  const Model model =
      model_of("(float[32,32] x) => (d) {a = Neg(x) b = Neg(a) c = MatMul(b, x) d = MatMul(c, x)}");
  Recorder recorder;
  Interpreter(model).run(Feeds{{"x", Tensor::zeros(ElementType::float32, {32, 32})}}, &recorder);
  CHECK(recorder.addresses["b"] == recorder.addresses["a"]);
  CHECK(recorder.addresses["c"] != recorder.addresses["a"]);
  CHECK(recorder.addresses["d"] == recorder.addresses["a"]);
}

TEST_CASE("Nothing is overwritten that can still be read") {
  const auto twice = [](std::string_view rest) {
    const Model model = model_of(text_of("(float[1] x) => ", rest));
    Interpreter interpreter(model, {.repeated = true});
    const Feeds feeds = x_is({1});
    const std::vector<Datum> first = interpreter.run(feeds);
    const std::string before = describe(first[0]);
    interpreter.run(x_is({7}));
    CHECK(describe(first[0]) == before);
    CHECK(describe(feeds[0].datum) == "float32[1] {1}");
    return run(interpreter, feeds);
  };
  CHECK(twice("(a, b) {a = Neg(x) b = Neg(a)}") == "float32[1] {-1}; float32[1] {1}");
  CHECK(twice("(c) {a = Neg(x) b = Neg(a) c = Sub(b, a)}") == "float32[1] {2}");
  CHECK(twice("(c) {a = Neg(x) view = Flatten(a) b = Neg(view) c = Sub(b, a)}") == "float32[1,1] {2}");
  CHECK(twice("(b) <float[1] w = {3}> {a = Neg(w) b = Add(a, x)}") == "float32[1] {-2}");
  CHECK(twice("(b) {w = Constant<value_floats = [3.0]>() a = Neg(w) b = Add(a, x)}") == "float32[1] {-2}");
  // A capture is read on every trip, and by an inner body after the outer one has read it.
  CHECK(twice(R"((y) <int64 n = {2}> {a = Neg(x)
      y = Loop<body = l (i, go) => (go, s) {p = Neg(a)
        s = If<then_branch = t () => (q) {q = Sub(a, p)}, else_branch = e () => (p) {}>(go)}>(n, "")})") ==
        "float32[2,1] {-2,-2}");
  // A carried value is also scanned, and starts as a value that is read afterwards.
  CHECK(twice(R"((all, a) <int64 n = {3}> {a = Neg(x)
      last, all = Loop<body = l (i, go, v) => (go, w, w) {w = Neg(v)}>(n, "", a)})") ==
        "float32[3,1] {1,-1,1}; float32[1] {-1}");
  // The items of a scanned input are views of it.
  CHECK(twice(R"((y, a) {a = Neg(x) y = Scan<num_scan_inputs = 1, body = s (e) => (f) {f = Neg(e)}>(a)})") ==
        "float32[1] {1}; float32[1] {-1}");
}

TEST_CASE("An observer sees the nodes of bodies, and those of functions if it asks") {
  const Model model = model_of(
      R"((float[1] x) => (y) <int64 n = {2}> {y = Loop<body = l (i, go) => (go, s) {s = local.F(x)}>(n, "")})",
      {"F (p) => (q) {q = Neg(p)}"});
  Interpreter interpreter(model);
  for (const bool enters : {false, true}) {
    Recorder recorder;
    recorder.enters = enters;
    interpreter.run(x_is({1}), &recorder);
    CHECK(join(recorder.names, " ") == (enters ? "q s q s y" : "s s y"));
  }
}

TEST_CASE("An observer may replace inputs and results, constant ones too") {
  struct Replacer : Observer {
    void before(const Node& node, std::span<Datum> inputs) override {
      if (node.is(Op::Reshape)) inputs[1] = Tensor::list(Ints{2, 1});
    }
    void after(const Node& node, std::span<Datum> results) override {
      if (node.is(Op::Neg)) results[0] = Tensor::list(Floats{8, 9});
    }
  } replacer;
  const Model model = model_of("(float[2] x) => (y, s) <int64[2] s = {1, 2}> {a = Neg(x) y = Reshape(a, s)}");
  Interpreter interpreter(model);
  const std::string plain = "float32[1,2] {-1,-2}; int64[2] {1,2}";
  CHECK(run(interpreter, x_is({1, 2})) == plain);
  CHECK(run(interpreter, x_is({1, 2}), &replacer) == "float32[2,1] {8,9}; int64[2] {1,2}");
  CHECK(run(interpreter, x_is({1, 2})) == plain);
}

TEST_CASE("Limits stop a run, and start anew with the next") {
  const Model endless =
      model_of(R"((float[1] x) => (y) {y = Loop<body = l (i, go, v) => (go, v) {}>("", "", x)})");
  CHECK_THROWS_AS(Interpreter(endless, {.limits = {.body_runs = 50}}).run(x_is({1})), TooCostly);

  const Model product = model_of("(float[N,N] x) => (y) {y = MatMul(x, x)}");
  const auto square = [](int64_t size) {
    return Feeds{{"x", Tensor::zeros(ElementType::float32, {size, size})}};
  };
  Interpreter counting(product, {.limits = {.multiply_adds = 27}});
  CHECK_THROWS_WITH_AS(counting.run(square(4)), Contains("(MatMul): the run would pass"), TooCostly);
  for (int i = 0; i < 2; ++i) counting.run(square(3));
  CHECK(counting.multiply_adds() == 27);

  Interpreter small(product, {.limits = {.bytes = 20'000}});
  CHECK_THROWS_AS(small.run(square(80)), TooCostly);
  for (int i = 0; i < 2; ++i) CHECK_NOTHROW(small.run(square(64)));
}

TEST_CASE("A float64 run keeps the digits that the model's types would lose") {
  const Model model = model_of(R"((float[1] x) => (y) <float[1] big = {1073741824}> {
      a = Add(x, big) b = Sub(a, big) y = Cast<to = 10>(b)})");
  CHECK(run(model, x_is({3})) == "float16[1] {0}");
  CHECK(run(model, x_is({3}), {.float64 = true}) == "float64[1] {3}");
  const Feeds items{{"x", Sequence{ElementType::float32, {Tensor::scalar(2.0F)}}}};
  CHECK(run(model_of("(seq(float) x) => (x) {}"), items, {.float64 = true}) == "(float64[] {2})");
}

TEST_CASE("Half precision is rounded after each node") {
  const Model model = model_of(R"((float[1] x) => (y) <float one = {1}> {
      h = Cast<to = 10>(x) u = Cast<to = 10>(one) a = Add(h, u) y = Add(a, u)})");
  CHECK(run(model, x_is({2048})) == "float16[1] {2048}");
}

TEST_CASE("Functions take attributes from the caller, or else their defaults") {
  const Model model =
      model_of(R"((float[1] x) => (a, b, c, d) {
      a = local.Leak<slope = 3.0>(x) b = local.Leak(x) c = local.Outer<k = 4.0>(x) d = local.Outer(x)})",
               {"Leak <slope: float = 2.0> (p) => (q) {q = LeakyRelu<alpha: float = @slope>(p)}",
                "Outer <k> (p) => (q) {q = local.Leak<slope: float = @k>(p)}"});
  CHECK(run(model, x_is({-1})) == "float32[1] {-3}; float32[1] {-2}; float32[1] {-4}; float32[1] {-2}");
}

TEST_CASE("A call may leave out inputs and outputs") {
  Model model =
      model_of(R"((float[N] x) => (a, b) <float top = {1}> {a = local.F(x) unused, b = local.F(x, "", top)})",
               {"F (p, low, high) => (q, r) {q = Clip(p, low, high) r = Neg(q)}"});
  CHECK(run(model, x_is({-2, 2})) == "float32[2] {-2,2}; float32[2] {2,-1}");
  Inference(model).infer_model();
  CHECK(to_text(model.graph->outputs()[1]->type()) == "float32[N]");
}

TEST_CASE("A graph passed to a function reads the caller's values, and leaves no uses behind") {
  Model model =
      model_of("(float[1] x) => (y) <bool c = {1}> {y = local.Run<work = w () => (s) {s = Neg(x)}>(c)}",
               {"Run <work> (p) => (q) {q = If<then_branch: graph = @work, else_branch: graph = @work>(p)}"});
  CHECK(run(model, x_is({2})) == "float32[1] {-2}");
  Inference(model).infer_model();
  CHECK(to_text(model.graph->outputs()[0]->type()) == "float32[1]");
  CHECK(model.graph->inputs()[0]->uses().size() == 1);
}

TEST_CASE("Each call draws its own numbers, and the seed repeats them") {
  const Model model = model_of("(float[2] x) => (a, b) {a = local.F(x) b = local.F(x)}",
                               {"F (p) => (q) {q = RandomUniformLike(p)}"});
  Interpreter interpreter(model);
  const std::vector<Datum> draws = interpreter.run(x_is({0, 0}));
  CHECK(describe(draws[0]) != describe(draws[1]));
  CHECK(run(interpreter, x_is({0, 0})) == describe(draws[0]) + "; " + describe(draws[1]));
  CHECK(run(model, x_is({0, 0}), {.seed = 1}) != run(model, x_is({0, 0})));
}

TEST_CASE("Recursion is an error") {
  Model model = model_of("(float[1] x) => (y) {y = local.F(x)}",
                         {"F (p) => (q) {t = local.G(p) q = local.G(t)}", "G (p) => (q) {q = local.F(p)}"});
  CHECK(run(model, x_is({1})) == R"(error: node of "y" (F): the function "F" calls itself)");
  Inference inference(model);
  inference.infer_model();
  CHECK(inference.conflicts().size() == 1);
}

TEST_CASE("An unknown operator is named wherever it is, and fails only if it runs") {
  const Model model = model_of(R"((bool c) => (y) {
      y = If<then_branch = t () => (a) {a = local.F(c)}, else_branch = e () => (b) {b = Not(c)}>(c)})",
                               {"F (p) => (q) {q = custom.Probe(p)}"});
  REQUIRE(unsupported_nodes(model).size() == 1);
  CHECK(operator_label(*unsupported_nodes(model)[0]) == "custom.Probe");
  CHECK(!is_deterministic(model, model.graph->nodes().front()));
  Interpreter interpreter(model);
  CHECK_THROWS_WITH_AS(interpreter.run(Feeds{{"c", Tensor::scalar(true)}}), Contains("custom.Probe"),
                       Unsupported);
  CHECK(run(interpreter, {{"c", Tensor::scalar(false)}}) == "bool[] {1}");
}

TEST_CASE("The evaluator runs a node whose bodies capture constants") {
  const Model model = model_of(R"(() => (y) <int64 n = {2}, float w = {3}> {
      y = Loop<body = l (i, go) => (go, s) {s = Neg(w)}>(n, "")})");
  CHECK(describe(Evaluator(model, {}).evaluate(model.graph->nodes().front())[0]) == "float32[2] {-3,-3}");
}

TEST_CASE("Inference follows sizes through small integer tensors") {
  CHECK(infer(18,
              "s = Shape(x) n = Gather(s, i) m = Mul(n, k) t = Concat<axis = 0>(m, rest) y = Reshape(x, t)",
              "float[N,6] x, int64[1] i = {0}, int64[1] k = {2}, int64[1] rest = {3}") == "float32[2*N,3]");
  CHECK(infer(18, "s = Shape(x) y = Cast<to = 3>(s)", "float[N,6] x") == "int8[2] {?,6}");
}

TEST_CASE("Inference trusts neither defaults nor stored types, but for unknown operators") {
  Model model = model_of(R"((float[N] x, int64[2] s = {1, -1}) => (r, y, z) <float[9] a, float[4] p> {
      r = Reshape(x, s) a = Neg(x) y = Neg(a) p = custom.Probe(x) z = Neg(p)})");
  Inference(model).infer_model();
  const Values& outputs = model.graph->outputs();
  CHECK(!outputs[0]->shape()->front().is_constant());
  CHECK(to_text(outputs[1]->type()) == "float32[N]");
  CHECK(to_text(outputs[2]->type()) == "float32[4]");
}

TEST_CASE("Inference goes on past a conflict, and keeps unknown sizes apart") {
  Model model = model_of(R"((float[2] p, float[3] q, float[?] u, float[?] v) => (a, b, c) {
      a = Add(p, q) b = Neg(u) c = Neg(v)})");
  Inference inference(model);
  inference.infer_model();
  REQUIRE(inference.conflicts().size() == 1);
  CHECK(inference.conflicts()[0].starts_with(R"(node of "a" (Add))"));
  const Dim size = model.graph->outputs()[1]->shape()->front();
  CHECK(size == model.graph->inputs()[2]->shape()->front());
  CHECK(size != model.graph->outputs()[2]->shape()->front());
}

}  // namespace
}  // namespace onnxhone::testing
