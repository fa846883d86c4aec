#include "cli/explanation.h"

#include "cli/format.h"

namespace onnxhone::cli {
namespace {

constexpr size_t listed_nodes = 2;

std::string section(std::string_view heading, std::span<const api::Explanation::Entry> entries) {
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

std::string explanation_text(const api::Explanation& explanation) {
  return section("Rules that fired", explanation.fired) + section("Near matches", explanation.near_matches);
}

}  // namespace onnxhone::cli
