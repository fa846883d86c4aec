#include "api/text/explanation.h"

#include "api/text/format.h"

namespace onnxhone::api {
namespace {

constexpr size_t listed_nodes = 2;
// Up to this many are all listed.
constexpr size_t few_leftovers = 12;

std::string section(std::string_view heading, std::span<const Explanation::Entry> entries) {
  std::string text = text_of(heading, entries.empty() ? ": none\n" : ":\n");
  for (const auto& [rule, reason, nodes] : entries) {
    const size_t listed = std::min(nodes.size(), listed_nodes);
    text += text_of("  ", rule, ", ", counted(std::ssize(nodes), "time"), reason.empty() ? "" : ": ", reason,
                    "\n      at ", join(std::span(nodes).first(listed), ", "),
                    listed < nodes.size() ? text_of(" and ", nodes.size() - listed, " more") : "", "\n");
  }
  return text + '\n';
}

}  // namespace

std::string explanation_text(const Explanation& explanation) {
  return section("Rules that fired", explanation.fired) + section("Near matches", explanation.near_matches);
}

std::string leftovers_text(std::span<const Leftover> leftovers) {
  if (leftovers.empty()) return "Not lowered: none\n\n";
  const size_t most = leftovers.size() <= few_leftovers ? few_leftovers : listed_nodes;
  std::string text = text_of("Not lowered, ", counted(std::ssize(leftovers), "node"), ":\n");
  bool is_cut = false;
  for (const auto& [op, reason, nodes] : gathered(leftovers)) {
    text += text_of("  ", nodes.size(), " ", op, ": ", reason, "\n");
    for (const std::string& node : std::span(nodes).first(std::min(nodes.size(), most)))
      text += text_of("      ", node, "\n");
    if (nodes.size() <= most) continue;
    text += text_of("      and ", nodes.size() - most, " more\n");
    is_cut = true;
  }
  return text + (is_cut ? "  --json FILE lists them all, under \"not_lowered\".\n\n" : "\n");
}

}  // namespace onnxhone::api
