// Errors, symbolic sizes, float64, and the cases in which onnxruntime is no judge. See also test_ml.py.
#include <doctest/doctest.h>

#include "interpreter/interpreter.h"
#include "ir/load.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

using Changes = std::map<std::string, std::string>;

std::string ml_node(std::string_view outputs, std::string_view op, Changes attributes,
                    const Changes& changes) {
  for (const auto& [name, value] : changes) attributes[name] = value;
  Strings parts;
  for (const auto& [name, value] : attributes) parts.push_back(text_of(name, " = ", value));
  return text_of(outputs, " = ai.onnx.ml.", op, "<", join(parts, ", "), ">(x)");
}

const Changes stump_nodes{
    {"nodes_treeids", "[0, 0, 0]"},      {"nodes_nodeids", "[0, 1, 2]"},
    {"nodes_featureids", "[0, 0, 0]"},   {"nodes_modes", R"(["BRANCH_LEQ", "LEAF", "LEAF"])"},
    {"nodes_values", "[0.5, 0.0, 0.0]"}, {"nodes_truenodeids", "[1, 0, 0]"},
    {"nodes_falsenodeids", "[2, 0, 0]"}};

// x <= 0.5 ? 10 : 20
std::string stump(Changes changes = {}) {
  changes.insert({{"target_treeids", "[0, 0]"},
                  {"target_nodeids", "[1, 2]"},
                  {"target_ids", "[0, 0]"},
                  {"target_weights", "[10.0, 20.0]"}});
  return ml_node("y", "TreeEnsembleRegressor", stump_nodes, changes);
}

// Each leaf gives 0.75 to one class and 0.25 to the other.
std::string voting_stump(Changes changes = {}) {
  changes.insert({{"class_treeids", "[0, 0, 0, 0]"},
                  {"class_nodeids", "[1, 2, 1, 2]"},
                  {"class_ids", "[0, 0, 1, 1]"},
                  {"class_weights", "[0.75, 0.25, 0.25, 0.75]"},
                  {"classlabels_int64s", "[5, 7]"}});
  return ml_node("y, z", "TreeEnsembleClassifier", stump_nodes, changes);
}

std::string evaluate_in_version_5(const std::string& node, std::string_view input) {
  try {
    const Model model = parse_model(text_of(
        R"(<ir_version: 3, opset_import: ["" : 17, "ai.onnx.ml" : 5]> g ()", input, ") => (y) {", node, "}"));
    return describe(Interpreter(model).run({}).front());
  } catch (const Error& failure) {
    return text_of("error: ", failure.what());
  }
}

// x <= 0.5 ? 10 : x in {2, 3} ? 20 : 30
std::string ensemble(const Changes& changes = {}) {
  const Changes attributes{{"tree_roots", "[0]"},
                           {"n_targets", "1"},
                           {"nodes_featureids", "[0, 0]"},
                           {"nodes_modes", "uint8[2] {0, 6}"},
                           {"nodes_splits", "float[2] {0.5, 0}"},
                           {"membership_values", "float[3] {3, 2, nan}"},
                           {"nodes_truenodeids", "[0, 1]"},
                           {"nodes_trueleafs", "[1, 1]"},
                           {"nodes_falsenodeids", "[1, 2]"},
                           {"nodes_falseleafs", "[0, 1]"},
                           {"leaf_targetids", "[0, 0, 0]"},
                           {"leaf_weights", "float[3] {10, 20, 30}"}};
  return evaluate_in_version_5(ml_node("y", "TreeEnsemble", attributes, changes), "float[3,1] x = {0, 2, 4}");
}

constexpr std::string_view two_rows = "float[2,1] x = {0, 1}";

