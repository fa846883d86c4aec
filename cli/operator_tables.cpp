#include "cli/operator_tables.h"

#include "api/text/format.h"

namespace onnxhone::cli {
namespace {

constexpr const char* page_head = R"(# Operators

The interpreter runs these operators, so a model that is made of them can be verified. `onnxhone ops MODEL` says
whether yours is. Of the operators that ONNX defines, ImageDecoder and Gradient are left out.

The types are those that ONNX's schema allows at the last opset, by type variable. An operator with none listed
has no schema in ONNX, and means what it does in onnxruntime. Such operators can be run and verified, but are
not folded or merged.

This page is the output of `onnxhone ops --markdown`.

| Short name | Types |
|---|---|
)";

constexpr const char* containers = "containers";
constexpr const char* containers_meaning = "some sequences, optionals or maps";

struct TypeGroup {
  std::string name;
  std::vector<ElementType> members;
};

std::vector<TypeGroup> type_groups() {
  using enum ElementType;
  return {{"floats", {float16, bfloat16, float32, float64}},
          {"ints", {int8, int16, int32, int64}},
          {"uints", {uint8, uint16, uint32, uint64}},
          {"complex", {complex64, complex128}},
          {"float8s", {float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz}},
          {"4-bit", {int4, uint4, float4e2m1}},
          {"2-bit", {int2, uint2}}};
}

// As in "floats, int32, int64".
std::string allowed_text(const api::TypeVariable& variable) {
  std::vector<ElementType> rest = variable.element_types;
  Strings words;
  for (const auto& [name, members] : type_groups()) {
    const auto is_member = [&](ElementType type) { return std::ranges::count(members, type) > 0; };
    if (std::ranges::count_if(rest, is_member) != std::ssize(members)) continue;
    words.push_back(name);
    std::erase_if(rest, is_member);
  }
  for (const ElementType type : rest) words.push_back(to_text(type));
  if (variable.containers) words.emplace_back(containers);
  return join(words, ", ");
}

// As in "T1, T2: floats; axes: int64". Neighbours that allow the same share an entry.
std::string types_text(const api::SupportedOperator& op) {
  if (!op.types) return "";
  Strings entries, names;
  for (auto variable = op.types->begin(); variable != op.types->end(); ++variable) {
    names.push_back(variable->name);
    const std::string allowed = allowed_text(*variable);
    if (variable + 1 != op.types->end() && allowed_text(variable[1]) == allowed) continue;
    entries.push_back(join(names, ", ") + ": " + allowed);
    names.clear();
  }
  return join(entries, "; ");
}

// As in "6-27", "3" or "1+".
std::string opsets_text(std::span<const api::OpsetRange> ranges) {
  Strings parts;
  for (const auto& [first, last] : ranges)
    parts.push_back(to_text(first) + (!last ? "+" : last == first ? "" : text_of("-", *last)));
  return join(parts, ", ");
}

std::string status_text(const api::NeededOperator& op) {
  if (op.supported) return "runs";
  return op.opsets.empty() ? "lacking" : "lacking: runs at opsets " + opsets_text(op.opsets);
}

}  // namespace

std::string operator_table(std::span<const api::SupportedOperator> operators) {
  api::Table table("llll");
  table.add({"domain", "operator", "opsets", "types at the last opset"});
  for (const api::SupportedOperator& op : operators)
    table.add(
        {op.domain, op.name, opsets_text(op.opsets), op.types ? types_text(op) : "(no schema in ONNX)"});
  api::Table legend("ll");
  for (const auto& [name, members] : type_groups()) legend.add({name, join(members, ", ")});
  legend.add({containers, containers_meaning});
  return text_of(table.text(), "\n", legend.text(), "\n", api::counted(std::ssize(operators), "operator"),
                 "\n");
}

std::string operator_page(std::span<const api::SupportedOperator> operators) {
  std::string page = page_head;
  for (const auto& [name, members] : type_groups())
    page += text_of("| ", name, " | ", join(members, ", "), " |\n");
  page += text_of("| ", containers, " | ", containers_meaning, " |\n");
  std::string_view domain;
  for (const api::SupportedOperator& op : operators) {
    if (op.domain != domain)
      page += text_of("\n## ", op.domain, "\n\n| Operator | Opsets | Types |\n|---|---|---|\n");
    domain = op.domain;
    page += text_of("| ", op.name, " | ", opsets_text(op.opsets), " | ", types_text(op), " |\n");
  }
  return page;
}

std::string needs_table(std::span<const api::NeededOperator> operators) {
  api::Table table("llrrl");
  table.add({"domain", "operator", "opset", "nodes"});
  for (const api::NeededOperator& op : operators)
    table.add({op.domain, op.name, to_text(op.opset), to_text(op.nodes), status_text(op)});
  const int64_t lacking = std::ranges::count(operators, false, &api::NeededOperator::supported);
  return text_of(table.text(), "\nThe model needs ", api::counted(std::ssize(operators), "operator"),
                 lacking == 0 ? ", and onnxhone lacks none.\n"
                              : text_of(", and onnxhone lacks ", lacking,
                                        ". It can optimize the model, but not run or verify it.\n"));
}

std::string imported_table(std::span<const api::ImportedOperators> lists, bool markdown) {
  std::string text = markdown ? "| From | Operators |\n|---|---|\n" : "";
  for (const auto& [framework, ops] : lists)
    text += markdown ? text_of("| ", framework, " | `", join(ops, "`, `"), "` |\n")
                     : text_of(framework, ": ", join(ops, " "), "\n");
  return text;
}

}  // namespace onnxhone::cli
