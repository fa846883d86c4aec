#include "kernels/ml/lookup.h"

#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>

#include "ir/convert.h"

namespace onnxhone::ml {
namespace {

// Integers that are equal where the numbers match.
Ints codes_of(const Tensor& numbers, bool bitwise) {
  if (!is_float(numbers.type())) return to_ints(numbers);
  Ints codes;
  for (const double number : to_doubles(numbers)) {
    const double canonical = std::isnan(number) ? NAN : number + 0.0;
    codes.push_back(std::bit_cast<int64_t>(bitwise ? number : canonical));
  }
  return codes;
}

template <class Key, class Element>
Ints positions_among(std::span<const Element> keys, std::span<const Element> queries, bool first_counts) {
  std::unordered_map<Key, int64_t> table(keys.size());
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    int64_t& position = table.try_emplace(keys[i], i).first->second;
    if (!first_counts) position = i;
  }
  Ints positions;
  for (const Element& query : queries) {
    const auto found = table.find(query);
    positions.push_back(found == table.end() ? std::ssize(keys) : found->second);
  }
  return positions;
}

template <class Key>
Ints ascending(std::span<const Key> keys) {
  std::map<Key, int64_t> table;
  for (int64_t i = 0; i < std::ssize(keys); ++i) table[keys[i]] = i;
  Ints positions;
  for (const auto& [key, position] : table) positions.push_back(position);
  return positions;
}

}  // namespace

void check_key_type(ElementType keys, ElementType queries) {
  require(queries == ElementType::undefined || queries == keys || (is_float(keys) && is_float(queries)) ||
              (is_integer(keys) && is_integer(queries)),
          "cannot look up ", queries, " among keys of ", keys);
}

Ints find_keys(const Tensor& keys, const Tensor& queries, KeyRules rules) {
  check_key_type(keys.type(), queries.type());
  if (keys.type() == ElementType::string) {
    return positions_among<std::string_view>(keys.values<std::string>(), queries.values<std::string>(),
                                             rules.first_counts);
  }
  const Tensor rounded = is_float(keys.type()) ? converted(queries, keys.type()) : queries;
  return positions_among<int64_t, int64_t>(codes_of(keys, rules.bitwise), codes_of(rounded, rules.bitwise),
                                           rules.first_counts);
}

Ints sorted_positions(const Tensor& keys) {
  return keys.type() == ElementType::string ? ascending(keys.values<std::string>())
                                            : ascending<int64_t>(to_ints(keys));
}

}  // namespace onnxhone::ml
