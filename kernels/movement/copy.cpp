#include "kernels/movement/copy.h"

#include <cstring>
#include <numeric>

#include "kernels/shape_call.h"
#include "kernels/tuned/build.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

int64_t element_at(const View& view, const Ints& index) {
  return std::inner_product(index.begin(), index.end(), view.strides.begin(), view.offset);
}

void copy_strings(const Tensor& source, const View& from, Tensor& target, const View& to) {
  const auto in = source.values<std::string>();
  const auto out = target.writable<std::string>();
  Ints index(from.shape.size());
  do {
    out[element_at(to, index)] = in[element_at(from, index)];
  } while (next_index(index, from.shape));
}

// Calls `loop` with a function (to, from) that copies one block. Single elements get a copy of a fixed size.
template <class Loop>
void with_block_copy(const Tensor& source, int64_t block_size, Tensor& target, const Loop& loop) {
  if (source.type() == ElementType::string) {
    return loop([in = source.values<std::string>().data(), out = target.writable<std::string>().data(),
                 block_size](int64_t to, int64_t from) {
      std::copy_n(in + from * block_size, block_size, out + to * block_size);
    });
  }
  const auto loop_on = [&](auto bytes) {
    loop([in = source.bytes().data(), out = target.writable_bytes().data(), bytes](int64_t to, int64_t from) {
      std::memcpy(out + to * bytes, in + from * bytes, bytes);
    });
  };
  switch (const int64_t bytes = block_size * byte_size(source.type())) {
    case 1: return loop_on(std::integral_constant<int64_t, 1>{});
    case 2: return loop_on(std::integral_constant<int64_t, 2>{});
    case 4: return loop_on(std::integral_constant<int64_t, 4>{});
    case 8: return loop_on(std::integral_constant<int64_t, 8>{});
    default: return loop_on(bytes);
  }
}

}  // namespace

View View::sliced(int64_t axis, int64_t start, int64_t count, int64_t step) const {
  View part = *this;
  part.shape[axis] = count;
  // A start or a step that is never used may be large enough to overflow.
  if (count > 0) part.offset += start * strides[axis];
  if (count > 1) part.strides[axis] *= step;
  return part;
}

View View::permuted(std::span<const int64_t> order) const {
  View turned{.offset = offset};
  for (const int64_t axis : order) {
    turned.shape.push_back(shape[axis]);
    turned.strides.push_back(strides[axis]);
  }
  return turned;
}

bool View::is_contiguous() const {
  int64_t run = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != run) return false;
    run *= shape[axis];
  }
  return true;
}

void copy_view(const KernelCall& call, const Tensor& source, const View& from, Tensor& target,
               const View& to) {
  if (source.type() != target.type() || from.shape != to.shape)
    throw std::logic_error("a copy between views of different types or shapes");
  if (element_count(from.shape) == 0) return;
  if (source.type() == ElementType::string) return copy_strings(source, from, target, to);
  const int element_size = byte_size(source.type());
  call.build().moves.copy({.sizes = from.shape,
                           .source = source.bytes().data() + from.offset * element_size,
                           .source_strides = from.strides,
                           .target = target.writable_bytes().data() + to.offset * element_size,
                           .target_strides = to.strides,
                           .element_size = element_size},
                          call.team());
}

void fill_view(const KernelCall& call, const Tensor& value, Tensor& target, const View& to) {
  copy_view(call, value, {to.shape, Ints(to.shape.size(), 0)}, target, to);
}

Tensor extracted(const KernelCall& call, const Tensor& source, const View& view) {
  if (element_count(view.shape) > 0 && view.is_contiguous()) return source.part(view.offset, view.shape);
  Tensor target = call.temporary(source.type(), view.shape);
  copy_view(call, source, view, target, View::whole(view.shape));
  return target;
}

Tensor transposed(const KernelCall& call, const Tensor& source, std::span<const int64_t> order) {
  return extracted(call, source, View::whole(source.shape()).permuted(order));
}

Tensor expanded(const KernelCall& call, const Tensor& source, const Shape& shape) {
  return extracted(call, source, {shape, broadcast_strides(source.shape(), shape)});
}

Tensor sliced(const KernelCall& call, const Tensor& source, int64_t axis, int64_t start, int64_t count) {
  return extracted(call, source, View::whole(source.shape()).sliced(axis, start, count));
}

Tensor concatenated(const KernelCall& call, std::span<const Tensor> parts, int64_t axis) {
  Shape shape = parts.front().shape();
  for (const Tensor& part : parts.subspan(1)) shape[axis] = checked_add(shape[axis], part.dim(axis));
  if (const auto only = std::ranges::find(parts, shape, &Tensor::shape); only != parts.end()) return *only;

  Tensor target = call.temporary(parts.front().type(), shape);
  const View whole = View::whole(shape);
  int64_t start = 0;
  for (const Tensor& part : parts) {
    copy_view(call, part, View::whole(part.shape()), target, whole.sliced(axis, start, part.dim(axis)));
    start += part.dim(axis);
  }
  return target;
}

Tensor gathered(const KernelCall& call, const Tensor& source, int64_t axis,
                std::span<const int64_t> positions) {
  if (positions.size() == 1) return sliced(call, source, axis, positions[0], 1);
  Shape shape = source.shape();
  shape[axis] = std::ssize(positions);
  Tensor target = call.temporary(source.type(), shape);
  gather_blocks(call, source, positions, split_at(shape, axis).inner, target);
  return target;
}

void gather_blocks(const KernelCall& call, const Tensor& source, std::span<const int64_t> positions,
                   int64_t block_size, Tensor& target) {
  if (target.size() == 0) return;
  const int64_t count = std::ssize(positions);
  const int64_t blocks = target.size() / block_size;
  const int64_t source_part = source.size() / block_size / (blocks / count);
  with_block_copy(source, block_size, target, [&](const auto copy_block) {
    call.team().parallel_for(blocks, block_size * byte_size(source.type()), [=](int64_t begin, int64_t end) {
      for (int64_t part = begin / count; part * count < end; ++part) {
        const int64_t first = part * count;
        const int64_t last = std::min(end, first + count);
        for (int64_t to = std::max(begin, first); to < last; ++to)
          copy_block(to, part * source_part + positions[to - first]);
      }
    });
  });
}

void scatter_blocks(const Tensor& source, std::span<const int64_t> positions, int64_t block_size,
                    Tensor& target) {
  with_block_copy(source, block_size, target, [&](const auto copy_block) {
    for (int64_t from = 0; from < std::ssize(positions); ++from) copy_block(positions[from], from);
  });
}

}  // namespace onnxhone
