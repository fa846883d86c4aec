// Cast, CastLike and BitCast.
#include "kernels/generators/cast.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "ir/convert.h"
#include "kernels/generators/family.h"
#include "kernels/generators/results.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

// `name` is spelled as in TensorProto.DataType.
ElementType element_type_named(const std::string& name) {
  if (name == "FLOAT") return ElementType::float32;
  if (name == "DOUBLE") return ElementType::float64;
  const auto capital = [](unsigned char letter) { return std::toupper(letter); };
  for (int code = 1; code < element_type_count; ++code) {
    const ElementType type = element_type_from_code(code);
    if (std::ranges::equal(name, to_text(type), {}, {}, capital)) return type;
  }
  fail("\"to\" names no element type: ", quote(name));
}

Rounding rounding_of(const Node& node) {
  using enum Rounding::Direction;
  const std::string mode = node.get<std::string>("round_mode", "up");
  require(mode == "up" || mode == "down" || mode == "nearest",
          R"("round_mode" must be "up", "down" or "nearest", not )", quote(mode));
  return {.saturate = node.get<int64_t>("saturate", 1) != 0,
          .direction = mode == "up" ? up : (mode == "down" ? down : nearest)};
}

// Nothing unless all of `text`, but for the spaces around it, is a number that T holds.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T number{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

double parse_real(std::string_view text) {
  const std::optional<double> number = parse_number<double>(text);
  if (!number) fail(quote(text), " is not a number that float64 holds");
  return *number;
}

// Digits are read exactly, where a double would round them.
int64_t parse_integer(std::string_view text) {
  if (const std::optional<int64_t> number = parse_number<int64_t>(text)) return *number;
  if (const std::optional<uint64_t> number = parse_number<uint64_t>(text))
    return static_cast<int64_t>(*number);
  return to_int(Tensor::scalar(parse_real(text)));
}

void parse_numbers(const KernelCall& call, const Tensor& x, Tensor& y) {
  const std::span<const std::string> texts = x.values<std::string>();
  if (is_integer(y.type())) {
    return generate_into(call, y, [text = texts.begin()]() mutable { return parse_integer(*text++); });
  }
  Tensor numbers = call.temporary(ElementType::float64, x.shape());
  std::ranges::transform(texts, numbers.writable<double>().begin(), parse_real);
  convert_into(numbers, y, rounding_of(call.node()));
}

// ONNX leaves the number of digits open. onnxruntime prints 8, and a folded Cast must read the same.
std::string print_real(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-INF" : "INF";
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 8).ptr};
}

void print_numbers(const Tensor& x, Tensor& y) {
  const auto texts = y.writable<std::string>().begin();
  if (is_float(x.type())) {
    std::ranges::transform(to_doubles(x), texts, print_real);
  } else if (x.type() == ElementType::uint64) {
    std::ranges::transform(x.values<uint64_t>(), texts, [](uint64_t number) { return to_text(number); });
  } else {
    std::ranges::transform(to_ints(x), texts, [](int64_t number) { return to_text(number); });
  }
}

// The 4-bit and 2-bit integers take the nearest value, ties to even, where the others truncate.
void round_to_narrow_integers(const KernelCall& call, const Tensor& x, Tensor& y) {
  const std::vector<double> values = to_doubles(x);
  generate_into(call, y, [value = values.begin()]() mutable { return std::rint(*value++); });
}

void cast_like_shape(ShapeCall& call) {
  rounding_of(call.node());
  same_shape(call);
}

void cast_shape(ShapeCall& call) {
  cast_like_shape(call);
  call.set_element_type(0, cast_target(call.node()));
}

void cast_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  if (x.type() == call.output_type(0)) return call.set_output(0, x);
  Tensor& y = call.output(0);
  if (x.type() == ElementType::string) return parse_numbers(call, x, y);
  if (y.type() == ElementType::string) return print_numbers(x, y);
  if (is_float(x.type()) && is_integer(y.type()) && stored_bits(y.type()) < 8)
    return round_to_narrow_integers(call, x, y);
  const Rounding rounding = rounding_of(call.node());
  const int64_t cost = byte_size(x.type()) + byte_size(y.type());
  call.team().parallel_for(x.size(), cost, [&](int64_t begin, int64_t end) {
    Tensor part = y.part(begin, {end - begin});
    convert_into(x.part(begin, {end - begin}), part, rounding);
  });
}

// The bits of an integer type that are not its sign.
int magnitude_bits(ElementType type) { return stored_bits(type) - (is_signed_integer(type) ? 1 : 0); }

// Whether an integer of type `from` is shown to be one of type `to` as well.
bool survives(const Dim& element, ElementType from, ElementType to) {
  const int bits = magnitude_bits(to);
  const bool is_narrower = bits < std::min(magnitude_bits(from), 63);
  if (is_narrower && !below(element, int64_t{1} << bits)) return false;
  if (!is_signed_integer(to)) return at_most(0, element);
  return !is_narrower || at_most(-(int64_t{1} << bits), element);
}

Dim truth_of(const Dim& element) { return differ(element, 0) ? 1 : min(max(element, -element), 1); }

std::optional<Dims> cast_elements(const ShapeCall& call) {
  std::optional<Dims> elements = call.elements(0);
  if (!elements) return std::nullopt;
  const ElementType to = call.output_type(0).element;
  for (Dim& element : *elements) {
    if (to == ElementType::boolean) {
      element = truth_of(element);
    } else if (!survives(element, call.element_type(0), to)) {
      element = Dim::unknown();
    }
  }
  return elements;
}

// A float64 run holds a narrower float as float64. Its bits are those of the type that the graph gives it.
ElementType type_in_graph(const Node& node, ElementType held) {
  const ElementType inferred = node.input(0).element_type();
  return held == ElementType::float64 && is_ordinary_float(inferred) ? inferred : held;
}

void bit_cast_shape(ShapeCall& call) {
  const ElementType from = type_in_graph(call.node(), call.element_type(0));
  const ElementType to = cast_target(call.node());
  require(to != ElementType::string, "a string has no bits");
  require(from == ElementType::undefined || stored_bits(from) == stored_bits(to), from, " and ", to,
          " must have the same number of bits");
  same_shape(call);
  call.set_element_type(0, to);
}

// In memory, a bool is 0 or 1, and a type below 8 bits is extended to a byte in the way of its own sign.
Tensor with_bits_of(const Tensor& x, ElementType type) {
  if (type != ElementType::boolean && stored_bits(type) >= 8) return x.reinterpreted(type);
  const ElementType integer = type == ElementType::float4e2m1 ? ElementType::uint4 : type;
  return converted(x.reinterpreted(ElementType::uint8), integer).reinterpreted(type);
}

void bit_cast_kernel(KernelCall& call) {
  const Tensor x = converted(call.input(0), type_in_graph(call.node(), call.input(0).type()));
  call.set_output(0, converted(with_bits_of(x, cast_target(call.node())), call.output_type(0)));
}

}  // namespace

ElementType cast_target(const Node& cast) {
  const ElementType type = cast.opset() < 6 ? element_type_named(cast.get<std::string>("to"))
                                            : element_type_from_code(cast.get<int64_t>("to"));
  require(type != ElementType::undefined, "\"to\" names no element type");
  return type;
}

Operators cast_operators() {
  constexpr Trait traits = Trait::handles_half | Trait::any_rank;
  return {
      {"Cast", cast_shape, cast_kernel, traits, cast_elements},
      {"CastLike", cast_like_shape, cast_kernel, traits, cast_elements},
      {"BitCast", bit_cast_shape, bit_cast_kernel, traits},
  };
}

}  // namespace onnxhone
