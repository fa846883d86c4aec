#include "ir/op.h"

#include <algorithm>
#include <array>

namespace onnxhone {
namespace {

#define ONNXHONE_NAME(name) #name,
constexpr std::array<std::string_view, op_count - 1> names{ONNXHONE_STANDARD_OPERATORS(ONNXHONE_NAME)};
#undef ONNXHONE_NAME
static_assert(std::ranges::is_sorted(names));

}  // namespace

std::string_view name_of(Op op) { return names.at(static_cast<size_t>(op)); }

Op op_named(std::string_view name) {
  const auto* found = std::ranges::lower_bound(names, name);
  return found != names.end() && *found == name ? static_cast<Op>(found - names.begin()) : Op::Other;
}

}  // namespace onnxhone
