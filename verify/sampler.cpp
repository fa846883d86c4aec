#include "verify/sampler.h"

#include <cmath>
#include <set>

#include "verify/chunks.h"

namespace onnxhone {
namespace {

constexpr int64_t sequence_length = 3;

// The whole numbers that `type` holds, as far as a double tells them apart.
Interval limits_of(ElementType type) {
  if (type == ElementType::boolean) return {0, 1};
  const double count = std::ldexp(1.0, std::min(stored_bits(type), 53));
  return is_signed_integer(type) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Interval whole_numbers_in(const Interval& interval, ElementType type) {
  const Interval limits = limits_of(type);
  const double low = std::clamp(std::ceil(interval.low), limits.low, limits.high);
  return {low, std::clamp(std::floor(interval.high), low, limits.high)};
}

Interval free_interval(ElementType type, ValueStyle style) {
  using enum ValueStyle;
  if (is_float(type))
    return style >= bits ? Interval{0.05, 0.95} : style == wide ? Interval{-10, 10} : Interval{-2, 2};
  if (style == bits) return {0, 1};
  if (style == ones) return {1, 1};
  if (style == zeros) return {0, 0};
  if (style == counting) return {0, 1000};
  return style == wide || stored_bits(type) <= 8 ? Interval{-1000, 1000} : Interval{-9, 9};
}

}  // namespace

Sampler::Sampler(const Settings& settings, const Sizes& sizes, const Strings& words, int64_t max_bytes)
    : settings_(settings), sizes_(sizes), words_(words), bytes_left_(max_bytes), random_(settings.seed) {}

double Sampler::uniform(double low, double high) { return std::lerp(low, high, unit_fraction(random_())); }

Shape Sampler::shape_of(const Type& type) const {
  Shape shape;
  if (!type.shape) {
    for (int axis = 0; axis < settings_.rank; ++axis) shape.push_back(2 + axis);
    return shape;
  }
  for (const Dim& size : *type.shape)
    shape.push_back(std::max<int64_t>(0, bind_sizes(size, sizes_).constant().value_or(0)));
  return shape;
}

Datum Sampler::sample(const Type& type, const Demand& demand, const Interval* range) {
  switch (type.kind) {
    case Type::Kind::optional: return switch_ ? sample(*type.content, demand, range) : Datum();
    case Type::Kind::map: return sample_map(type, demand, range);
    case Type::Kind::sequence: {
      Sequence sequence{type.content->kind == Type::Kind::tensor ? type.content->element
                                                                 : ElementType::undefined};
      for (int i = 0; i < sequence_length; ++i) sequence.items.push_back(sample(*type.content, {}, range));
      return sequence;
    }
    default: break;
  }
  Tensor tensor = sample_tensor(type.element, shape_of(type), demand, range);
  if (!range) place_categories(tensor, demand.categories);
  return tensor;
}

// Where the graph allows it, one value in eight stays unknown to the encoder.
void Sampler::place_categories(Tensor& tensor, const ColumnCategories& columns) {
  for (const auto& [column, categories] : columns) {
    for (int64_t position = column; position < tensor.size(); position += categories.stride) {
      if (!categories.is_closed && random_() % 8 == 0) continue;
      Tensor element = tensor.part(position, {});
      convert_into(categories.known.part(static_cast<int64_t>(random_() % categories.known.size()), {}),
                   element);
    }
  }
}

// About three in four of the keys that the graph knows, if it knows any.
Map Sampler::sample_map(const Type& type, const Demand& demand, const Interval* range) {
  const bool is_text = type.element == ElementType::string;
  const Tensor known = demand.categories.contains(0) ? demand.categories.at(0).known
                       : is_text                     ? Tensor::list(words_)
                                                     : Tensor::list(count_up(sequence_length));
  const auto some_of = [&]<class Key>(std::span<const Key> all) {
    std::set<Key> chosen{all[random_() % all.size()]};
    for (const Key& key : all) {
      if (random_() % 4 > 0) chosen.insert(key);
    }
    return Tensor::list(std::vector<Key>(chosen.begin(), chosen.end()));
  };
  const Tensor keys = is_text ? some_of(known.values<std::string>())
                              : converted(some_of(std::span<const int64_t>(to_ints(known))), type.element);
  return {keys, sample_tensor(type.content->element, keys.shape(), {}, range)};
}

Tensor Sampler::sample_words(const Shape& shape) {
  Tensor tensor(ElementType::string, shape);
  for (std::string& word : tensor.writable<std::string>()) {
    word = settings_.style >= ValueStyle::bits ? to_text(random_() % 10) : words_[random_() % words_.size()];
  }
  return tensor;
}

Interval Sampler::interval_for(ElementType type, const Demand& demand) const {
  const ValueStyle style = settings_.style;
  Interval interval = free_interval(type, style);
  if (demand.domain && !is_float(type)) {
    interval = {std::max(interval.low, demand.domain->low), std::max(interval.high, 1.0)};
  } else if (demand.domain && style != ValueStyle::edges && style != ValueStyle::bits) {
    interval = *demand.domain;
  }
  if (!demand.least) return interval;

  // Where the size of a table is not known, it has two rows at least.
  double high = INFINITY;
  for (const Dim& bound : demand.at_most) {
    high = std::min<double>(high, bind_sizes(bound, sizes_).constant().value_or(1));
  }
  const double low = static_cast<double>(*demand.least);
  return {low, std::max(low, style >= ValueStyle::bits ? std::min(high, interval.high) : high)};
}

double Sampler::sample_number(bool whole, const Interval& interval, int64_t position) {
  const auto [low, high] = interval;
  const ValueStyle style = settings_.style;
  if (whole && style == ValueStyle::counting) return low + std::fmod(position, high - low + 1);
  const double value = whole ? std::min(high, std::floor(uniform(low, high + 1))) : uniform(low, high);
  if (style == ValueStyle::nans && !whole && position % 3 == 0) return NAN;
  if (style != ValueStyle::edges) return value;
  const uint64_t choice = position == 0 ? 0 : random_() % 3;
  return std::clamp(choice == 0 ? 0 : choice == 1 ? std::round(2 * value) / 2 : value, low, high);
}

Tensor Sampler::sample_tensor(ElementType type, const Shape& shape, const Demand& demand,
                              const Interval* range) {
  if (type == ElementType::undefined) unsupported("it declares no element type");
  bytes_left_ -= memory_size(type, shape);
  if (bytes_left_ < 0)
    throw TooCostly(text_of("a tensor of ", type, shape, " would pass the limit on memory"));
  if (type == ElementType::string) return sample_words(shape);
  if (type == ElementType::complex64 || type == ElementType::complex128) {
    const ElementType part = type == ElementType::complex64 ? ElementType::float32 : ElementType::float64;
    const Tensor parts = sample_tensor(part, {2 * element_count(shape)}, {}, range);
    return {type, shape, parts.bytes().data(), parts.owner()};
  }

  const int64_t count = element_count(shape);
  const bool is_free = !range && settings_.style < ValueStyle::bits;
  if (is_free && demand.elements && std::ssize(*demand.elements) == count) {
    return tabulate(type, shape, [&](int64_t position) {
      return bind_sizes((*demand.elements)[position], sizes_).constant().value_or(1);
    });
  }
  if (const auto fill = is_free && demand.fill ? bind_sizes(*demand.fill, sizes_).constant() : std::nullopt) {
    return tabulate(type, shape, [&](int64_t) { return *fill; });
  }
  if (is_free && type == ElementType::boolean && count == 1 && !demand.is_mask) {
    return tabulate(type, shape, [&](int64_t) { return switch_; });
  }
  if (!range && demand.is_mask) {
    const int64_t row = shape.back();
    double length = 0;
    return tabulate(type, shape, [&](int64_t position) {
      if (position % row == 0) length = uniform(0.5, 1) * static_cast<double>(row);
      return static_cast<double>(position % row) < length;
    });
  }
  Interval interval = range ? *range : interval_for(type, demand);
  if (!is_float(type)) interval = whole_numbers_in(interval, type);
  return tabulate(type, shape,
                  [&](int64_t position) { return sample_number(!is_float(type), interval, position); });
}

Tensor Sampler::vary(const Tensor& tensor) {
  if (tensor.type() == ElementType::boolean)
    return map_elements(tensor, [](double value) { return 1 - value; });
  return map_elements(
      tensor, [&](double value) { return value == 0 ? uniform(0, 0.1) : value * uniform(0.75, 1.25); });
}

}  // namespace onnxhone
