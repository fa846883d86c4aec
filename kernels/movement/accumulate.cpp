#include "kernels/movement/accumulate.h"

#include <cmath>

#include "ir/convert.h"

namespace onnxhone {
namespace {

// Four types stand in for all. The low bits of a sum or product of integers are the same in a wider type.
ElementType working_type(ElementType type) {
  if (is_float(type)) return type == ElementType::float64 ? type : ElementType::float32;
  if (is_signed_integer(type)) return ElementType::int64;
  if (is_integer(type) || type == ElementType::boolean) return ElementType::uint64;
  unsupported("elements of the type ", type, " cannot be accumulated");
}

template <class T>
T combined(Accumulation kind, T a, T b) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (kind) {
    case Accumulation::add: return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
    case Accumulation::mul: return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
    case Accumulation::max: return std::isnan(b) ? b : std::max(a, b);
    case Accumulation::min: break;
  }
  return std::isnan(b) ? b : std::min(a, b);
}

}  // namespace

void accumulate_blocks(Accumulation kind, const Tensor& source, std::span<const int64_t> positions,
                       int64_t block_size, Tensor& target) {
  const ElementType type = working_type(target.type());
  const Tensor updates = converted(source, type);
  Tensor totals = converted(target, type);
  dispatch(floats | Types<int64_t, uint64_t>(), type, [&]<class T>() {
    const T* update = updates.values<T>().data();
    T* const out = totals.writable<T>().data();
    for (const int64_t position : positions) {
      for (int64_t i = 0; position >= 0 && i < block_size; ++i) {
        T& total = out[position * block_size + i];
        total = combined(kind, total, update[i]);
      }
      update += block_size;
    }
  });
  if (totals.bytes().data() != target.bytes().data()) convert_into(totals, target);
}

}  // namespace onnxhone