TEST_CASE("a tree with a cycle or a bad index is an error") {
  const auto run = [](const Changes& changes) { return evaluate(17, stump(changes), two_rows); };
  CHECK(run({}) == "float32[2,1] {10,20}");
  CHECK(run({{"nodes_truenodeids", "[0, 0, 0]"}}) == error("has a cycle"));
  CHECK(run({{"nodes_modes", R"(["BRANCH_LEQ", "LEAF", "BRANCH_GT"])"}}) == error("has a cycle"));
  CHECK(run({{"nodes_falsenodeids", "[-9223372036854775807, 0, 0]"}}) == error("tree 0 has no node"));
  CHECK(run({{"nodes_treeids", "[0, 0, 1]"}}) == error("tree 0 has no node 2"));
  CHECK(run({{"nodes_nodeids", "[0, 1, 1]"}}) == error("the node 1 twice"));
  CHECK(run({{"nodes_featureids", "[1, 0, 0]"}}) == error("reads feature 1, but the input has 1"));
  CHECK(run({{"nodes_featureids", "[-1, 0, 0]"}}) == error("nodes_featureids is out of range"));
  CHECK(run({{"nodes_values", "[0.5]"}}) == error("must have 3 elements"));
  CHECK(run({{"target_nodeids", "[1, 3]"}}) == error("has no node 3"));
  CHECK(run({{"target_ids", "[0, 1]"}}) == error("target_ids is out of range"));
  CHECK(run({{"base_values", "[1.0, 2.0]"}}) == error("base_values must have 1"));
}

TEST_CASE("TreeEnsemble checks its positions") {
  CHECK(ensemble() == "float32[3,1] {10,20,30}");
  CHECK(ensemble({{"nodes_falseleafs", "[0, 0]"}, {"nodes_falsenodeids", "[1, 0]"}}) == error("has a cycle"));
  CHECK(ensemble({{"nodes_falsenodeids", "[2, 2]"}}) == error("nodes_falsenodeids is out of range"));
  CHECK(ensemble({{"nodes_truenodeids", "[3, 1]"}}) == error("nodes_truenodeids is out of range"));
  CHECK(ensemble({{"tree_roots", "[2]"}}) == error("tree_roots is out of range"));
  CHECK(ensemble({{"leaf_targetids", "[0, 0, 1]"}}) == error("leaf_targetids is out of range"));
  CHECK(ensemble({{"nodes_modes", "uint8[2] {0, 7}"}}) == error("unknown mode 7"));
  CHECK(ensemble({{"nodes_modes", "uint8[2] {6, 6}"}}) == error("too few sets"));
  CHECK(ensemble({{"post_transform", "5"}}) == error("post_transform must lie in"));
}

TEST_CASE("TreeEnsemble numbers softmax 1 and the logistic function 2") {
  Changes changes{{"n_targets", "2"}, {"leaf_weights", "float[3] {0, 1, -1}"}, {"post_transform", "1"}};
  CHECK(ensemble(changes) == "float32[3,2] {0.5,0.5,0.731059,0.268941,0.268941,0.731059}");
  changes["post_transform"] = "2";
  CHECK(ensemble(changes) == "float32[3,2] {0.5,0.5,0.731059,0.5,0.268941,0.5}");
}

TEST_CASE("a target without a vote keeps its base value") {
  CHECK(evaluate(17, stump({{"n_targets", "2"}, {"base_values", "[1.0, 2.0]"}}), two_rows) ==
        "float32[2,2] {11,2,21,2}");
}

TEST_CASE("the deprecated ensembles still run in version 5") {
  CHECK(evaluate_in_version_5(stump(), two_rows) == "float32[2,1] {10,20}");
  CHECK(evaluate_in_version_5(voting_stump(), two_rows) == "int64[2] {5,7}");
}

TEST_CASE("a float64 run takes the branches of a float32 run") {
  // In float32, 0.5 + 1e-9 is 0.5.
  const std::string sum = "x = Add(a, b) " + stump();
  const std::string_view terms = "float[1,1] a = {0.5}, float b = {1e-9}";
  CHECK(evaluate(17, sum, terms) == "float32[1,1] {10}");
  CHECK(evaluate_in_float64(17, sum, terms) == "float64[1,1] {10}");
  const std::string_view wide = "double[1,1] x = {0.500000001}";
  CHECK(evaluate(17, stump(), wide) == "float32[1,1] {20}");
  CHECK(evaluate_in_float64(17, stump(), wide) == "float64[1,1] {20}");
  // 2^24 + 1 is 2^24 in float32.
  const std::string large = stump({{"nodes_values", "[16777216.0, 0.0, 0.0]"}});
  CHECK(evaluate(17, large, "int64[1,1] x = {16777217}") == "float32[1,1] {10}");
  CHECK(evaluate_in_float64(17, large, "int64[1,1] x = {16777217}") == "float64[1,1] {10}");
}

