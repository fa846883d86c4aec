#include "verify/inputs.h"

#include <cmath>

#include "interpreter/interpreter.h"
#include "verify/generator.h"

namespace onnxhone {
namespace {

void check_sizes(const Graph& graph, const InputSpec& spec) {
  std::set<std::string> symbols;
  for (const Value* input : graph.inputs()) {
    if (input->constant()) continue;
    map_sizes(*input->stored.type, [&](const Dim& size) {
      if (size.symbol_name()) symbols.insert(*size.symbol_name());
      return size;
    });
  }
  for (const auto& [symbol, size] : spec.sizes) {
    require(symbols.contains(symbol), "--dim: the model's inputs have no size ", quote(symbol),
            ". Their named sizes are: ", symbols.empty() ? "none" : printable(join(symbols, ", ")), ".");
    require(0 <= size && size <= max_symbolic_size, "--dim: ", printable(symbol), " must be from 0 to ",
            max_symbolic_size, ", not ", size, ".");
  }
}

void check_range(const Graph& graph, const std::string& name, const Interval& range) {
  const auto input = std::ranges::find(graph.inputs(), name, &Value::name);
  if (input == graph.inputs().end() || (*input)->constant()) {
    Strings names;
    for (const Value* known : graph.required_inputs()) names.push_back(quote(known->name));
    fail("--range: the model has no input ", quote(name),
         ". Its inputs are: ", names.empty() ? "none" : join(names, ", "), ".");
  }
  const ElementType type = (*input)->stored.type->element;
  require(type != ElementType::string, "--range: the input ", quote(name), " holds strings.");
  require(std::isfinite(range.low) && std::isfinite(range.high), "--range: the bounds of ", quote(name),
          " must be finite.");
  require((is_integer(type) ? std::ceil(range.low) : range.low) <= range.high, "--range: no value of ",
          quote(name), " lies from ", range.low, " to ", range.high, ".");
}

}  // namespace

void check_input_spec(const Model& model, const InputSpec& spec) {
  const Graph& graph = *model.graph;
  check_sizes(graph, spec);
  for (const auto& [name, range] : spec.ranges) check_range(graph, name, range);
  for (const NamedDatum& feed : spec.feeds) {
    require(std::ranges::count(spec.feeds, feed.name, &NamedDatum::name) == 1, "the input ", quote(feed.name),
            " is given twice.");
  }
  given_sizes(graph, spec);
}

std::vector<NamedDatum> generate_inputs(const Model& model, const InputSpec& spec,
                                        const RunOptions& options) {
  check_input_spec(model, spec);
  const auto is_fed = [&](const Value* input) {
    return std::ranges::count(spec.feeds, input->name, &NamedDatum::name) > 0;
  };
  if (spec.ranges.empty() && std::ranges::all_of(model.graph->required_inputs(), is_fed)) return spec.feeds;

  InputGenerator generator(model, spec, {}, options.limits.bytes);
  Interpreter interpreter(model, options);
  std::string first_failure;
  for (; !generator.is_exhausted(); generator.reject()) {
    Draw draw = generator.draw();
    try {
      interpreter.run(draw.feeds);
      return std::move(draw.feeds);
    } catch (const Unsupported&) {
      if (first_failure.empty()) throw;
    } catch (const Error& error) {
      if (first_failure.empty()) first_failure = text_of("On ", draw, ": ", error.what());
    }
  }
  fail("the model fails on all generated inputs.", generator.advice(), "\n", first_failure);
}

}  // namespace onnxhone
