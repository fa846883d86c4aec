// ZipMap, DictVectorizer and CastMap: from tensors to maps and back. A map becomes a matrix of one row, as
// in onnxruntime.
#include <array>
#include <charconv>

#include "ir/convert.h"
#include "kernels/ml/family.h"
#include "kernels/ml/lookup.h"
#include "kernels/ml/operands.h"
#include "kernels/movement/copy.h"
#include "kernels/operands.h"

namespace onnxhone {
namespace {

using namespace ml;

Tensor zip_keys(const Node& node, const std::optional<Dims>& input) {
  Tensor keys = required_list(node, {"classlabels_strings", "classlabels_int64s"});
  if (!input) return keys;
  const Dim columns = batch_of(*input).features;
  unify(columns, keys.size(), "the input has ", columns, " columns for ", keys.size(), " keys");
  return keys;
}

void zip_shape(ShapeCall& call) {
  const Tensor keys = zip_keys(call.node(), call.type(0).shape);
  call.set_type(0, Type::sequence(Type::map(keys.type(), Type::tensor(ElementType::float32))));
}

// The keys are sorted, so that equal maps are equal lists.
void zip_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  require(is_float(x.type()), "the input must hold floats, not ", x.type());
  const Tensor labels = zip_keys(call.node(), to_dims(x.shape()));
  const Ints order = sorted_positions(labels);
  const Tensor keys = gathered(call, labels, 0, order);
  const Tensor values = gathered(call, x, x.rank() - 1, order);
  Sequence maps;
  for (int64_t first = 0; first < values.size(); first += keys.size())
    maps.items.emplace_back(Map{keys, values.part(first, keys.shape())});
  call.set_output(0, std::move(maps));
}

// Undefined if it is not known.
ElementType value_type_of(const Type& map) {
  require(map.kind == Type::Kind::map || map.kind == Type::Kind::unknown, "the input must be a map, not ",
          map);
  return map.content ? map.content->element : ElementType::undefined;
}

// Position i takes values[positions[i]], or zero or `blank` where that is past the end.
Tensor row_from(const KernelCall& call, const Tensor& values, const Ints& positions,
                const std::string& blank) {
  const bool is_text = values.type() == ElementType::string;
  const std::array parts{values, is_text ? Tensor::list(Strings{blank}) : Tensor::zeros(values.type(), {1})};
  return gathered(call, concatenated(call, parts, 0), 0, positions).reshaped({1, std::ssize(positions)});
}

Tensor vocabulary_of(const Node& node) {
  return required_list(node, {"string_vocabulary", "int64_vocabulary"});
}

void vectorize_shape(ShapeCall& call) {
  const ElementType values = value_type_of(call.type(0));
  const Tensor vocabulary = vocabulary_of(call.node());
  check_key_type(vocabulary.type(), call.element_type(0));
  call.set_type(0, Type::tensor(values, Dims{1, vocabulary.size()}));
}

// Keys outside the vocabulary are ignored, as scikit-learn and onnxruntime do.
void vectorize_kernel(KernelCall& call) {
  const auto& [keys, values] = call.datum(0).map();
  const Tensor vocabulary = vocabulary_of(call.node());
  check_key_type(vocabulary.type(), keys.type());
  call.set_output(0, row_from(call, values, find_keys(keys, vocabulary), ""));
}

ElementType cast_target(const Node& node) {
  constexpr std::array types{ElementType::float32, ElementType::string, ElementType::int64};
  return types.at(choice_of<size_t>(node, "cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"}));
}

// Nothing if the values are packed densely.
std::optional<int64_t> sparse_length(const Node& node) {
  enum class Form { dense, sparse };
  if (choice_of<Form>(node, "map_form", {"DENSE", "SPARSE"}) == Form::dense) return std::nullopt;
  const int64_t length = node.get<int64_t>("max_map");
  require(length > 0, "max_map must be positive, not ", length);
  return length;
}

void cast_map_shape(ShapeCall& call) {
  value_type_of(call.type(0));
  check_key_type(ElementType::int64, call.element_type(0));
  const std::optional<int64_t> length = sparse_length(call.node());
  call.set_type(0, Type::tensor(cast_target(call.node()), Dims{1, length ? Dim(*length) : Dim::unknown()}));
}

// Like C's strtod and strtoll, it reads as much of the text as is a number.
template <class T>
Tensor parsed(std::span<const std::string> texts) {
  std::vector<T> parsed_numbers;
  for (const std::string& text : texts) {
    const size_t start = std::min(text.find_first_not_of(" +"), text.size());
    const std::from_chars_result result =
        std::from_chars(text.data() + start, text.data() + text.size(), parsed_numbers.emplace_back());
    require(result.ec == std::errc(), "cannot read ", quote(text), " as ", element_type_of<T>());
  }
  return Tensor::list(parsed_numbers);
}

// With six decimals, as onnxruntime prints them.
Tensor printed(const Tensor& values) {
  Strings texts;
  for (const double value : to_doubles(values)) {
    std::array<char, 320> text{};
    texts.emplace_back(text.data(),
                       std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, 6).ptr);
  }
  return Tensor::list(texts);
}

Tensor cast_values(const Tensor& values, ElementType type) {
  if (values.type() == type || (is_float(values.type()) && is_float(type))) return values;
  if (type == ElementType::string) return printed(values);
  if (values.type() != ElementType::string) return converted(values, type);
  return is_float(type) ? parsed<float>(values.values<std::string>())
                        : parsed<int64_t>(values.values<std::string>());
}

Ints sparse_positions(const KernelCall& call, const Tensor& keys, int64_t length) {
  for (const int64_t key : to_ints(keys))
    require(key >= 0 && key < length, "the key ", key, " is out of range for a max_map of ", length);
  Tensor wanted = call.temporary(ElementType::int64, {length});
  for (int64_t next = 0; int64_t& key : wanted.writable<int64_t>()) key = next++;
  return find_keys(keys, wanted);
}

void cast_map_kernel(KernelCall& call) {
  const auto& [keys, values] = call.datum(0).map();
  check_key_type(ElementType::int64, keys.type());
  const std::optional<int64_t> length = sparse_length(call.node());
  const Ints positions = length ? sparse_positions(call, keys, *length) : sorted_positions(keys);
  // The specification names no padding for strings. This is onnxruntime's.
  call.set_output(0, row_from(call, cast_values(values, cast_target(call.node())), positions, "0.f"));
}

}  // namespace

Operators map_operators() {
  return {{"CastMap", cast_map_shape, cast_map_kernel, Trait::self_typed},
          {"DictVectorizer", vectorize_shape, vectorize_kernel, Trait::self_typed},
          {"ZipMap", zip_shape, zip_kernel, Trait::self_typed}};
}

}  // namespace onnxhone
