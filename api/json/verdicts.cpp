// The reports that have a verdict: those of verify, optimize and import.
#include "api/json.h"
#include "api/json/parts.h"

namespace onnxhone::api {
namespace {

Json trial_json(const Trial& trial) {
  return {{"inputs", trial.inputs}, {"skipped", or_null(trial.skipped)}};
}

Json output_json(const OutputError& output) {
  return {{"name", output.name},
          {"agrees", output.agrees},
          {"max_absolute_error", output.max_absolute},
          {"max_relative_error", output.max_relative},
          {"error_ratio", or_null(output.error_ratio)}};
}

Json distance_json(const std::optional<Distance>& distance) {
  if (!distance) return {};
  return {{"max_absolute_error", distance->max_absolute},
          {"max_relative_error", distance->max_relative},
          {"relative_rms", distance->relative_rms},
          {"share_differing", distance->share_differing},
          {"cosine", distance->cosine}};
}

Json layer_json(const Layer& layer) {
  return {{"value", layer.value},
          {"candidate_value", layer.candidate_value},
          {"node", layer.node},
          {"op_type", layer.op_type},
          {"depth", layer.depth},
          {"type", layer.type},
          {"pairing", to_text(layer.pairing)},
          {"axes", layer.axes},
          {"status", to_text(layer.status)},
          {"cause", or_null(layer.cause)},
          {"accumulated", distance_json(layer.accumulated)},
          {"local", distance_json(layer.local)},
          {"error_ratio", or_null(layer.error_ratio)},
          {"noise", or_null(layer.noise)},
          {"nodes", layer.nodes},
          {"candidate_nodes", layer.candidate_nodes},
          {"values", layer.values}};
}

Json verification_json(const Verification& verification) {
  const auto if_compared = [&](double error) { return verification.outputs.empty() ? Json() : Json(error); };
  const std::optional<LayerReport>& layers = verification.layers;
  const Layer* first = layers ? layers->first_difference() : nullptr;
  return {{"verdict", to_text(verification.verdict)},
          {"reason", or_null(verification.reason)},
          {"partial", verification.partial},
          {"max_absolute_error", if_compared(verification.max_absolute_error)},
          {"max_relative_error", if_compared(verification.max_relative_error)},
          {"error_ratio", or_null(verification.error_ratio)},
          {"outputs", list_of(verification.outputs, output_json)},
          {"trials", list_of(verification.trials, trial_json)},
          {"first_difference", first ? layer_json(*first) : Json()},
          {"layer_inputs", layers ? Json(layers->inputs) : Json()},
          {"layers", layers ? list_of(layers->layers, layer_json) : Json()}};
}

Json entry_json(const Explanation::Entry& entry) {
  Json json{{"rule", entry.rule}};
  if (!entry.reason.empty()) json["reason"] = entry.reason;
  json["nodes"] = entry.nodes;
  return json;
}

Json explanation_json(const Explanation& explanation) {
  return {{"fired", list_of(explanation.fired, entry_json)},
          {"near_matches", list_of(explanation.near_matches, entry_json)}};
}

Json leftover_json(const Leftover& leftover) {
  return {{"node", leftover.node},
          {"op", leftover.op},
          {"output", leftover.output},
          {"rule", leftover.rule},
          {"reason", leftover.reason}};
}

Json repair_json(const Repair& repair) {
  return {{"rule", repair.ban.rule},
          {"node", repair.node},
          {"cause", repair.cause},
          {"skip", ban_text(repair.ban)}};
}

Json optimization_json(const OptimizeReport& report) {
  Json fields = verification_json(report.verification);
  fields.update({{"accepted", report.accepted},
                 {"ops_before", report.ops_before},
                 {"ops_after", report.ops_after},
                 {"rewrites", report.rewrites},
                 {"repairs", list_of(report.repair.repairs, repair_json)},
                 {"repair_failure", or_null(report.repair.failure)},
                 {"profile", report.profile},
                 {"explanation", report.explanation ? explanation_json(*report.explanation) : Json()},
                 {"not_lowered", report.not_lowered ? list_of(*report.not_lowered, leftover_json) : Json()},
                 {"renamed", report.renaming ? renaming_json(*report.renaming) : Json()},
                 {"bytes_before", report.bytes_before},
                 {"bytes_after", report.saved ? Json(report.saved->bytes) : Json()},
                 {"data_file", data_file_json(report.saved)},
                 {"optimize_ms", report.optimize_ms},
                 {"verify_ms", or_null(report.verify_ms)}});
  return fields;
}

}  // namespace

std::string to_json(const Verification& verification) {
  return document("verify", verification_json(verification), verification.notes);
}

std::string to_json(const OptimizeReport& report) {
  return document("optimize", optimization_json(report), report.notes);
}

std::string to_json(const ImportReport& report) {
  Strings checked;
  if (report.against) checked.emplace_back("translation");
  if (report.optimization.verify_ms) checked.emplace_back("optimization");
  Json fields = optimization_json(report.optimization);
  fields.update(verification_json(report.verification()));
  fields.update({{"verdict_covers", checked},
                 {"from", report.from},
                 {"source_ops", report.source_ops},
                 {"against", report.against ? verification_json(*report.against) : Json()}});
  return document("import", fields, report.optimization.notes);
}

}  // namespace onnxhone::api
