#include "optimizer/facts.h"

namespace onnxhone {
namespace {

// Sizes that a model can name, then anonymous ones. A constant is no better than a symbol: it may come from a
// node that is gone, and would hide an equality that a second run sees.
int informativeness(const Dim& size) { return size.is_known() + size.is_nameable(); }

}  // namespace

Fact combined(Fact better, const Fact& other) {
  if (better.constant) return better;
  Type& type = better.type;
  if (other.constant || type.kind == Type::Kind::unknown) return other;
  if (type.kind != other.type.kind) return better;
  if (type.element == ElementType::undefined) type.element = other.type.element;
  if (!type.shape) type.shape = other.type.shape;
  if (better.elements.empty()) better.elements = other.elements;
  const auto improve = [](Dims& sizes, const Dims& others) {
    for (size_t i = 0; i < sizes.size() && sizes.size() == others.size(); ++i) {
      if (sizes[i] != others[i] && informativeness(others[i]) > informativeness(sizes[i]))
        sizes[i] = others[i];
    }
  };
  if (other.type.shape) improve(*type.shape, *other.type.shape);
  improve(better.elements, other.elements);
  return better;
}

bool says_the_same(const Fact& a, const Fact& b) {
  const auto same = [](const Dim& x, const Dim& y) { return x == y || (!x.is_known() && !y.is_known()); };
  return a.type.kind == b.type.kind && a.type.element == b.type.element && a.type.shape == b.type.shape &&
         static_cast<bool>(a.constant) == static_cast<bool>(b.constant) &&
         std::ranges::equal(a.elements, b.elements, same);
}

}  // namespace onnxhone
