#include "api/text/layers.h"

#include <array>
#include <charconv>

#include "api/text/format.h"

namespace onnxhone::api {
namespace {

// A cosine is nearly always close to 1, so it takes more digits than other figures.
std::string format_cosine(double cosine) {
  std::array<char, 16> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), std::clamp(cosine, -1.0, 1.0),
                                       std::chars_format::fixed, 6)
                             .ptr};
}

std::string label(const Layer& layer) {
  std::string text = layer.value;
  if (layer.candidate_value != layer.value) text += " = " + layer.candidate_value;
  return layer.axes.empty() ? text : text_of(text, " transposed by ", layer.axes);
}

Strings row_of(const Layer& layer) {
  Strings cells{to_text(layer.depth), layer.op_type};
  for (const auto& distance : {layer.accumulated, layer.local}) {
    cells.push_back(distance ? format_number(distance->max_absolute) : "-");
    cells.push_back(distance ? format_number(distance->max_relative) : "-");
  }
  const std::optional<Distance>& whole = layer.accumulated;
  cells.push_back(whole ? format_number(100 * whole->share_differing) + '%' : "-");
  cells.push_back(whole ? format_cosine(whole->cosine) : "-");
  cells.push_back(layer.status == Layer::Status::agrees ? "" : to_text(layer.status));
  cells.push_back(label(layer));
  return cells;
}

std::string origin_of(const Layer& layer) {
  if (layer.op_type.empty()) return "an input or a weight";
  return text_of("from ", layer.node.empty() ? "a node" : "node " + quote(layer.node), " (",
                 printable(layer.op_type), ")");
}

std::string conclusion(const LayerReport& report) {
  const auto count = [&](Layer::Status status) {
    return std::ranges::count(report.layers, status, &Layer::status);
  };
  std::string text = text_of(counted(std::ssize(report.layers), "layer"),
                             report.inputs.empty() ? "" : " on " + printable(report.inputs), ": ",
                             count(Layer::Status::differs), " wrong");
  if (const auto unchecked = count(Layer::Status::unchecked)) text += text_of(", ", unchecked, " unchecked");
  const Layer* first = report.first_difference();
  if (!first) return text + '\n';
  return text_of(text, "\nfirst wrong layer: ", quote(first->value), ", ", origin_of(*first),
                 "\ncause: ", printable(first->cause), "\n");
}

}  // namespace

std::string layer_table(const Verification& verification) {
  if (!verification.layers) return "";
  // Names come last, so that a long one does not push the figures apart.
  Table table("rlrrrrrrll");
  table.add({"node", "operator", "error", "relative", "local error", "relative", "differing", "cosine", "",
             "value"});
  for (const Layer& layer : verification.layers->layers) table.add(row_of(layer));
  return text_of(table.text(), "\n", conclusion(*verification.layers), "\n");
}

}  // namespace onnxhone::api
