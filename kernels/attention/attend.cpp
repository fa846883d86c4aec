// Each task takes a block of one head's queries through all steps, so its scores never leave the cache.
#include "kernels/attention/attend.h"

#include <cmath>
#include <limits>

#include "kernels/shape_call.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

// Enough rows to pay for packing the keys and values, which each block does anew.
constexpr int64_t max_block_rows = 128;

// Some queries of one head, against the keys that any of them sees.
struct Block {
  int64_t item, head, first, rows;
  KeyRange keys;

  int64_t width() const { return keys.end - keys.begin; }
};

template <class T>
class BlockedAttention {
 public:
  BlockedAttention(const KernelCall& call, const Attention& attention, Heads& result)
      : call_(call),
        loops_(call.build().loops<T>()),
        attention_(attention),
        result_(result),
        shape_{result.batch(), result.count(), result.length(), attention.keys.length()},
        blocks_per_head_(ceil_div(result.length(), max_block_rows)),
        block_rows_(ceil_div(result.length(), blocks_per_head_)),
        scale_(attention.effective_scale()) {
    for (const Tensor& bias : attention.biases)
      bias_strides_.push_back(broadcast_strides(bias.shape(), shape_));
  }

  void run() const {
    const int64_t tasks = result_.batch() * result_.count() * blocks_per_head_;
    const int64_t keys = attention_.keys.length();
    // A vector instruction does about 8 multiply-adds, and the softmax of a score is worth about 32.
    const double cost =
        1.0 * tasks * (block_rows_ + 4) * keys * (attention_.keys.size() + result_.size() + 32.0) / 8;
    const int64_t workers = std::min<int64_t>(call_.team().threads_for(cost), tasks);
    Tensor scratch = call_.temporary(element_type_of<T>(), {workers, block_rows_, checked_add(keys, 1)});
    call_.team().parallel_for(workers, INT32_MAX, [&](int64_t begin, int64_t end) {
      T* const scores = scratch.writable<T>().data() + begin * block_rows_ * (keys + 1);
      for (int64_t task = tasks * begin / workers; task < tasks * end / workers; ++task)
        run_block(block_of(task), scores);
    });
  }

 private:
  KeyRange visible(int64_t item, int64_t query) const {
    const int64_t keys = attention_.keys.length();
    if (!attention_.visible) return {0, keys};
    const KeyRange range = attention_.visible(item, query);
    const int64_t end = std::clamp<int64_t>(range.end, 0, keys);
    return {std::clamp<int64_t>(range.begin, 0, end), end};
  }

  // The visible keys of a row, as columns of the block.
  KeyRange visible_columns(const Block& block, int64_t row) const {
    const KeyRange range = visible(block.item, block.first + row);
    return {range.begin - block.keys.begin, range.end - block.keys.begin};
  }

  Block block_of(int64_t task) const {
    const int64_t head = task / blocks_per_head_;
    const int64_t item = head / result_.count();
    const int64_t first = task % blocks_per_head_ * block_rows_;
    const int64_t rows = std::min(block_rows_, result_.length() - first);
    return {item,
            head % result_.count(),
            first,
            rows,
            {visible(item, first).begin, visible(item, first + rows - 1).end}};
  }

  // A sink takes a column after the keys.
  int64_t stride(const Block& block) const { return block.width() + (attention_.sinks ? 1 : 0); }

  // The block's keys or values, a row each.
  tuned::Matrix<T> shared_head(const Heads& heads, const Block& block) const {
    const int64_t head = block.head / (result_.count() / heads.count());
    return {heads.at<T>(block.item, head, block.width() > 0 ? block.keys.begin : 0), heads.token_stride()};
  }

  void run_block(const Block& block, T* scores) const {
    const Heads& queries = attention_.queries;
    loops_.products.multiply(
        {.rows = block.rows,
         .columns = block.width(),
         .depth = queries.size(),
         .a = {queries.at<T>(block.item, block.head, block.first), queries.token_stride()},
         .b = shared_head(attention_.keys, block).transposed(),
         .c = scores,
         .c_row_stride = stride(block),
         .epilogue = {.scale = scale_}},
        call_.team());
    if (block.width() > 0) weigh(block, scores);
    loops_.products.multiply({.rows = block.rows,
                              .columns = result_.size(),
                              .depth = block.width(),
                              .a = {scores, stride(block)},
                              .b = shared_head(attention_.values, block),
                              .c = result_.writable_at<T>(block.item, block.head, block.first),
                              .c_row_stride = result_.token_stride()},
                             call_.team());
  }

