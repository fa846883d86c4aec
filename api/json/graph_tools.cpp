// The reports of expose, rename, extract, infer-shapes and inspect.
#include "api/json.h"
#include "api/json/parts.h"

namespace onnxhone::api {
namespace {

Json value_json(const NamedType& value) {
  const auto& [name, type] = value;
  if (type.kind != Type::Kind::tensor || !type.shape)
    return {{"name", name}, {"type", to_text(type)}, {"shape", nullptr}};
  Json shape = Json::array();
  for (const Dim& size : *type.shape)
    shape.push_back(size.is_constant() ? Json(*size.constant())
                                       : or_null(size.is_known() ? to_text(size) : ""));
  return {{"name", name}, {"type", to_text(type.element)}, {"shape", shape}};
}

Json origin_json(const ShapesReport::Origin& origin) {
  return {{"symbol", or_null(origin.symbol)},
          {"value", origin.value},
          {"node", or_null(origin.node)},
          {"op_type", or_null(origin.op_type)},
          {"sizes", origin.sizes}};
}

Json heavy_json(const Inspection::HeavyNode& node) {
  const bool is_lower_bound = node.multiply_adds.is_lower_bound || node.bytes_read.is_lower_bound ||
                              node.bytes_written.is_lower_bound;
  return {{"position", node.position},
          {"name", node.name},
          {"op_type", node.op_type},
          {"output", node.output},
          {"multiply_adds", node.multiply_adds.value},
          {"bytes_read", node.bytes_read.value},
          {"bytes_written", node.bytes_written.value},
          {"is_lower_bound", is_lower_bound}};
}

Json inspection_json(const Inspection& model) {
  Json weights = Json::object();
  for (const auto& [type, kind] : model.weights)
    weights[type] = {{"tensors", kind.tensors}, {"elements", kind.elements}, {"bytes", kind.bytes}};
  Strings lower_bounds;
  if (model.multiply_adds.is_lower_bound) lower_bounds.emplace_back("multiply_adds");
  if (model.peak_activation_bytes.is_lower_bound) lower_bounds.emplace_back("peak_activation_bytes");
  return {{"path", model.path},
          {"producer", or_null(model.producer)},
          {"ir_version", model.ir_version},
          {"opsets", model.opsets},
          {"inputs", list_of(model.inputs, value_json)},
          {"outputs", list_of(model.outputs, value_json)},
          {"operators", model.operators},
          {"nodes", model.nodes},
          {"parameters", model.parameters},
          {"weight_bytes", model.weight_bytes},
          {"weights", weights},
          {"file_bytes", model.file_bytes},
          {"assumed_sizes", model.assumed_sizes},
          {"multiply_adds", model.multiply_adds.value},
          {"multiply_adds_formula", or_null(model.multiply_adds_formula)},
          {"peak_activation_bytes", model.peak_activation_bytes.value},
          {"lower_bounds", lower_bounds},
          {"lower_bound_reasons", model.lower_bound_reasons},
          {"heaviest", list_of(model.heaviest, heavy_json)},
          {"unsupported", model.unsupported},
          {"conflicts", model.conflicts}};
}

}  // namespace

std::string to_json(const ExposeReport& report) {
  return document("expose",
                  {{"outputs", list_of(report.outputs, value_json)},
                   {"added", report.added},
                   {"left_out", report.left_out},
                   {"data_file", data_file_json(report.saved)}},
                  report.notes);
}

std::string to_json(const RenameReport& report) {
  Json fields = renaming_json(report.renaming);
  fields["data_file"] = or_null(report.saved.data_path);
  return document("rename", fields, report.notes);
}

std::string to_json(const ExtractReport& report) {
  Json sizes = Json::object();
  for (const auto& [name, expression] : report.sizes) sizes[name] = or_null(expression);
  return document("extract",
                  {{"inputs", list_of(report.inputs, value_json)},
                   {"outputs", list_of(report.outputs, value_json)},
                   {"sizes", sizes},
                   {"nodes_before", report.nodes_before},
                   {"nodes_after", report.nodes_after},
                   {"data_file", data_file_json(report.saved)}},
                  report.notes);
}

std::string to_json(const ShapesReport& report) {
  return document("infer-shapes",
                  {{"sizes", report.sizes},
                   {"unknown_sizes", report.unknown_sizes},
                   {"unknown_ranks", report.unknown_ranks},
                   {"origins", list_of(report.origins, origin_json)},
                   {"values", list_of(report.values, value_json)},
                   {"data_file", data_file_json(report.saved)}},
                  report.notes);
}

std::string to_json(const InspectReport& report) {
  return document("inspect", {{"models", list_of(report.models, inspection_json)}}, report.notes);
}

}  // namespace onnxhone::api
