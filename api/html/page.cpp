#include "api/html/page.h"

#include <array>
#include <cmath>
#include <fstream>

#include <nlohmann/json.hpp>

#include "api/html/frame.h"
#include "api/html/neighbourhood.h"
#include "api/text/optimization.h"
#include "api/totals.h"

namespace onnxhone::api {
namespace {

using Json = nlohmann::json;

// JSON has no NaN or infinity, so they go as the strings that JavaScript's Number() reads.
Json number(std::optional<double> value) {
  if (!value) return nullptr;
  if (std::isfinite(*value)) return *value;
  return std::isnan(*value) ? "NaN" : *value > 0 ? "Infinity" : "-Infinity";
}

// A message keeps its line ends.
Json lines(std::string_view message) {
  Json list = Json::array();
  while (!message.empty()) {
    const size_t end = std::min(message.find('\n'), message.size());
    list.push_back(printable(message.substr(0, end)));
    message.remove_prefix(std::min(end + 1, message.size()));
  }
  return list;
}

Json describe(const std::string& note) { return lines(note); }

Json describe(const Trial& trial) {
  return {{"inputs", printable(trial.inputs)}, {"skipped", lines(trial.skipped)}};
}

Json describe(const OutputError& output) {
  return {{"name", printable(output.name)},
          {"agrees", output.agrees},
          {"absolute", number(output.max_absolute)},
          {"relative", number(output.max_relative)},
          {"ratio", number(output.error_ratio)}};
}

Json describe(const std::optional<Distance>& distance) {
  if (!distance) return nullptr;
  return {{"absolute", number(distance->max_absolute)},
          {"relative", number(distance->max_relative)},
          {"rms", number(distance->relative_rms)},
          {"share", number(distance->share_differing)},
          {"cosine", number(distance->cosine)}};
}

Json describe(const Layer& layer) {
  return {{"value", printable(layer.value)},
          {"partner", printable(layer.candidate_value)},
          {"node", printable(layer.node)},
          {"op", printable(layer.op_type)},
          {"depth", layer.depth},
          {"type", printable(layer.type)},
          {"pairing", to_text(layer.pairing)},
          {"axes", layer.axes},
          {"status", to_text(layer.status)},
          {"cause", printable(layer.cause)},
          {"accumulated", describe(layer.accumulated)},
          {"local", describe(layer.local)},
          {"ratio", number(layer.error_ratio)},
          {"noise", number(layer.noise)}};
}

Json describe(const Box& box) {
  constexpr std::array roles{"context", "suspect", "unmatched"};
  Json details = Json::array();
  for (const auto& [name, text, differs] : box.details)
    details.push_back({{"name", printable(name)}, {"text", printable(text)}, {"differs", differs}});
  return {{"op", printable(box.op_type)}, {"value", printable(box.value)},
          {"type", printable(box.type)},  {"role", roles.at(static_cast<size_t>(box.role))},
          {"wrong", box.is_wrong},        {"details", details},
          {"sources", box.sources}};
}

Json describe(const OpCounts::value_type& count) {
  return Json::array({printable(count.first), count.second});
}

template <class Items>
Json list_of(const Items& items) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

Json describe(const Excerpt& excerpt) {
  return {{"boxes", list_of(excerpt.boxes)}, {"omitted", excerpt.omitted}};
}

Json common_data(const Verification& verification, const std::optional<Neighbourhood>& neighbourhood,
                 const PageLabels& labels) {
  Json data{{"original", printable(labels.original)},
            {"candidate", printable(labels.candidate)},
            {"verdict", to_text(verification.verdict)},
            {"reason", lines(verification.reason)},
            {"trials", list_of(verification.trials)},
            {"outputs", list_of(verification.outputs)},
            {"absolute", number(verification.max_absolute_error)},
            {"relative", number(verification.max_relative_error)},
            {"ratio", number(verification.error_ratio)},
            {"layers", Json::array()}};
  if (verification.layers) {
    data["layers"] = list_of(verification.layers->layers);
    data["layerInputs"] = printable(verification.layers->inputs);
  }
  if (neighbourhood)
    data["excerpts"] = Json::array({describe(neighbourhood->original), describe(neighbourhood->candidate)});
  return data;
}

// Only a '<' can end a script element or open a comment in it, and JSON has that sign only within strings.
std::string page_with(const Json& data) {
  std::string page(page_before_data);
  for (const char sign : data.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace)) {
    page += sign == '<' ? "\\u003c" : std::string_view(&sign, 1);
  }
  return page.append(page_after_data);
}

}  // namespace

std::string to_html(const Verification& verification, const Model& original, const Model* candidate,
                    const PageLabels& labels) {
  Json data = common_data(verification, neighbourhood_of(verification, original, candidate), labels);
  data["command"] = "verify";
  data["notes"] = list_of(verification.notes);
  data["opsBefore"] = list_of(ops_of(original));
  if (candidate) data["opsAfter"] = list_of(ops_of(*candidate));
  return page_with(data);
}

std::string to_html(const OptimizeReport& report, const PageLabels& labels) {
  Json data = common_data(report.verification, report.neighbourhood, labels);
  data["command"] = "optimize";
  data["notes"] = list_of(report.notes);
  if (!report.repair.repairs.empty()) data["notes"].push_back(lines(repairs_text(report.repair)));
  if (!report.repair.failure.empty()) data["notes"].push_back(lines(report.repair.failure));
  data["opsBefore"] = list_of(report.ops_before);
  data["opsAfter"] = list_of(report.ops_after);
  data["rewrites"] = list_of(report.rewrites);
  data["accepted"] = report.accepted;
  return page_with(data);
}

bool is_html_file(const std::string& path) {
  std::string start(page_before_data.find('\n'), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return page_before_data.starts_with(start);
}

}  // namespace onnxhone::api