TEST_CASE("NaN takes the branch that the node names, even where it is unequal") {
  const Changes unequal{{"nodes_modes", R"(["BRANCH_NEQ", "LEAF", "LEAF"])"}};
  CHECK(evaluate(17, stump(unequal), "float[2,1] x = {nan, 1}") == "float32[2,1] {20,10}");
}

TEST_CASE("where both of two classes get votes, the higher score wins") {
  CHECK(evaluate(17, voting_stump(), two_rows) == "int64[2] {5,7}; float32[2,2] {0.75,0.25,0.25,0.75}");
  CHECK(evaluate(17, voting_stump({{"base_values", "[0.0, 1.0]"}}), two_rows) ==
        "int64[2] {7,7}; float32[2,2] {0.75,1.25,0.25,1.75}");
}

TEST_CASE("shapes follow a symbolic or empty batch") {
  const std::string linear =
      R"(y, z = ai.onnx.ml.LinearClassifier<coefficients = [1.0, 2.0], intercepts = [0.0],
                                classlabels_strings = ["no", "yes"]>(x))";
  CHECK(infer(17, linear, "float[N,F] x") == "string[N]; float32[N,2]");
  CHECK(infer(17, linear, "float[N,3] x") == error("are not 1 vectors of 3 features"));
  CHECK(infer(17, voting_stump(), "int64[N,F] x") == "int64[N]; float32[N,2]");
  CHECK(evaluate(17, voting_stump(), "float[0,1] x = {}") == "int64[0] {}; float32[0,2] {}");
  CHECK(infer(17, "y = ai.onnx.ml.ArrayFeatureExtractor(x, i)", "float[N,F] x, int64[2,K] i") ==
        "float32[N,2*K]");
  CHECK(infer(17, "y = ai.onnx.ml.FeatureVectorizer(a, b)", "int32[N,2] a, int32[N,F] b") ==
        "float32[N,F + 2]");
  CHECK(infer(17, "y = ai.onnx.ml.OneHotEncoder<cats_int64s = [1, 2]>(x)", "float[N] x") == "float32[N,2]");
  const std::string zip = "y = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2]>(x)";
  CHECK(infer(17, zip, "float[N,F] x") == "sequence<map<int64, float32[...]>>");
  CHECK(evaluate(17, zip, "float[0,2] x = {}") == "()");
  CHECK(evaluate(17, zip, "float[3] x = {1, 2, 3}") == error("3 columns for 2 keys"));
}

TEST_CASE("the arrays of a support vector machine must fit each other") {
  const auto run = [](const Changes& changes) {
    const Changes attributes{{"classlabels_ints", "[5, 7]"},
                             {"vectors_per_class", "[1, 1]"},
                             {"support_vectors", "[1.0, 2.0]"},
                             {"coefficients", "[1.0, -1.0]"},
                             {"rho", "[0.5]"}};
    return evaluate(17, ml_node("y, z", "SVMClassifier", attributes, changes), two_rows);
  };
  // x - 2x + 0.5
  CHECK(run({}) == "int64[2] {5,7}; float32[2,2] {-0.5,0.5,0.5,-0.5}");
  CHECK(run({{"vectors_per_class", "[3, -1]"}}) == error("must not be negative"));
  CHECK(run({{"vectors_per_class", "[2]"}}) == error("vectors_per_class must have 2"));
  CHECK(run({{"coefficients", "[1.0]"}}) == error("coefficients must have 2"));
  CHECK(run({{"support_vectors", "[1.0, 2.0, 3.0]"}}) == error("support_vectors has 3 elements"));
  CHECK(run({{"prob_a", "[1.0]"}}) == error("prob_b must have 1"));
  CHECK(run({{"kernel_type", R"("GAUSS")"}}) == error("kernel_type must be one of"));
}

