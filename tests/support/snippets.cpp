#include "tests/support/snippets.h"

#include "interpreter/inference.h"
#include "ir/convert.h"
#include "ir/load.h"

namespace onnxhone::testing {
namespace {

std::string elements_text(const Tensor& tensor) {
  if (tensor.type() == ElementType::string) return join(tensor.values<std::string>(), ",");
  if (tensor.type() == ElementType::uint64) return join(tensor.values<uint64_t>(), ",");
  return is_float(tensor.type()) ? join(to_doubles(tensor), ",") : join(to_ints(tensor), ",");
}

std::string describe(const Fact& fact) {
  const auto without_anonymous = [](const Dim& size) { return size.is_nameable() ? size : Dim::unknown(); };
  if (fact.constant) return testing::describe(converted(fact.constant, fact.constant.type()));
  std::string text = to_text(map_sizes(fact.type, without_anonymous));
  Dims elements;
  std::ranges::transform(fact.elements, std::back_inserter(elements), without_anonymous);
  return elements.empty() ? text : text_of(text, " {", join(elements, ","), "}");
}

std::string run(int opset, std::string_view nodes, std::string_view inputs, bool float64) {
  try {
    Model model = snippet(opset, nodes, inputs);
    const std::vector<Datum> results = Interpreter(model, {.float64 = float64}).run({});
    Inference(model).infer_model();
    Strings texts;
    for (size_t i = 0; i < results.size(); ++i) {
      const Type& inferred = model.graph->outputs()[i]->type();
      require(float64 || !conflict(inferred, type_of(results[i])), results[i], " was inferred as ", inferred);
      texts.push_back(testing::describe(results[i]));
    }
    return join(texts, "; ");
  } catch (const Error& failure) {
    return text_of("error: ", failure.what());
  }
}

}  // namespace

Model snippet(int opset, std::string_view nodes, std::string_view inputs) {
  Model model =
      parse_model(text_of(R"(<ir_version: 3, opset_import: ["" : )", opset,
                          R"(, "ai.onnx.ml" : 4, "ai.onnx.preview" : 1, "ai.onnx.preview.training" : 1,)",
                          R"( "com.microsoft" : 1, "custom" : 1]> g ()", inputs, ") => () {", nodes, "}"));
  for (const Value* output : model.graph->nodes().back().outputs()) {
    if (!output->name.empty()) model.graph->add_output(*output);
  }
  return model;
}

std::string describe(const Datum& datum) {
  if (datum.is_nothing()) return "none";
  if (datum.is_tensor()) return text_of(datum.tensor(), " {", elements_text(datum.tensor()), "}");
  if (datum.is_map()) return text_of(describe(datum.map().keys), " -> ", describe(datum.map().values));
  Strings items;
  for (const Datum& item : datum.sequence().items) items.push_back(describe(item));
  return text_of("(", join(items, ", "), ")");
}

std::string evaluate(int opset, std::string_view nodes, std::string_view inputs) {
  return run(opset, nodes, inputs, false);
}

std::string evaluate_in_float64(int opset, std::string_view nodes, std::string_view inputs) {
  return run(opset, nodes, inputs, true);
}

std::string infer(int opset, std::string_view nodes, std::string_view inputs) {
  try {
    Model model = snippet(opset, nodes, inputs);
    Inference inference(model);
    inference.infer_model();
    if (!inference.conflicts().empty()) fail(inference.conflicts().front());
    Strings texts;
    for (const Value* output : model.graph->outputs()) texts.push_back(describe(output->fact));
    return join(texts, "; ");
  } catch (const Error& failure) {
    return text_of("error: ", failure.what());
  }
}

bool operator==(const std::string& result, const ErrorPart& expected) {
  return result.starts_with("error: ") && result.find(expected.part) != std::string::npos;
}

}  // namespace onnxhone::testing
