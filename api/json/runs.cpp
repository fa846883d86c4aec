// The reports that list the data of a run: those of run, bench and reduce.
#include "api/json.h"
#include "api/json/parts.h"

namespace onnxhone::api {
namespace {

Json datum_json(const NamedDatum& named) {
  const auto& [name, datum] = named;
  if (!datum.is_tensor()) return {{"name", name}, {"type", to_text(type_of(datum))}, {"shape", nullptr}};
  return {{"name", name}, {"type", to_text(datum.tensor().type())}, {"shape", datum.tensor().shape()}};
}

Json node_effort_json(const NodeEffort& node) {
  return {{"name", node.name},       {"op_type", node.op_type},
          {"output", node.output},   {"inputs", node.inputs},
          {"outputs", node.outputs}, {"calls", node.calls},
          {"ms", node.ms},           {"multiply_adds", node.multiply_adds},
          {"bytes", node.bytes}};
}

Json operator_effort_json(const OperatorEffort& op) {
  return {{"op_type", op.op_type},
          {"nodes", op.nodes},
          {"ms", op.ms},
          {"multiply_adds", op.multiply_adds},
          {"bytes", op.bytes}};
}

Json reduced_json(const ReducedModel& model) {
  return {{"path", model.path},
          {"nodes_before", model.nodes_before},
          {"nodes_after", model.nodes_after},
          {"operators", model.operators},
          {"bytes", model.bytes}};
}

}  // namespace

std::string to_json(const RunReport& report) {
  return document("run",
                  {{"inputs", list_of(report.inputs, datum_json)},
                   {"outputs", list_of(report.outputs, datum_json)},
                   {"run_ms", report.run_ms}},
                  report.notes);
}

std::string to_json(const BenchReport& report) {
  return document("bench",
                  {{"median_ms", report.median_ms},
                   {"min_ms", report.min_ms},
                   {"max_ms", report.max_ms},
                   {"first_ms", report.first_ms},
                   {"runs", report.runs},
                   {"threads", report.threads},
                   {"instruction_set", report.instruction_set},
                   {"multiply_adds", report.multiply_adds},
                   {"inputs", list_of(report.inputs, datum_json)},
                   {"operators", list_of(report.operators, operator_effort_json)},
                   {"nodes", list_of(report.nodes, node_effort_json)}},
                  report.notes);
}

std::string to_json(const ReduceReport& report) {
  return document("reduce",
                  {{"models", list_of(report.models, reduced_json)},
                   {"inputs", list_of(report.inputs, datum_json)},
                   {"fault", report.fault},
                   {"reproduce", report.reproduce},
                   {"tries", report.tries}},
                  report.notes);
}

}  // namespace onnxhone::api
