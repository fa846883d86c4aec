#include "api/html/details.h"

#include <array>
#include <charconv>

#include "ir/convert.h"
#include "verify/comparison.h"

namespace onnxhone::api {
namespace {

constexpr int64_t max_listed = 8;

// The fewest digits that tell it from every other float.
std::string item_text(float number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string item_text(int64_t number) { return to_text(number); }

std::string item_text(const std::string& text) { return quote(text); }

std::string item_text(const Tensor& tensor) {
  const ElementType type = tensor.type();
  if (tensor.size() == 0 || tensor.size() > max_listed || !is_numeric(type)) return to_text(tensor);
  Strings elements;
  if (is_float(type)) {
    for (const double x : to_doubles(tensor))
      elements.push_back(type == ElementType::float64 ? to_text(x) : item_text(static_cast<float>(x)));
  } else {
    for (const int64_t x : to_ints(tensor)) elements.push_back(to_text(x));
  }
  return tensor.rank() == 0 ? elements[0] : to_text(elements);
}

std::string item_text(const Attribute::Bodies& bodies) { return bodies.is_list ? "graphs" : "a graph"; }

std::string item_text(const Attribute::Reference& reference) { return '@' + reference.name; }

std::string item_text(const Attribute::Verbatim& verbatim) {
  return verbatim.dense ? item_text(verbatim.dense) : to_text(verbatim.type);
}

template <class Item>
std::string item_text(const std::vector<Item>& items) {
  Strings texts;
  for (const Item& item : std::span(items).first(std::min<size_t>(items.size(), max_listed)))
    texts.push_back(item_text(item));
  if (items.size() > texts.size()) texts.push_back(text_of(" and ", items.size() - texts.size(), " more"));
  return to_text(texts);
}

Detail attribute_detail(const Attribute& attribute, const Node* counterpart) {
  const Attribute* other = counterpart ? counterpart->attribute(attribute.name) : &attribute;
  return {attribute.name, std::visit([](const auto& item) { return item_text(item); }, attribute.content),
          !other || !identical(attribute, *other)};
}

const Tensor* weight_at(const Node& node, int index) {
  return node.has_input(index) ? weight_of(node.input(index)) : nullptr;
}

// Two weights that would read the same are told apart by their distance.
std::string distance_text(const Tensor& weight, const Tensor& other) {
  if (weight.type() != other.type() || weight.shape() != other.shape()) return "";
  const Difference difference = compare(weight, other);
  return difference.max_absolute > 0 ? text_of(", up to ", difference.max_absolute, " apart")
                                     : ", other elements";
}

Detail weight_detail(const Node& node, int index, const Node* counterpart) {
  const Tensor& weight = *weight_at(node, index);
  const Tensor* other = counterpart ? weight_at(*counterpart, index) : &weight;
  const Schema::Formal* formal = node.schema().input(index);
  Detail detail{formal && !formal->variadic ? formal->name : text_of("input ", index), item_text(weight),
                !other || !identical(weight, *other)};
  if (detail.differs && other && detail.text == item_text(*other))
    detail.text += distance_text(weight, *other);
  return detail;
}

Strings operand_names(const Node& node) {
  Strings names;
  for (const Value* input : node.inputs()) names.push_back(input ? input->name : "");
  return names;
}

}  // namespace

const Tensor* weight_of(const Value& value) {
  return value.constant() ? value.constant() : value.initializer();
}

std::vector<Detail> details_of(const Node& node, const Node* counterpart) {
  std::vector<Detail> details;
  for (const Attribute& attribute : node.attributes)
    details.push_back(attribute_detail(attribute, counterpart));
  for (const Attribute& fallback : node.schema().defaults) {
    if (find_attribute(node.attributes, fallback.name)) continue;
    if (Detail detail = attribute_detail(fallback, counterpart); detail.differs)
      details.push_back(std::move(detail));
  }
  for (int index = 0; index < node.input_count(); ++index) {
    if (weight_at(node, index)) details.push_back(weight_detail(node, index, counterpart));
  }
  if (counterpart) {
    const Strings ours = operand_names(node), theirs = operand_names(*counterpart);
    if (ours != theirs && std::ranges::is_permutation(ours, theirs))
      details.push_back({"operands", join(ours, ", "), true});
  }
  return details;
}

}  // namespace onnxhone::api
