// Cast(Cast(x, B), C)  ->  Cast(x, C), where B holds every value of x.
#include "optimizer/digits.h"
#include "optimizer/rules/algebra/family.h"

namespace onnxhone {
namespace {

using enum ElementType;

bool is_plain(ElementType type) {
  return type == boolean || is_ordinary_float(type) || (is_integer(type) && stored_bits(type) >= 8);
}

bool holds_all(ElementType wide, ElementType narrow) {
  if (is_float(narrow)) return is_float(wide) && stored_bits(wide) > stored_bits(narrow);
  if (is_signed_integer(narrow) && !is_signed_integer(wide) && !is_float(wide)) return false;
  return digits(wide) >= digits(narrow);
}

Outcome merge_casts(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(Op::Cast);
  if (!inner) return no_match;
  const Value& x = inner->input(0);
  const ElementType from = x.element_type(), via = inner->output().element_type(),
                    to = outer.output().element_type();
  if (!is_plain(from) || !is_plain(via) || !is_plain(to)) return no_match;
  if (!holds_all(via, from)) return declined("the first Cast may lose something");
  if (!is_float(from) && is_float(via) && is_integer(to) && !holds_all(to, from))
    return declined("an integer wraps where a float need not");
  return from == to ? patch.replace(outer, x) : patch.replace(outer, patch.copy(outer, 0, x));
}

}  // namespace

Rules cast_rules() {
  return {{"merge-casts",
           "Cast(Cast(x)) -> Cast(x) or x, where the first loses nothing",
           {Op::Cast},
           merge_casts,
           Stage::simplify,
           Accuracy::exact}};
}

}  // namespace onnxhone
