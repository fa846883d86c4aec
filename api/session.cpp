#include "api/session.h"

#include "api/inputs.h"
#include "ir/clone.h"
#include "ir/name_list.h"

namespace onnxhone::api {
namespace {

size_t position_of(const Values& outputs, const std::string& name) {
  const auto found = std::ranges::find(outputs, name, &Value::name);
  if (found != outputs.end()) return found - outputs.begin();
  Strings names;
  for (const Value* output : outputs) names.push_back(output->name);
  fail("the model has no output ", quote(name), ". Its outputs are: ", some_of(names), ".");
}

}  // namespace

Session::Runner::Runner(const Model& original, int threads)
    : model(clone(original)), interpreter(model, {.threads = threads, .repeated = true}) {}

Session::Session(const Model& model, int threads)
    : model_(clone(model, Cloner::Weights::out_of_files)), threads_(threads) {
  idle_.push_back(take_runner());
}

std::unique_ptr<Session::Runner> Session::take_runner() {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Runner> runner = std::move(idle_.back());
    idle_.pop_back();
    return runner;
  }
  return std::make_unique<Runner>(model_, threads_);
}

std::vector<Datum> Session::run(const Strings& output_names, std::vector<NamedDatum> feeds) {
  std::vector<size_t> positions;
  for (const std::string& name : output_names) positions.push_back(position_of(graph().outputs(), name));
  Strings conversions;
  for (NamedDatum& feed : feeds) convert_to_declared_type(graph(), feed, conversions);
  std::unique_ptr<Runner> runner = take_runner();
  std::vector<Datum> outputs = runner->interpreter.run(feeds);
  {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(runner));
  }
  if (output_names.empty()) return outputs;
  std::vector<Datum> chosen;
  for (const size_t position : positions) chosen.push_back(outputs[position]);
  return chosen;
}

}  // namespace onnxhone::api
