#include "api/text/inspection.h"

#include <set>

#include "api/text/format.h"

namespace onnxhone::api {
namespace {

using Models = std::vector<Inspection>;
using Format = std::string (*)(int64_t);

std::string format_whole(int64_t count) { return to_text(count); }

std::string shown(const Figure& figure, Format format) {
  return (figure.is_lower_bound ? "at least " : "") + format(figure.value);
}

// A row for each property, a column for each model and, for two, one for the change.
class Comparison {
 public:
  Comparison(const Models& models, std::string alignments) : models_(models), table_(std::move(alignments)) {}

  // Left out if no model has anything to say.
  void add_text(const std::string& label, FunctionRef<std::string(const Inspection&)> text) {
    Strings cells{label};
    for (const Inspection& model : models_) cells.push_back(text(model));
    if (cells[1].empty() && cells.back().empty()) return;
    if (!label.empty() && cells[1] != cells.back()) cells.emplace_back("differs");
    std::replace(cells.begin() + 1, cells.end(), std::string(), std::string("-"));
    table_.add(std::move(cells));
  }

  void add_figure(const std::string& label, Format format, FunctionRef<Figure(const Inspection&)> figure,
                  bool is_comparable = true) {
    Strings cells{label};
    for (const Inspection& model : models_) cells.push_back(shown(figure(model), format));
    const Figure before = figure(models_.front()), after = figure(models_.back());
    const int64_t change = after.value - before.value;
    if (is_comparable && change != 0 && !before.is_lower_bound && !after.is_lower_bound)
      cells.push_back((change > 0 ? "+" : "-") + format(std::abs(change)));
    table_.add(std::move(cells));
  }

  void add_heading() {
    if (models_.size() > 1) table_.add({"", models_.front().path, models_.back().path, "change"});
  }

  std::string text() const { return table_.text(); }

 private:
  const Models& models_;
  Table table_;
};

std::string listed(const std::map<std::string, int64_t>& entries, std::string_view separator) {
  Strings parts;
  for (const auto& [name, number] : entries) parts.push_back(text_of(name, separator, number));
  return join(parts, ", ");
}

void add_ports(Comparison& table, const Models& models, const std::string& role,
               std::vector<NamedType> Inspection::* ports) {
  std::set<std::string> seen;
  for (const Inspection& owner : models) {
    for (const NamedType& port : owner.*ports) {
      if (!seen.insert(port.name).second) continue;
      table.add_text(role + " " + port.name, [&](const Inspection& model) {
        const auto found = std::ranges::find(model.*ports, port.name, &NamedType::name);
        return found == (model.*ports).end() ? "" : to_text(found->type);
      });
    }
  }
}

std::string interface_table(const Models& models) {
  Comparison table(models, "llll");
  table.add_heading();
  table.add_text("producer", [](const Inspection& model) { return model.producer; });
  table.add_text("IR version", [](const Inspection& model) { return to_text(model.ir_version); });
  table.add_text("opsets", [](const Inspection& model) { return listed(model.opsets, " "); });
  add_ports(table, models, "input", &Inspection::inputs);
  add_ports(table, models, "output", &Inspection::outputs);
  return table.text();
}

std::string figure_table(const Models& models) {
  Comparison table(models, "lrrr");
  table.add_heading();
  std::set<std::string> op_types;
  for (const Inspection& model : models) {
    for (const auto& [op_type, count] : model.operators) op_types.insert(op_type);
  }
  for (const std::string& op_type : op_types) {
    table.add_figure(op_type, format_whole, [&](const Inspection& model) {
      return Figure{model.operators.contains(op_type) ? model.operators.at(op_type) : 0};
    });
  }
  table.add_figure("all nodes", format_whole, [](const Inspection& model) { return Figure{model.nodes}; });
  table.add_figure("parameters", format_count,
                   [](const Inspection& model) { return Figure{model.parameters}; });
  table.add_figure("weights", format_bytes,
                   [](const Inspection& model) { return Figure{model.weight_bytes}; });
  table.add_figure("file size", format_bytes,
                   [](const Inspection& model) { return Figure{model.file_bytes}; });
  const bool alike = models.front().assumed_sizes == models.back().assumed_sizes;
  table.add_figure(
      "multiply-adds", format_count, [](const Inspection& model) { return model.multiply_adds; }, alike);
  table.add_figure(
      "peak activations", format_bytes, [](const Inspection& model) { return model.peak_activation_bytes; },
      alike);
  return table.text();
}

// --dim takes only the names that the model gives, and not one such as x[0].
std::string_view size_flags(const Inspection& model) {
  const auto has_unnamed_size = [](const NamedType& input) {
    return input.type.shape && !std::ranges::all_of(*input.type.shape, &Dim::is_known);
  };
  return std::ranges::any_of(model.inputs, has_unnamed_size) ? "--input-shape" : "--dim or --input-shape";
}

std::string remarks(const Inspection& model) {
  std::string text;
  const auto say = [&](const auto&... parts) { text += printable(text_of(parts...)) + '\n'; };
  if (!model.assumed_sizes.empty())
    say("The figures assume ", listed(model.assumed_sizes, "="), ". Set sizes with ", size_flags(model), ".");
  if (!model.multiply_adds_formula.empty()) say("multiply-adds = ", model.multiply_adds_formula);
  for (const std::string& reason : model.lower_bound_reasons) say("lower bound: ", reason);
  for (const std::string& conflict : model.conflicts) say("conflict: ", conflict);
  if (!model.unsupported.empty()) say("onnxhone cannot run: ", join(model.unsupported, ", "));
  return text;
}

std::string heaviest_table(const Inspection& model) {
  if (model.heaviest.empty()) return "";
  Table table("rlrrrl");
  table.add({"node", "operator", "multiply-adds", "reads", "writes", "name"});
  for (const Inspection::HeavyNode& node : model.heaviest) {
    table.add({to_text(node.position), node.op_type, shown(node.multiply_adds, format_count),
               shown(node.bytes_read, format_bytes), shown(node.bytes_written, format_bytes),
               node.name.empty() ? "of " + quote(node.output) : node.name});
  }
  return "The heaviest nodes:\n" + table.text();
}

}  // namespace

std::string summary_of(const InspectReport& report) {
  std::string text = interface_table(report.models) + '\n' + figure_table(report.models);
  for (const Inspection& model : report.models) {
    const std::string heading = report.models.size() == 1 ? "" : printable(model.path) + ":\n";
    text += text_of("\n", heading, remarks(model), heaviest_table(model));
  }
  return text;
}

}  // namespace onnxhone::api
