#include "verify/reduce/trace.h"

#include "interpreter/inference.h"
#include "interpreter/meter.h"
#include "interpreter/step.h"
#include "ir/clone.h"
#include "ir/cut.h"
#include "ir/hash.h"
#include "verify/nodes.h"
#include "verify/sampler.h"

namespace onnxhone {

Trace::Trace(const Model& model, std::span<const NamedDatum> feeds, int threads, const RunLimits& limits)
    : model_(clone(model)),
      engine_(model_, {.threads = threads, .isa = tuned::Isa::baseline, .limits = limits}) {
  Inference(model_).infer_model();
  for (const Value* input : graph().inputs()) {
    const auto feed = std::ranges::find(feeds, input->name, &NamedDatum::name);
    if (feed == feeds.end()) continue;
    fed_.push_back(input);
    learn(*input, kept_[input] = feed->datum);
  }
  run(main_nodes(model_), {});
}

bool Trace::can_cut(const Value& value) const {
  return real_types_.contains(&value) && is_complete(type_at_cut(value));
}

Type Trace::real_type(const Value& value) const {
  const Type declared = type_at_cut(value);
  const auto real = real_types_.find(&value);
  return real != real_types_.end() && declared.kind == Type::Kind::tensor ? real->second : declared;
}

std::vector<NamedDatum> Trace::data(const Values& values) {
  Cut rest{.outputs = values};
  for (const auto& [value, datum] : kept_) rest.inputs.push_back(value);
  run(reach_of(graph(), rest).nodes, values);
  std::vector<NamedDatum> named;
  for (const Value* value : values) {
    require(kept_.contains(value), "cannot compute ", quote(value->name), ": ", obstacle_);
    named.push_back({value->name, kept_.at(value)});
  }
  return named;
}

void Trace::run(std::span<const Node* const> nodes, const Values& wanted) {
  std::unordered_map<const Value*, int> reads_left;
  for (const Value* value : wanted) ++reads_left[value];
  for (const Node* node : nodes) {
    for (const Value* operand : Step::operands_of(*node)) ++reads_left[operand];
  }
  Data live = kept_;
  for (const Node* node : nodes) {
    run(*node, live);
    for (const Value* result : node->outputs()) {
      if (live.contains(result)) learn(*result, live.at(result));
      if (reads_left[result] == 0) live.erase(result);
    }
    for (const Value* operand : Step::operands_of(*node)) {
      if (--reads_left[operand] == 0) live.erase(operand);
    }
  }
  for (const Value* value : wanted) kept_.insert(live.extract(value));
}

void Trace::run(const Node& node, Data& live) {
  try {
    std::vector<Datum> operands;
    for (const Value* operand : Step::operands_of(node)) {
      if (const auto found = live.find(operand); found != live.end()) {
        operands.push_back(found->second);
      } else {
        require(!operand || operand->initializer(), "an operand of ", node, " has no data");
        operands.push_back(operand ? Datum(*operand->initializer()) : Datum());
      }
    }
    std::vector<Datum> results = evaluate(node, std::move(operands));
    for (int i = 0; i < node.output_count(); ++i) {
      if (node.has_output(i)) live[&node.output(i)] = std::move(results[i]);
    }
  } catch (const Error& error) {
    if (obstacle_.empty()) obstacle_ = error.what();
    for (const Value* result : node.outputs()) make_up(*result, live);
  }
}

std::vector<Datum> Trace::evaluate(const Node& node, std::vector<Datum> operands) {
  Meter meter(engine_.options.limits.multiply_adds);
  engine_.begin_run(&meter);
  std::vector<Datum> results(node.output_count());
  Step(engine_, node, std::vector<bool>(operands.size(), true)).run(operands, results);
  return results;
}

void Trace::make_up(const Value& value, Data& live) {
  const Type type = map_sizes(real_type(value), [&](const Dim& size) {
    if (size.is_constant()) return size;
    const auto seen = sizes_.find(to_text(size));
    return Dim(seen == sizes_.end() ? 1 : seen->second);
  });
  if (value.name.empty() || !is_complete(type)) return;
  // Integers are 0, which is the likeliest to be a valid index.
  const Sampler::Settings settings{.seed = hash_of_bytes(std::span(value.name)), .style = ValueStyle::zeros};
  const Strings no_words;
  try {
    live[&value] =
        Sampler(settings, sizes_, no_words, engine_.options.limits.bytes).sample(type, {}, nullptr);
  } catch (const Error&) {
    return;  // Then no part ends at this value.
  }
}

void Trace::learn(const Value& value, const Datum& datum) {
  const Type real = type_of(datum);
  if (!real_types_.emplace(&value, real).second) return;
  const Type declared = type_at_cut(value);
  if (!is_complete(declared) || (!datum.is_nothing() && conflict(declared, real))) {
    // The sizes may be others in another run.
    model_.graph->edit(value).fact.type = map_sizes(real, [](const Dim&) { return Dim::unknown(); });
  } else if (declared.shape && datum.is_tensor()) {
    for (int64_t axis = 0; const Dim& size : *declared.shape) {
      if (size.symbol_name()) sizes_.emplace(*size.symbol_name(), datum.tensor().dim(axis));
      ++axis;
    }
  }
}

}  // namespace onnxhone
