#include "api/size_names.h"

#include <algorithm>

namespace onnxhone::api {

void for_each_size(const Type& type, FunctionRef<void(const Dim&)> visit) {
  if (type.content) for_each_size(*type.content, visit);
  if (type.shape) std::ranges::for_each(*type.shape, visit);
}

void add_symbols(const Type& type, std::set<std::string>& names) {
  for_each_size(type, [&](const Dim& size) {
    if (size.symbol_name()) names.insert(*size.symbol_name());
  });
}

std::string SizeNames::name_of(const Dim& size) {
  if (size.symbol_name()) return *size.symbol_name();
  const std::string text = to_text(size);
  while (!names_.contains(text)) propose(size, text_of(prefix_, count_++));
  return names_.at(text);
}

void SizeNames::propose(const Dim& size, const std::string& name) {
  if (size.symbol_name() || names_.contains(to_text(size))) return;
  if (taken_.insert(name).second) names_.emplace(to_text(size), name);
}

}  // namespace onnxhone::api
