#include "tests/conformance/comparison.h"

#include <cmath>

#include "ir/convert.h"

namespace onnxhone::testing {
namespace {

// Only the suite's whole networks, which are not run here, state other tolerances.
bool is_close(double actual, double expected) {
  if (!std::isfinite(expected)) return actual == expected || (std::isnan(actual) && std::isnan(expected));
  return std::abs(actual - expected) <= 1e-7 + 1e-3 * std::abs(expected);
}

template <class List, class Equal>
void require_elements(const List& actual, const List& expected, Equal equal) {
  for (size_t i = 0; i < expected.size(); ++i)
    require(equal(actual[i], expected[i]), "element ", i, " is ", actual[i], ", not ", expected[i]);
}

void require_close_tensors(const Tensor& actual, const Tensor& expected) {
  require(actual.type() == expected.type() && actual.shape() == expected.shape(), "it is ", actual, ", not ",
          expected);
  if (is_float(expected.type())) {
    require_elements(to_doubles(actual), to_doubles(expected), is_close);
  } else if (expected.type() == ElementType::string) {
    require_elements(actual.values<std::string>(), expected.values<std::string>(), std::equal_to());
  } else if (!identical(actual, expected)) {
    require_elements(to_ints(actual), to_ints(expected), std::equal_to());
  }
}

}  // namespace

void require_close(const Datum& actual, const Datum& expected) {
  if (actual.is_tensor() && expected.is_tensor())
    return require_close_tensors(actual.tensor(), expected.tensor());
  require(to_text(actual) == to_text(expected), "it is ", actual, ", not ", expected);
  if (expected.is_map()) {
    require_close_tensors(actual.map().keys, expected.map().keys);
    require_close_tensors(actual.map().values, expected.map().values);
  }
  for (size_t i = 0; expected.is_sequence() && i < expected.sequence().items.size(); ++i) {
    in_context([&] { return text_of("item ", i); },
               [&] { require_close(actual.sequence().items[i], expected.sequence().items[i]); });
  }
}

void SymbolValues::require_true(const Fact& fact, const Datum& datum) {
  if (fact.type.shape && datum.is_tensor() && std::ssize(*fact.type.shape) == datum.tensor().rank()) {
    for (int axis = 0; const Dim& size : *fact.type.shape) {
      const int64_t found = datum.tensor().dim(axis++);
      size.for_each_symbol([&](const Dim& symbol) {
        if (symbol == size) bind(symbol, found);
      });
    }
  }
  require_type(fact.type, datum);
  if (fact.constant) in_context([] { return "as a constant"; }, [&] { require_close(fact.constant, datum); });
  if (fact.elements.empty()) return;
  const Ints elements = to_ints(datum.tensor());
  const auto may_be = [&](const Dim& claim, int64_t element) { return !differ(evaluate(claim), element); };
  require(std::ranges::equal(fact.elements, elements, may_be), elements, " was inferred as ", fact.elements);
}

Dim SymbolValues::evaluate(const Dim& size) const {
  return size.substitute([&](const Dim& symbol) {
    const auto found = sizes_.find(to_text(symbol));
    return found == sizes_.end() ? Dim::unknown() : found->second;
  });
}

void SymbolValues::require_type(const Type& type, const Datum& datum) const {
  const Type concrete = map_sizes(type, [&](const Dim& size) { return evaluate(size); });
  require(!conflict(concrete, type_of(datum)), type_of(datum), " was inferred as ", type, ", here ",
          concrete);
  if (type.kind == Type::Kind::optional) return require_type(*type.content, datum);
  if (type.kind != Type::Kind::sequence || !datum.is_sequence()) return;
  for (const Datum& item : datum.sequence().items) require_type(*type.content, item);
}

}  // namespace onnxhone::testing
