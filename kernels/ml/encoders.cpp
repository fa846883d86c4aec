// CategoryMapper, LabelEncoder and OneHotEncoder: each element is looked up in a list.
#include <array>

#include "ir/convert.h"
#include "kernels/ml/family.h"
#include "kernels/ml/lookup.h"
#include "kernels/ml/operands.h"
#include "kernels/movement/copy.h"

namespace onnxhone {
namespace {

using namespace ml;

struct Table {
  Tensor keys, values;
  KeyRules rules;
};

// The older operators translate either way, as the type of their input asks.
bool is_two_way(const Node& node) { return node.op_type() == "CategoryMapper" || node.schema().since == 1; }

Table table_of(const Node& node, ElementType input) {
  if (!is_two_way(node)) {
    // Version 2 leaves repeated keys open, and onnxruntime takes the first.
    const bool is_old = node.schema().since < 4;
    return {required_list(node, {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"}),
            required_list(node, {"values_strings", "values_int64s", "values_floats", "values_tensor"}),
            {.bitwise = is_old, .first_counts = is_old}};
  }
  const bool is_mapper = node.op_type() == "CategoryMapper";
  const Tensor words = Tensor::list(list_of<Strings>(node, is_mapper ? "cats_strings" : "classes_strings"));
  const Tensor codes = Tensor::list(is_mapper ? list_of<Ints>(node, "cats_int64s") : count_up(words.size()));
  return input == ElementType::string ? Table{words, codes} : Table{codes, words};
}

// The result for an element that is no key, as a list of one.
Tensor default_of(const Node& node, ElementType type) {
  if (const auto* given = node.find<Tensor>("default_tensor")) {
    require(given->size() == 1 && given->type() == type, "default_tensor must be one element of ", type,
            ", not ", *given);
    return converted(*given, type).reshaped({1});
  }
  if (type == ElementType::string) return Tensor::list(Strings{node.get<std::string>("default_string")});
  return converted(is_float(type) ? Tensor::list(Floats{node.get<float>("default_float")})
                                  : Tensor::list(Ints{node.get<int64_t>("default_int64")}),
                   type);
}

void translate_shape(ShapeCall& call) {
  same_shape(call);
  if (is_two_way(call.node()) && call.element_type(0) == ElementType::undefined) return;
  const Table table = table_of(call.node(), call.element_type(0));
  require(table.keys.size() == table.values.size(), "it has ", table.keys.size(), " keys and ",
          table.values.size(), " values");
  check_key_type(table.keys.type(), call.element_type(0));
  call.set_element_type(0, default_of(call.node(), table.values.type()).type());
}

void translate_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Table table = table_of(call.node(), x.type());
  const std::array parts{table.values, default_of(call.node(), table.values.type())};
  const Tensor y = gathered(call, concatenated(call, parts, 0), 0, find_keys(table.keys, x, table.rules));
  call.set_output(0, y.reshaped(x.shape()));
}

Tensor categories_of(const Node& node) { return required_list(node, {"cats_strings", "cats_int64s"}); }

void one_hot_shape(ShapeCall& call) {
  const Tensor categories = categories_of(call.node());
  check_key_type(categories.type(),
                 is_float(call.element_type(0)) ? ElementType::int64 : call.element_type(0));
  Dims shape = call.shape(0);
  shape.emplace_back(categories.size());
  call.set_shape(0, std::move(shape));
}

// A float is truncated. One that no int64 holds is in no category.
Ints find_categories(const Tensor& categories, const Tensor& x) {
  if (!is_float(x.type())) return find_keys(categories, x);
  Ints positions = find_keys(categories, converted(x, ElementType::int64));
  for (size_t i = 0; const double number : to_doubles(x)) {
    if (!(number >= -0x1p63 && number < 0x1p63)) positions[i] = categories.size();
    ++i;
  }
  return positions;
}

void one_hot_kernel(KernelCall& call) {
  const Tensor categories = categories_of(call.node());
  const int64_t count = categories.size();
  const bool allows_unknown = call.node().flag("zeros");
  Tensor& y = call.output(0);
  dispatch(floats, y.type(), [&]<class T>() {
    const std::span<T> flags = y.writable<T>();
    std::ranges::fill(flags, T{0});
    for (int64_t i = 0; const int64_t position : find_categories(categories, call.input(0))) {
      require(position < count || allows_unknown, "element ", i, " of the input is in no category");
      if (position < count) flags[i * count + position] = 1;
      ++i;
    }
  });
}

}  // namespace

Operators encoder_operators() {
  return {{"CategoryMapper", translate_shape, translate_kernel, Trait::any_rank},
          {"LabelEncoder", translate_shape, translate_kernel, Trait::any_rank},
          {"OneHotEncoder", one_hot_shape, one_hot_kernel}};
}

}  // namespace onnxhone
