#include "api/session.h"

#include "api/inputs.h"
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

Session::Session(Model model, int threads)
    : model_(std::move(model)), interpreter_(model_, {.threads = threads, .repeated = true}) {}

std::vector<Datum> Session::run(const Strings& output_names, std::vector<NamedDatum> feeds) {
  std::vector<size_t> positions;
  for (const std::string& name : output_names) positions.push_back(position_of(graph().outputs(), name));
  Strings conversions;
  for (NamedDatum& feed : feeds) convert_to_declared_type(graph(), feed, conversions);
  const std::scoped_lock lock(mutex_);
  std::vector<Datum> outputs = interpreter_.run(feeds);
  if (output_names.empty()) return outputs;
  std::vector<Datum> chosen;
  for (const size_t position : positions) chosen.push_back(outputs[position]);
  return chosen;
}

}  // namespace onnxhone::api
