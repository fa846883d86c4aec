#include "api/text/graph_tools.h"

#include "api/text/format.h"

namespace onnxhone::api {
namespace {

// As in "3 of 12 nodes".
std::string changed(const std::vector<Renaming::Entry>& entries, std::string_view noun) {
  const auto differs = [](const Renaming::Entry& entry) { return entry.old_name != entry.new_name; };
  return text_of(std::ranges::count_if(entries, differs), " of ", counted(std::ssize(entries), noun));
}

std::string interface_text(const ExtractReport& report) {
  Table table("lll");
  for (const auto& [name, type] : report.inputs) table.add({"input", name, to_text(type)});
  for (const auto& [name, type] : report.outputs) table.add({"output", name, to_text(type)});
  for (const auto& [name, expression] : report.sizes)
    table.add({"size", name, expression.empty() ? "known only when the model runs" : expression});
  return table.text();
}

constexpr size_t most_origins = 10;

// Those that the most sizes depend on.
std::string origins_text(std::vector<ShapesReport::Origin> origins) {
  if (origins.empty()) return "";
  std::ranges::stable_sort(origins, std::greater(), &ShapesReport::Origin::sizes);
  const size_t shown = std::min(origins.size(), most_origins);
  Table table("lrll");
  table.add({"unknown", "sizes", "arises in", "value"});
  for (const auto& [symbol, value, node, op_type, sizes] : std::span(origins).first(shown)) {
    const std::string maker = node.empty() ? op_type : text_of(op_type, " ", node);
    table.add({symbol.empty() ? "(rank)" : symbol, symbol.empty() ? "" : to_text(sizes),
               maker.empty() ? "input" : maker, value});
  }
  const size_t hidden = origins.size() - shown;
  return table.text() + (hidden > 0 ? text_of("and ", hidden, " more, which --json lists\n") : "");
}

std::string result_text(const std::string& output_path, const std::optional<SavedModel>& saved) {
  return output_path.empty() || !saved ? "made a model" : wrote(output_path, *saved);
}

}  // namespace

std::string summary_of(const RenameReport& report, const std::string& output_path) {
  return text_of("renamed ", changed(report.renaming.nodes, "node"), " and ",
                 changed(report.renaming.values, "value"), "\n",
                 output_path.empty() ? "" : wrote(output_path, report.saved) + "\n");
}

std::string summary_of(const ExtractReport& report, const std::string& output_path) {
  return text_of(interface_text(report), "\n", result_text(output_path, report.saved), " with ",
                 report.nodes_after, " of ", counted(report.nodes_before, "node"), "\n");
}

std::string summary_of(const ShapesReport& report, const std::string& output_path) {
  return text_of(result_text(output_path, report.saved), ": ", counted(std::ssize(report.values), "value"),
                 ", ", report.unknown_sizes, " of ", counted(report.sizes, "size"), " unknown",
                 report.unknown_ranks > 0 ? text_of(", and ", counted(report.unknown_ranks, "rank")) : "",
                 "\n", origins_text(report.origins));
}

}  // namespace onnxhone::api
