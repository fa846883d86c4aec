// The public C++ interface, through the shared library.
#include <filesystem>
#include <fstream>

#include <doctest/doctest.h>
#include <onnxhone/onnxhone.h>
#include <unistd.h>

namespace {

using namespace onnxhone::v1;
using Floats = std::vector<float>;

Model model_of(const std::string& graph) {
  const auto path = std::filesystem::temp_directory_path() / (std::to_string(getpid()) + ".onnxtxt");
  std::ofstream(path) << R"(<ir_version: 8, opset_import: ["" : 17, "custom" : 1]>)" << graph;
  Model model = Model::load(path);
  std::filesystem::remove(path);
  return model;
}

Model unary(const std::string& op) {
  return model_of("g (float[N] x) => (float[N] y) { y = " + op + "(x) }");
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

TEST_CASE("a model is optimized, and the original stays as it is") {
  const Model model = model_of("g (float[N] x) => (float[N] y) { a = Identity(x) y = Neg(a) }");
  const auto [result, report] = optimize(model);
  CHECK(report.verdict == Verdict::equal);
  CHECK(has(report.text, "verdict: equal"));
  CHECK(has(report.json, "\"format_version\""));
  CHECK(has(model.to_bytes(), "Identity"));
  CHECK(!has(result->to_bytes(), "Identity"));
  CHECK(verify(model, Model::from_bytes(result->to_bytes())).verdict == Verdict::equal);

  OptimizeOptions options;
  options.skip = {"remove-no-op"};
  CHECK(has(optimize(model, options).model->to_bytes(), "Identity"));
}

TEST_CASE("verify takes inputs and tolerances") {
  VerifyOptions options;
  CHECK(verify(unary("Abs"), unary("Relu"), options).verdict == Verdict::different);
  options.inputs["x"] = Tensor({2}, Floats{-0.5, 2});
  options.atol = 1;
  CHECK(verify(unary("Abs"), unary("Relu"), options).verdict == Verdict::equal);
}

TEST_CASE("a session runs, and converts what it is given") {
  const Session session(unary("Neg"));
  const Tensor y = session.run({{"x", Tensor({2}, std::vector<double>{1, -2})}}).at("y");
  CHECK(y.type() == ElementType::float32);
  CHECK(y.shape() == Shape{2});
  CHECK(y.to_floats() == Floats{-1, 2});
  CHECK(y.cast(ElementType::float16).bytes() == 4);
}

TEST_CASE("faults are the public Error") {
  CHECK_THROWS_WITH_AS(Model::load("absent.onnx"), doctest::Contains("absent.onnx"), Error);
  CHECK_THROWS_AS(Model::from_bytes("x"), Error);
  CHECK_THROWS_WITH_AS(Tensor({3}, Floats{1}), doctest::Contains("12 bytes, not 4"), Error);
  CHECK_THROWS_AS(Tensor({-1}, Floats{}), Error);
  CHECK_THROWS_AS(Tensor().to_floats(), Error);
  CHECK_THROWS_WITH_AS(Session(unary("Neg")).run({}), doctest::Contains("is not given"), Error);
  CHECK_THROWS_AS(Session(unary("Neg"), -1), Error);
}

TEST_CASE("a custom operator runs, folds and verifies") {
  CustomOperator scale{.domain = "custom", .name = "Scale"};
  scale.shape_rule = [](const auto& inputs, const auto&) { return inputs; };
  scale.kernel = [](const std::vector<Tensor>& inputs, const CustomOperator::Attributes& attributes) {
    std::vector<double> values = inputs[0].to_doubles();
    for (double& value : values) value *= std::get<float>(attributes.at("by"));
    return std::vector{Tensor(inputs[0].shape(), values).cast(inputs[0].type())};
  };
  register_operator(scale);
  CHECK(verify(unary("custom.Scale<by = -1.0>"), unary("Neg")).verdict == Verdict::equal);
  CHECK(verify(unary("custom.Scale<by = -1.01>"), unary("Neg")).verdict == Verdict::different);
  const auto [folded, report] = optimize(
      model_of("g (float x) => (float y) <float w = {2}> { a = custom.Scale<by = 3.0>(w) y = Add(x, a) }"));
  CHECK_THROWS_WITH_AS(Session(unary("custom.Scale")).run({{"x", Tensor({1}, Floats{1})}}),
                       doctest::Contains("Scale"), Error);
  unregister_operator("custom", "Scale");
  CHECK(Session(*folded).run({{"x", Tensor({}, Floats{1})}}).at("y").to_floats() == Floats{7});
}

}  // namespace
