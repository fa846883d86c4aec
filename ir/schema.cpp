#include "ir/schema.h"

#include <climits>

namespace onnxhone {
namespace {

const Schema::Formal* formal_at(const std::vector<Schema::Formal>& formals, size_t index) {
  if (index < formals.size()) return &formals[index];
  return !formals.empty() && formals.back().variadic ? &formals.back() : nullptr;
}

}  // namespace

const Schema::Formal* Schema::input(size_t index) const { return formal_at(inputs, index); }

const Schema::Formal* Schema::output(size_t index) const { return formal_at(outputs, index); }

std::optional<int> Schema::input_named(std::string_view formal) const {
  const auto found = std::ranges::find(inputs, formal, &Formal::name);
  return found == inputs.end() ? std::nullopt : std::optional<int>(found - inputs.begin());
}

std::string_view canonical_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

int Opsets::version(std::string_view domain) const {
  // Of several imports of one domain, the ONNX specification lets the highest count.
  int64_t highest = 0;
  for (const Import& import : imports_) {
    if (canonical_domain(import.domain) == canonical_domain(domain))
      highest = std::max(highest, import.version);
  }
  return static_cast<int>(std::min<int64_t>(highest, INT_MAX));
}

void Opsets::add_import(Import import) {
  if (version(import.domain) == 0) imports_.push_back(std::move(import));
}

const Schema& Opsets::schema(std::string_view domain, std::string_view name) {
  domain = canonical_domain(domain);
  auto in_domain = schemas_.find(domain);
  if (in_domain == schemas_.end()) {
    require(version(domain) != 0, "no opset is imported for the domain ",
            quote(domain.empty() ? "ai.onnx" : domain));
    in_domain = schemas_.try_emplace(std::string(domain)).first;
  }
  auto& schemas = in_domain->second;
  const auto found = schemas.find(name);
  if (found != schemas.end()) return found->second;
  return schemas.emplace(name, look_up_schema(domain, name, version(domain))).first->second;
}

}  // namespace onnxhone
