#include "api/ops.h"

#include <map>
#include <set>
#include <tuple>

#include "interpreter/semantics.h"
#include "kernels/registry.h"

namespace onnxhone::api {
namespace {

std::string domain_name(std::string_view domain) { return std::string(domain.empty() ? "ai.onnx" : domain); }

// No domain has more opsets than ai.onnx, so an operator that runs beyond its latest has no limit.
std::vector<OpsetRange> supported_opsets(std::string_view domain, std::string_view name) {
  std::vector<OpsetRange> ranges;
  for (int opset = 1; opset <= latest_opset + 1; ++opset) {
    if (!find_operator(look_up_schema(domain, name, opset))) continue;
    if (ranges.empty() || ranges.back().last != opset - 1) ranges.push_back({opset});
    ranges.back().last = opset <= latest_opset ? std::optional(opset) : std::nullopt;
  }
  return ranges;
}

void add_variable(const Schema::Formal& formal, std::vector<TypeVariable>& variables) {
  // In place of a variable, a schema may spell out one type, as in tensor(int64).
  const bool is_tied = !formal.type_variable.empty() && !formal.type_variable.ends_with(')');
  TypeVariable variable{.name = is_tied ? formal.type_variable : formal.name,
                        .containers = !formal.tensors_only};
  if (std::ranges::count(variables, variable.name, &TypeVariable::name) > 0) return;
  for (int code = 1; code < element_type_count; ++code) {
    if (formal.element_types[code]) variable.element_types.push_back(element_type_from_code(code));
  }
  variables.push_back(std::move(variable));
}

std::optional<std::vector<TypeVariable>> type_variables(const Schema& schema) {
  if (!schema.is_defined()) return std::nullopt;
  std::vector<TypeVariable> variables;
  for (const Schema::Formal& input : schema.inputs) add_variable(input, variables);
  for (const Schema::Formal& output : schema.outputs) add_variable(output, variables);
  return variables;
}

}  // namespace

std::vector<SupportedOperator> supported_operators() {
  std::set<std::pair<std::string_view, std::string_view>> names;
  for (const Operator& op : all_operators()) names.emplace(op.domain, op.name);
  std::vector<SupportedOperator> operators;
  for (const auto& [domain, name] : names) {
    const std::vector<OpsetRange> opsets = supported_opsets(domain, name);
    if (opsets.empty()) throw std::logic_error(text_of("the operator ", name, " runs at no opset"));
    const Schema newest = look_up_schema(domain, name, opsets.back().last.value_or(latest_opset));
    operators.push_back({domain_name(domain), std::string(name), opsets, type_variables(newest)});
  }
  return operators;
}

std::vector<NeededOperator> needed_operators(const Model& model) {
  // A local function may import another opset than the model does.
  std::map<std::tuple<std::string_view, std::string_view, int>, NeededOperator> found;
  for_each_operation(model, [&](const Node& node) {
    const Schema& schema = node.schema();
    const auto [entry, is_new] = found.try_emplace({schema.domain, schema.name, schema.opset});
    if (is_new) {
      entry->second = {.domain = domain_name(schema.domain),
                       .name = schema.name,
                       .opset = schema.opset,
                       .supported = find_operator(schema) != nullptr,
                       .opsets = supported_opsets(schema.domain, schema.name)};
    }
    ++entry->second.nodes;
  });
  std::vector<NeededOperator> operators;
  for (auto& [key, op] : found) operators.push_back(std::move(op));
  return operators;
}

}  // namespace onnxhone::api
