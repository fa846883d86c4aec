#include "api/rules.h"

#include "api/json.h"
#include "api/text/format.h"
#include "cli/console.h"
#include "cli/options.h"

namespace onnxhone::cli {
namespace {

constexpr const char* epilogue = R"(Examples:
  onnxhone rules
  onnxhone optimize model.onnx -o optimized.onnx --skip weights,merge-reshapes)";

constexpr const char* page_head = R"(# Rules

`onnxhone optimize` applies the rules of a profile until none fires. `--skip` and `--only` take the names of rules
and of families, and `--explain` says what fired ([command line](command-line.md#choosing-rules)). A rule fires only
where its conditions are shown to hold for every valid input.

This page is the output of `onnxhone rules --markdown`.

| Profile | Rules |
|---|---|
)";

std::string rule_table(const api::RuleList& list) {
  api::Table table("llll"), legend("ll");
  table.add({"rule", "family", "profiles", "formula"});
  for (const api::RuleEntry& rule : list.rules)
    table.add({rule.name, rule.family, join(rule.profiles, ","), rule.formula});
  for (const auto& [name, summary] : list.profiles) legend.add({name, summary});
  return text_of(table.text(), "\n", legend.text(), "\n", api::counted(std::ssize(list.rules), "rule"), "\n");
}

// A bar would end the cell, even within code.
std::string code_cell(std::string_view text) {
  std::string cell = "`";
  for (const char letter : text) cell += letter == '|' ? "\\|" : std::string(1, letter);
  return cell + '`';
}

std::string rule_page(const api::RuleList& list) {
  std::string page = page_head;
  for (const auto& [name, summary] : list.profiles) page += text_of("| ", name, " | ", summary, " |\n");
  std::string_view family;
  for (const api::RuleEntry& rule : list.rules) {
    if (rule.family != family)
      page += text_of("\n## ", rule.family, "\n\n| Rule | Formula | Profiles |\n|---|---|---|\n");
    family = rule.family;
    page +=
        text_of("| ", rule.name, " | ", code_cell(rule.formula), " | ", join(rule.profiles, ", "), " |\n");
  }
  return page;
}

class ListRules : public Command {
 public:
  Usage usage() override {
    return {"rules",
            "List the rules of optimize, with their families, formulas and profiles",
            epilogue,
            {flag("--markdown", "Print the list as a Markdown page", markdown_)}};
  }

  std::vector<std::string> paths() const override { return {}; }

  ExitStatus execute(Console& console) override {
    const api::RuleList list = api::list_rules();
    console.print(markdown_ ? rule_page(list) : rule_table(list));
    console.report(api::to_json(list));
    return ExitStatus::done;
  }

 private:
  bool markdown_ = false;
};

}  // namespace

std::unique_ptr<Command> rules_command() { return std::make_unique<ListRules>(); }

}  // namespace onnxhone::cli
