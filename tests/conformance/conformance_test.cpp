// Runs ONNX's backend tests, as given and optimized, and holds what inference claims against the values of
// each run.
//
//   ONNXHONE_CONFORMANCE=conv,pool build/test_conformance
//
// runs only the models with one of these words in their names.
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>
#include <sstream>

#include <doctest/doctest.h>

#include "interpreter/inference.h"
#include "interpreter/semantics.h"
#include "ir/clone.h"
#include "ir/load.h"
#include "ir/save.h"
#include "ir/tensor_files.h"
#include "optimizer/optimize.h"
#include "optimizer/profiles.h"
#include "tests/conformance/comparison.h"

namespace onnxhone::testing {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> folders_in(const fs::path& parent) {
  std::set<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    if (entry.is_directory()) folders.insert(entry.path());
  }
  return folders;
}

const char* filter() { return std::getenv("ONNXHONE_CONFORMANCE"); }

bool is_selected(const std::string& name) {
  if (!filter()) return true;
  std::istringstream words(filter());
  for (std::string word; std::getline(words, word, ',');) {
    if (name.find(word) != std::string::npos) return true;
  }
  return false;
}

std::vector<fs::path> selected_models() {
  std::vector<fs::path> models;
  for (const char* suite : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
    for (const fs::path& folder : folders_in(fs::path(ONNXHONE_CONFORMANCE_DATA) / suite)) {
      if (is_selected(folder.filename())) models.push_back(folder);
    }
  }
  return models;
}

// The values of the main graph, in the order of the run.
class Recorder : public Observer {
 public:
  void after(const Node& node, std::span<Datum> results) override {
    for (int i = 0; i < node.output_count() && !node.graph().owner(); ++i) {
      if (node.has_output(i)) values.emplace_back(&node.output(i), results[i]);
    }
  }

  std::vector<std::pair<const Value*, Datum>> values;
};

// What inference is told of an input.
enum class Given { shape, constant, symbols };

struct Scenario {
  const char* name;
  Given first_input, other_inputs;
};

void check_inference(Model& model, std::span<const NamedDatum> feeds, const Recorder& run,
                     Scenario scenario) {
  SymbolValues symbols;
  const Values inputs = model.graph->required_inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    Value& input = model.graph->edit(*inputs[i]);
    if (input.stored.type->kind != Type::Kind::tensor) continue;
    const Tensor& tensor = feeds[i].datum.tensor();
    const Given given = i == 0 ? scenario.first_input : scenario.other_inputs;
    input.fact = given == Given::constant ? Fact::of(tensor) : Fact{};
    input.stored.type = type_of(tensor);
    for (int axis = 0; axis < tensor.rank() && given == Given::symbols; ++axis) {
      const Dim symbol = Dim::symbol(text_of(input.name, ".", axis));
      input.stored.type->shape->at(axis) = symbol;
      symbols.bind(symbol, tensor.dim(axis));
    }
  }
  Inference inference(model);
  inference.infer_model();
  if (!inference.conflicts().empty()) fail(inference.conflicts().front());
  for (const auto& [value, datum] : run.values)
    in_context([&] { return to_text(*value->producer()); },
               [&] { symbols.require_true(value->fact, datum); });
}

void check_outputs(const Model& model, std::span<const NamedDatum> feeds,
                   std::span<const NamedDatum> expected) {
  const std::vector<Datum> results = Interpreter(model).run(feeds);
  require(results.size() == expected.size(), "a recorded output is missing");
  // Recorded random numbers come from NumPy's generator.
  const bool deterministic = std::ranges::all_of(
      model.graph->nodes(), [&](const Node& node) { return is_deterministic(model, node); });
  for (size_t i = 0; i < results.size(); ++i) {
    const Datum& recorded = expected[i].datum;
    in_context([&] { return "output " + quote(expected[i].name); },
               [&] {
                 if (deterministic) return require_close(results[i], recorded);
                 require(to_text(results[i]) == to_text(recorded), "it is ", results[i], ", not ", recorded);
               });
  }
}

void check_optimized(const Model& original, const Profile& profile, std::span<const NamedDatum> feeds,
                     std::span<const NamedDatum> expected) {
  Model model = clone(original);
  const Rules rules = profile.rules();
  require(optimize(model, {.threads = 1, .rules = &rules}).converged, "the rules do not settle");
  check_outputs(deserialize_model(serialize_model(model)), feeds, expected);
}

void check_data_set(const fs::path& data_set) {
  Model model = load_model(data_set.parent_path() / "model.onnx");
  const auto feeds = read_test_data(data_set, TestData::input, model.graph->required_inputs());
  const auto expected = read_test_data(data_set, TestData::output, model.graph->outputs());
  check_outputs(model, feeds, expected);
  for (const Profile& profile : profiles()) {
    in_context([&] { return text_of("after optimize --profile ", profile.name); },
               [&] { check_optimized(model, profile, feeds, expected); });
  }

  // A run of its own, since no buffer is reused while all values are held.
  Recorder run;
  Interpreter(model).run(feeds, &run);
  using enum Given;
  for (const Scenario scenario : {Scenario{"static sizes", shape, shape},
                                  {"constant inputs", constant, constant},
                                  {"symbolic sizes", symbols, symbols},
                                  {"symbolic sizes and constant parameters", symbols, constant}}) {
    in_context([&] { return text_of("inference with ", scenario.name); },
               [&] { check_inference(model, feeds, run, scenario); });
  }
}

bool is_left_out(const Node* node) { return node->is(Op::ImageDecoder) || node->op_type() == "Gradient"; }

TEST_CASE("models give their recorded outputs, also when optimized, and inference holds") {
  const std::vector<fs::path> models = selected_models();
  REQUIRE_FALSE(models.empty());
  int passed = 0, skipped = 0;
  for (const fs::path& folder : models) {
    const std::string name = folder.filename();
    INFO(name);
    try {
      const Model model = load_model(folder / "model.onnx");
      if (std::ranges::any_of(unsupported_nodes(model), is_left_out)) {
        ++skipped;
        continue;
      }
      for (const fs::path& data_set : folders_in(folder)) check_data_set(data_set);
      ++passed;
    } catch (const std::exception& error) {
      FAIL_CHECK(text_of(name, ": ", error.what()));
    }
  }
  std::cout << passed << " passed, " << models.size() - passed - skipped << " failed, " << skipped
            << " skipped\n";
}

}  // namespace
}  // namespace onnxhone::testing
