#include "verify/comparison.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "verify/chunks.h"

namespace onnxhone {
namespace {

bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

std::optional<int64_t> first_unequal(const Tensor& a, const Tensor& b) {
  if (a.type() == ElementType::string) {
    const std::span<const std::string> words = a.values<std::string>();
    const auto found = std::ranges::mismatch(words, b.values<std::string>()).in1;
    return found == words.end() ? std::nullopt : std::optional(found - words.begin());
  }
  // `mismatch` goes a byte at a time, so it gets only the block in which `memcmp` has found one.
  constexpr int64_t block = 1024;
  const std::byte *ours = a.bytes().data(), *theirs = b.bytes().data();
  for (int64_t first = 0, size = std::ssize(a.bytes()); first < size; first += block) {
    const int64_t count = std::min(block, size - first);
    if (std::memcmp(ours + first, theirs + first, count) != 0)
      return (std::mismatch(ours + first, ours + first + count, theirs + first).first - ours) /
             byte_size(a.type());
  }
  return std::nullopt;
}

std::string element_text(const Tensor& tensor, int64_t position) {
  if (tensor.type() == ElementType::string) return quote(tensor.values<std::string>()[position]);
  if (!is_numeric(tensor.type())) return "a complex number";
  const Tensor element = tensor.part(position, {});
  if (!is_float(tensor.type())) return to_text(to_int(element));
  // With all the digits that tell it from its neighbours.
  std::array<char, 32> text{};
  const double value = to_double(element);
  const auto print = [&](auto number) { return std::to_chars(text.begin(), text.end(), number).ptr; };
  return {text.data(),
          tensor.type() == ElementType::float64 ? print(value) : print(static_cast<float>(value))};
}

// Calls `test` on the elements of a float tensor until it is true.
template <class Test>
bool any_element(const Tensor& tensor, Test test) {
  std::array<double, chunk_size> buffer;
  for (int64_t first = 0; first < tensor.size(); first += chunk_size) {
    const std::span chunk = std::span(buffer).first(std::min(chunk_size, tensor.size() - first));
    read_doubles(tensor, first, chunk);
    if (std::ranges::any_of(chunk, test)) return true;
  }
  return false;
}

template <class Sum>
RunError error_in(const Tensor& run, const Tensor& exact, const Tensor& original, const Tensor& candidate) {
  Sum squares = 0, fourth_powers = 0, exact_squares = 0;
  int64_t count = 0;
  const auto add = [&](int64_t, const std::array<double, 4>& elements) {
    const auto [value, exact_value, ours, theirs] = elements;
    if (is_same(ours, theirs) || !std::isfinite(value)) return;
    const Sum truth = std::isfinite(exact_value) ? exact_value : ours;
    const Sum square = (value - truth) * (value - truth);
    squares += square;
    fourth_powers += square * square;
    exact_squares += truth * truth;
    ++count;
  };
  for_each_element<4>({&run, &exact, &original, &candidate}, add);
  if (count == 0) return {};
  return {.rms = static_cast<double>(std::sqrt(squares / count)),
          .magnitude = static_cast<double>(std::sqrt(exact_squares / count)),
          .effective_count = squares > 0 ? static_cast<double>(squares * squares / fourth_powers) : 1};
}

}  // namespace

double epsilon_of(ElementType type) {
  switch (type) {
    case ElementType::bfloat16: return 0x1p-7;
    case ElementType::float16: return 0x1p-10;
    case ElementType::float32: return 0x1p-23;
    default: return 0x1p-52;
  }
}

bool is_numeric(ElementType type) {
  return is_float(type) || is_integer(type) || type == ElementType::boolean;
}

bool is_numeric(const Datum& datum) { return datum.is_tensor() && is_numeric(datum.tensor().type()); }

bool is_real(const Datum& datum) { return datum.is_tensor() && is_ordinary_float(datum.tensor().type()); }

std::vector<Tensor> tensors_in(const Datum& datum) {
  if (datum.is_tensor()) return {datum.tensor()};
  if (datum.is_map()) return {datum.map().keys, datum.map().values};
  std::vector<Tensor> tensors;
  if (datum.is_sequence()) {
    for (const Datum& item : datum.sequence().items)
      std::ranges::move(tensors_in(item), std::back_inserter(tensors));
  }
  return tensors;
}

std::string outline(const Datum& datum) {
  if (datum.is_map()) return text_of("a map from ", datum.map().keys, " to ", datum.map().values);
  if (!datum.is_sequence()) return to_text(datum);
  std::vector<std::string> items;
  for (const Datum& item : datum.sequence().items) items.push_back(outline(item));
  return text_of("(", join(items, ", "), ")");
}

bool has_number(const Tensor& tensor) {
  return is_float(tensor.type()) ? any_element(tensor, [](double x) { return !std::isnan(x); })
                                 : tensor.size() > 0;
}

bool is_finite(const Tensor& tensor) {
  return !is_float(tensor.type()) || !any_element(tensor, [](double x) { return !std::isfinite(x); });
}

bool Difference::is_within_ulps(ElementType type) const {
  const double ulps = is_half(type) ? 2 : 4;
  // Below the least normal number an ulp shrinks no further. Only in float16 do models get there.
  const double least_normal = type == ElementType::float16 ? 0x1p-14 : 0;
  return max_absolute <= ulps * epsilon_of(type) * std::max(differing_scale, least_normal);
}

Difference compare(const Tensor& original, const Tensor& candidate,
                   const std::optional<Tolerance>& tolerance) {
  const ElementType type = original.type();
  const std::optional<int64_t> unequal = first_unequal(original, candidate);
  if (!unequal || !is_numeric(type)) return {.mismatch = unequal};

  const bool is_exact =
      tolerance ? tolerance->relative == 0 && tolerance->absolute == 0 : !is_ordinary_float(type);
  // Large integers may differ and still be the same double.
  Difference difference{.mismatch = is_exact && !is_float(type) ? unequal : std::nullopt,
                        .lowest = INFINITY,
                        .highest = -INFINITY};
  double squared_gaps = 0;
  double squares = 0;
  for_each_element<2>({&original, &candidate}, [&](int64_t position, const std::array<double, 2>& elements) {
    const auto [ours, theirs] = elements;
    const double gap = std::abs(theirs - ours);
    if (!std::isfinite(ours) || !std::isfinite(theirs)) {
      if (!difference.mismatch && !is_same(ours, theirs)) difference.mismatch = position;
      return;
    }
    difference.lowest = std::min(difference.lowest, ours);
    difference.highest = std::max(difference.highest, ours);
    if (gap == 0) return;
    const bool is_beyond =
        is_exact || (tolerance && gap > tolerance->absolute + tolerance->relative * std::abs(ours));
    if (is_beyond && !difference.mismatch) difference.mismatch = position;
    if (gap > difference.max_absolute) difference.max_position = position;
    difference.max_absolute = std::max(difference.max_absolute, gap);
    difference.differing_scale = std::max(difference.differing_scale, std::abs(ours));
    squared_gaps += gap * gap;
    squares += ours * ours;
  });
  if (difference.lowest > difference.highest) difference.lowest = difference.highest = 0;
  if (squared_gaps > 0) difference.relative_rms = std::sqrt(squared_gaps / squares);
  return difference;
}

std::string describe_element(const Tensor& original, const Tensor& candidate, int64_t position) {
  Ints index = strides_of(original.shape());
  for (size_t axis = 0; axis < index.size(); ++axis)
    index[axis] = position / index[axis] % original.shape()[axis];
  return text_of(index.empty() ? "" : text_of("at ", index, " "), "the original has ",
                 element_text(original, position), " and the candidate ", element_text(candidate, position));
}

RunError error_of(const Tensor& run, const Tensor& exact, const Tensor& original, const Tensor& candidate) {
  // Doubles are faster, but the fourth power of a very large or small error needs the wider exponent.
  const RunError error = error_in<double>(run, exact, original, candidate);
  const auto is_moderate = [](double size) { return 1e-60 < size && size < 1e60; };
  return is_moderate(error.rms) && is_moderate(error.magnitude)
             ? error
             : error_in<long double>(run, exact, original, candidate);
}

}  // namespace onnxhone
