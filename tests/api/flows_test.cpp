// What the command line cannot show: faulty rules, data in memory and the progress hook.
#include <filesystem>

#include <doctest/doctest.h>
#include <unistd.h>

#include "api/bench.h"
#include "api/html/page.h"
#include "api/optimize.h"
#include "api/run.h"
#include "ir/load.h"
#include "optimizer/rule.h"
#include "tests/support/snippets.h"

namespace onnxhone {
namespace {

using testing::error;
using testing::snippet;

Model rectifier() { return snippet(17, "a = Identity(x) y = Relu(a)", "float[N,8] x"); }

// Relu(x) -> Abs(x), which is wrong below zero.
Outcome break_relu(const Node& node, Patch& patch) {
  return patch.replace(node, patch.add(Op::Abs, {node.input(0)}));
}

// x / 3 -> x * (1/3), which is an ulp off for some x.
Outcome multiply_by_third(const Node& node, Patch& patch) {
  const Value& third = patch.scalar(1.0 / 3, ElementType::float32);
  return patch.replace(node, patch.add(Op::Mul, {node.input(0), third}));
}

// The result of Identity on an input of `type` that is fed `tensor`.
std::string fed_as(std::string_view type, Tensor tensor) {
  api::RunOptions options;
  options.inputs.feeds = {{"x", std::move(tensor)}};
  try {
    const Model model = snippet(17, "y = Identity(x)", text_of(type, "[N] x"));
    return testing::describe(api::run(model, options).outputs[0].datum);
  } catch (const Error& refusal) {
    return text_of("error: ", refusal.what());
  }
}

TEST_CASE("a result that is different is neither handed out nor written") {
  const Rules rules{{"break-relu", "", {Op::Relu}, break_relu, Stage::clean, Accuracy::exact}};
  api::OptimizeOptions options;
  options.optimizer.rules = &rules;
  options.repair = false;

  const auto [model, report] = api::optimize(rectifier(), options);
  CHECK(report.rewrites.at("break-relu") == 1);
  CHECK(to_text(report.verification.verdict) == "different");
  CHECK_FALSE(report.accepted);
  CHECK_FALSE(model.has_value());

  const std::string path = std::filesystem::temp_directory_path() / text_of("flows_test_", getpid(), ".onnx");
  save_model(rectifier(), path);
  CHECK_FALSE(api::optimize_file(path, path, options).saved.has_value());
  CHECK(serialize_model(load_model(path)) == serialize_model(rectifier()));
  std::filesystem::remove(path);
}

TEST_CASE("the page of a rejected result shows the wrong layer in both graphs") {
  const Rules rules{{"break-relu", "", {Op::Relu}, break_relu, Stage::clean, Accuracy::exact}};
  api::OptimizeOptions options;
  options.optimizer.rules = &rules;
  options.repair = false;
  options.layers.emplace();

  const api::OptimizeReport report = api::optimize(rectifier(), options).report;
  REQUIRE(report.neighbourhood.has_value());
  CHECK(report.neighbourhood->original.boxes.back().op_type == "Relu");
  CHECK(report.neighbourhood->candidate.boxes.back().op_type == "Abs");
  const std::string page = api::to_html(report, {"in", "out"});
  CHECK(page.find(R"("accepted":false)") != std::string::npos);
  CHECK(page.find(R"("op":"Abs","role":"unmatched")") != std::string::npos);
}

TEST_CASE("the exact profile allows no rounding") {
  const Rules rules{{"multiply-by-third", "", {Op::Div}, multiply_by_third, Stage::clean, Accuracy::exact}};
  const auto verdict_under = [&](std::string profile) {
    api::OptimizeOptions options;
    options.optimizer.rules = &rules;
    options.repair = false;
    options.profile = std::move(profile);
    Model model = snippet(17, "y = Div(x, three)", "float[64] x, float three = {3}");
    return to_text(api::optimize(std::move(model), options).report.verification.verdict);
  };
  CHECK(verdict_under("default") == "equal");
  CHECK(verdict_under("exact") == "different");
}

TEST_CASE("the exact profile accepts a fold of floats that the original computes from a size") {
  api::OptimizeOptions options;
  options.profile = "exact";
  options.repair = false;
  Model model = snippet(20, R"(n = Size(x) r = Range(zero, n, one) f = Cast<to = 1>(r) m = Mul(f, step)
                               e = Erf(m) t = Tanh(e) y = Mul(x, t))",
                        "float[500] x, int64 zero = {0}, int64 one = {1}, float step = {0.0137}");
  const api::OptimizeReport report = api::optimize(std::move(model), options).report;
  CHECK(to_text(report.verification.verdict) == "equal");
  CHECK(report.ops_after == OpCounts{{"Mul", 1}});
}

TEST_CASE("the result outlives the original") {
  const auto [model, report] =
      api::optimize(snippet(17, "v = Neg(w) y = Mul(x, v)", "float[2] x, float[2] w = {1, 2}"));
  REQUIRE(report.accepted);
  api::RunOptions options;
  options.inputs.feeds = {{"x", Tensor::list<float>({3, 4})}};
  CHECK(testing::describe(api::run(*model, options).outputs[0].datum) == "float32[2] {-3,-8}");
}

TEST_CASE("progress never goes back") {
  std::vector<double> shares;
  api::OptimizeOptions options;
  options.progress = [&](std::string_view, double share_done) { shares.push_back(share_done); };
  api::optimize(rectifier(), options);
  REQUIRE(shares.size() > 2);
  CHECK(std::ranges::is_sorted(shares));
  CHECK(shares.front() == 0);
  CHECK(shares.back() <= 1);
}

TEST_CASE("an exception from the progress hook stops the work") {
  struct Interrupt {};
  const auto interrupt = [](std::string_view, double share_done) {
    if (share_done > 0) throw Interrupt();
  };
  const api::CommonOptions options{.progress = interrupt};
  CHECK_THROWS_AS(api::optimize(rectifier(), {options}), Interrupt);
  CHECK_THROWS_AS(api::run(rectifier(), {options}), Interrupt);
  CHECK_THROWS_AS(api::bench(rectifier(), {options}), Interrupt);
}

TEST_CASE("data of a neighbouring type is converted, if nothing but rounding changes it") {
  CHECK(fed_as("float", Tensor::list<double>({0.5, 1e-60})) == "float32[2] {0.5,0}");
  CHECK(fed_as("int8", Tensor::list<int64_t>({-128, 127})) == "int8[2] {-128,127}");
  CHECK(fed_as("int64", Tensor::list<double>({-3, 101})) == "int64[2] {-3,101}");

  CHECK(fed_as("float", Tensor::list<double>({1e60})) == error("would change the value"));
  CHECK(fed_as("uint8", Tensor::list<int64_t>({1, -1})) == error("would change the value -1"));
  CHECK(fed_as("uint64", Tensor::list<int64_t>({-1})) == error("would change the value -1"));
  CHECK(fed_as("int64", Tensor::list<double>({0.5})) == error("would change the value 0.5"));
  // Bytes for a float input are an image that was not normalized.
  CHECK(fed_as("float", Tensor::list<uint8_t>({255})) == error("must be float32[N], not uint8[1]"));
}

}  // namespace
}  // namespace onnxhone