TEST_CASE("LabelEncoder matches any NaN, takes the last of a repeated key, and rounds in a float64 run") {
  const std::string encode =
      "y = ai.onnx.ml.LabelEncoder<keys_floats = [1.0, nan, 1.0], values_int64s = [1, 2, 3]>(x)";
  CHECK(evaluate(17, encode, "float[3] x = {1, nan, 5}") == "int64[3] {3,2,-1}");
  CHECK(evaluate_in_float64(17, "x = Add(a, b) " + encode, "float a = {1}, float b = {1e-9}") ==
        "int64[] {3}");
  CHECK(evaluate(17, encode, R"(string x = {"1"})") == error("cannot look up string"));
}

TEST_CASE("features that do not fit are errors") {
  const std::string one_hot = "y = ai.onnx.ml.OneHotEncoder<cats_int64s = [0, 2], zeros = 0>(x)";
  CHECK(evaluate(17, one_hot, "float x = {2.9}") == "float32[2] {0,1}");
  CHECK(evaluate(17, one_hot, "float[2] x = {0, nan}") == error("element 1 of the input is in no category"));
  CHECK(evaluate(17, "y = ai.onnx.ml.ArrayFeatureExtractor(x, i)", "float[2] x = {1, 2}, int64 i = {-1}") ==
        error("out of range"));
  CHECK(evaluate(17, "y = ai.onnx.ml.Scaler<scale = [1.0, 2.0]>(x)", two_rows) ==
        error("2 elements for 1 features"));
  CHECK(evaluate(17, "y = ai.onnx.ml.Imputer<imputed_value_int64s = [1]>(x)", two_rows) ==
        error("needs imputed_value_floats"));
  CHECK(evaluate(17, "y = ai.onnx.ml.Normalizer(x)", "float x = {1}") == error("rank 1 or 2"));
  CHECK(evaluate(17, "y = ai.onnx.ml.CastMap(x)", two_rows) == error("expected a map"));
}

TEST_CASE("FeatureVectorizer cuts and pads each input") {
  CHECK(evaluate(17, "y = ai.onnx.ml.FeatureVectorizer<inputdimensions = [1, 2]>(a, b)",
                 "int32[2,2] a = {1, 2, 3, 4}, int32[2,1] b = {5, 6}") == "float32[2,3] {1,5,0,3,6,0}");
}

TEST_CASE("maps of strings are cast, and maps of floats are widened in a float64 run") {
  const auto run = [](std::string_view node, std::string_view type, const Map& map, bool float64 = false) {
    const Model model = snippet(17, node, text_of("map(int64, ", type, ") x"));
    return describe(
        Interpreter(model, {.float64 = float64}).run(std::vector<NamedDatum>{{"x", map}}).front());
  };
  const Tensor keys = Tensor::list(Ints{2, 0});
  const Map texts{keys, Tensor::list(Strings{"2.5", "-7"})};
  CHECK(run("y = ai.onnx.ml.CastMap(x)", "string", texts) == "float32[1,2] {-7,2.5}");
  CHECK(run(R"(y = ai.onnx.ml.CastMap<cast_to = "TO_INT64">(x))", "string", texts) == "int64[1,2] {-7,2}");
  CHECK_THROWS_WITH(run(R"(y = ai.onnx.ml.CastMap<map_form = "SPARSE", max_map = 2>(x))", "string", texts),
                    doctest::Contains("the key 2 is out of range"));
  const std::string vectorize = "y = ai.onnx.ml.DictVectorizer<int64_vocabulary = [0, 1, 2]>(x)";
  CHECK(run(vectorize, "string", texts) == "string[1,3] {-7,,2.5}");
  CHECK(run(vectorize, "float", {keys, Tensor::list(Floats{1, 2})}, true) == "float64[1,3] {2,0,1}");
}

}  // namespace
}  // namespace onnxhone::testing
