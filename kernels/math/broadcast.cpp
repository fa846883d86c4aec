#include "kernels/math/broadcast.h"

#include <cstring>

#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

using Strides = std::array<int64_t, max_operands>;

// The result's axes from the innermost outwards, without those of size 1, and merged where all operands
// allow. Each has two elements or more, so there are fewer than 64.
class Walk {
 public:
  Walk(Operands operands, const Shape& shape) {
    Strides dense;
    dense.fill(1);
    for (int64_t back = 1; back <= std::ssize(shape); ++back) {
      const int64_t size = shape.end()[-back];
      if (size == 1) continue;
      Strides strides{};
      for (int i = 0; const Tensor* operand : operands) {
        if (back <= operand->rank() && operand->shape().end()[-back] != 1) {
          strides[i] = dense[i];
          dense[i] *= size;
        }
        ++i;
      }
      add_axis(size, strides);
    }
    while (rank_ < 2) axes_[rank_++] = {1, {}};
  }

  // The largest block that starts at `first` and ends by `end`.
  BroadcastBlock block_at(int64_t first, int64_t end) const {
    const Axis& columns = axes_[0];
    const Axis& rows = axes_[1];
    const int64_t column = first % columns.size;
    const int64_t whole_rows = column > 0 ? 0 : (end - first) / columns.size;
    BroadcastBlock block{
        .first = first,
        .rows = std::clamp<int64_t>(whole_rows, 1, rows.size - first / columns.size % rows.size),
        .columns = std::min(columns.size - column, end - first),
    };
    for (int i = 0; i < max_operands; ++i) block.operands[i] = {0, rows.strides[i], columns.strides[i]};
    for (int axis = 0; first > 0; first /= axes_[axis++].size) {
      const int64_t index = first % axes_[axis].size;
      for (int i = 0; i < max_operands; ++i) block.operands[i].first += index * axes_[axis].strides[i];
    }
    return block;
  }

 private:
  struct Axis {
    int64_t size;
    Strides strides;
  };

  void add_axis(int64_t size, const Strides& strides) {
    const auto repeat_alike = [](int64_t a, int64_t b) { return (a == 0) == (b == 0); };
    if (rank_ > 0 && std::ranges::equal(strides, axes_[rank_ - 1].strides, repeat_alike)) {
      axes_[rank_ - 1].size *= size;
    } else {
      axes_[rank_++] = {size, strides};
    }
  }

  std::array<Axis, 64> axes_;
  int rank_ = 0;
};

// Copies of one element. Asked for the same element again, it does no work.
class Repetition {
 public:
  static constexpr int64_t capacity = 256;

  const std::byte* of(const std::byte* element, int64_t element_size, int64_t count) {
    if (element != element_) {
      element_ = element;
      std::memcpy(bytes_.data(), element, element_size);
      filled_ = element_size;
    }
    for (; filled_ < count * element_size; filled_ *= 2)
      std::memcpy(&bytes_[filled_], bytes_.data(), filled_);
    return bytes_.data();
  }

 private:
  alignas(16) std::array<std::byte, capacity * 16> bytes_;
  const std::byte* element_ = nullptr;
  int64_t filled_ = 0;
};

}  // namespace

void for_each_block(Operands operands, const Tensor& result, int64_t cost, const tuned::Team& team,
                    FunctionRef<void(const BroadcastBlock&)> body) {
  if (result.size() == 0) return;
  // Threads take whole cache lines.
  constexpr int64_t grain = 64;
  const Walk walk(operands, result.shape());
  team.parallel_for(ceil_div(result.size(), grain), cost * grain, [&](int64_t begin, int64_t end) {
    const int64_t last = std::min(end * grain, result.size());
    for (int64_t first = begin * grain; first < last;) {
      const BroadcastBlock block = walk.block_at(first, last);
      body(block);
      first += block.rows * block.columns;
    }
  });
}

void for_each_run(Operands operands, Tensor& result, int64_t cost, const tuned::Team& team,
                  FunctionRef<void(const BroadcastRun&)> body) {
  const int count = static_cast<int>(operands.size());
  std::array<const std::byte*, max_operands> data{};
  std::array<int64_t, max_operands> sizes{};
  for (int i = 0; i < count; ++i) {
    data[i] = operands.begin()[i]->bytes().data();
    sizes[i] = byte_size(operands.begin()[i]->type());
  }
  std::byte* target = result.writable_bytes().data();
  const int64_t result_size = byte_size(result.type());

  for_each_block(operands, result, cost, team, [&](const BroadcastBlock& block) {
    std::array<Repetition, max_operands> repetitions;
    const auto repeats = [](const BroadcastBlock::Operand& operand) { return operand.column_stride == 0; };
    const bool buffered = std::ranges::any_of(std::span(block.operands).first(count), repeats);
    const int64_t step = buffered ? Repetition::capacity : block.columns;
    for (int64_t row = 0; row < block.rows; ++row) {
      for (int64_t column = 0; column < block.columns; column += step) {
        BroadcastRun run{.result = target + (block.first + row * block.columns + column) * result_size,
                         .count = std::min(step, block.columns - column)};
        for (int i = 0; i < count; ++i) {
          const std::byte* first = data[i] + block.operands[i].at(row, column) * sizes[i];
          run.operands[i] =
              repeats(block.operands[i]) ? repetitions[i].of(first, sizes[i], run.count) : first;
        }
        body(run);
      }
    }
  });
}

}  // namespace onnxhone