  // Turns scores into probabilities.
  void weigh(const Block& block, T* scores) const {
    record(ScoreStage::scaled, block, scores);
    if (attention_.softcap > 0) cap(block, scores);
    record(ScoreStage::capped, block, scores);
    for (size_t i = 0; i < bias_strides_.size(); ++i)
      add_bias(attention_.biases[i], bias_strides_[i], block, scores);
    record(ScoreStage::biased, block, scores);
    if (attention_.visible) hide(block, scores);
    if (attention_.sinks) set_sinks(block, scores);
    loops_.vectors.softmax({block.rows, stride(block), 1}, scores, scores, call_.team());
    record(ScoreStage::normalized, block, scores);
  }

  void set_sinks(const Block& block, T* scores) const {
    const T sink = attention_.sinks.values<T>()[block.head];
    for (int64_t row = 0; row < block.rows; ++row) scores[row * stride(block) + block.width()] = sink;
  }

  void cap(const Block& block, T* scores) const {
    const T limit = attention_.softcap;
    for (int64_t row = 0; row < block.rows; ++row) {
      T* const line = scores + row * stride(block);
      const tuned::BinaryBlock<T> by_limit{1, block.width(), {line, 0, 1}, {&limit, 0, 0}, line};
      loops_.vectors.binary(tuned::Binary::div, by_limit);
      loops_.vectors.unary({tuned::Unary::tanh}, line, line, block.width());
      loops_.vectors.binary(tuned::Binary::mul, by_limit);
    }
  }

  void add_bias(const Tensor& bias, const Ints& strides, const Block& block, T* scores) const {
    const T* const first = bias.values<T>().data() + block.item * strides[0] + block.head * strides[1] +
                           block.first * strides[2] + block.keys.begin * strides[3];
    // The loop writes rows that lie together, so those that a sink separates go one by one.
    const int64_t together = attention_.sinks ? 1 : block.rows;
    for (int64_t row = 0; row < block.rows; row += together) {
      T* const sums = scores + row * stride(block);
      loops_.vectors.binary(tuned::Binary::add, {together,
                                                 block.width(),
                                                 {sums, stride(block), 1},
                                                 {first + row * strides[2], strides[2], strides[3]},
                                                 sums});
    }
  }

  void hide(const Block& block, T* scores) const {
    constexpr T hidden = -std::numeric_limits<T>::infinity();
    for (int64_t row = 0; row < block.rows; ++row) {
      T* const line = scores + row * stride(block);
      const auto [begin, end] = visible_columns(block, row);
      std::fill(line, line + begin, hidden);
      std::fill(line + end, line + block.width(), hidden);
    }
  }

  void record(ScoreStage stage, const Block& block, const T* scores) const {
    if (!attention_.record || stage != attention_.stage) return;
    const int64_t first_row = (block.item * shape_[1] + block.head) * shape_[2] + block.first;
    for (int64_t row = 0; row < block.rows; ++row) {
      const T* const from = scores + row * stride(block);
      T* const to =
          attention_.record->writable<T>().data() + (first_row + row) * shape_[3] + block.keys.begin;
      const auto [begin, end] = visible_columns(block, row);
      std::copy(from + begin, from + end, to + begin);
    }
  }

  const KernelCall& call_;
  const tuned::Loops<T>& loops_;
  const Attention& attention_;
  Heads& result_;
  const Shape shape_;  // of all scores
  const int64_t blocks_per_head_;
  const int64_t block_rows_;
  const T scale_;
  std::vector<Ints> bias_strides_;
};

}  // namespace

double Attention::effective_scale() const {
  return scale.value_or(1 / std::sqrt(std::max<int64_t>(keys.size(), 1)));
}

void attend(const KernelCall& call, const Attention& attention, Heads result) {
  Tensor* const record = attention.record;
  if (result.tensor.size() == 0 && (!record || record->size() == 0)) return;
  if (record && attention.visible) std::ranges::fill(record->writable_bytes(), std::byte{0});
  dispatch(floats, result.tensor.type(),
           [&]<class T>() { BlockedAttention<T>(call, attention, result).run(); });
}

}  // namespace onnxhone
