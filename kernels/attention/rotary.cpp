// RotaryEmbedding, of ONNX and of com.microsoft.
#include "kernels/attention/rotary.h"

#include "ir/convert.h"
#include "kernels/attention/family.h"
#include "kernels/attention/shapes.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

template <bool Interleaved, class T>
void rotate_pairs(int64_t pairs, const T* cosines, const T* sines, const T* x, T* y) {
#pragma omp simd
  for (int64_t i = 0; i < pairs; ++i) {
    const int64_t a = Interleaved ? 2 * i : i;
    const int64_t b = Interleaved ? 2 * i + 1 : i + pairs;
    y[a] = cosines[i] * x[a] - sines[i] * x[b];
    y[b] = sines[i] * x[a] + cosines[i] * x[b];
  }
}

template <class T>
void rotate_tokens(const Rotation& rotation, const Heads& x, Heads& result, int64_t begin, int64_t end) {
  const int64_t pairs = rotation.cosines.dim(1);
  const auto turn = rotation.interleaved ? rotate_pairs<true, T> : rotate_pairs<false, T>;
  for (int64_t token = begin; token < end; ++token) {
    const T* const cosines = rotation.cosines.values<T>().data() + rotation.positions[token] * pairs;
    const T* const sines = rotation.sines.values<T>().data() + rotation.positions[token] * pairs;
    const T* const first = x.at<T>(token / x.length(), 0, token % x.length());
    T* const first_result = result.writable_at<T>(token / x.length(), 0, token % x.length());
    for (int64_t head = 0; head < x.count(); ++head) {
      const T* const from = first + head * x.view.strides[1];
      T* const to = first_result + head * result.view.strides[1];
      turn(pairs, cosines, sines, from, to);
      std::copy(from + 2 * pairs, from + x.size(), to + 2 * pairs);
    }
  }
}

HeadShape input_shape(const ShapeCall& call) {
  require(call.rank(0) == 3 || call.rank(0) == 4, "the input must have rank 3 or 4, not the shape ",
          call.shape(0));
  if (call.rank(0) == 4) return HeadShape::of(call.shape(0), "the input");
  return HeadShape::split(call.shape(0), head_count(call.node(), "num_heads"), "the input");
}

// The caches are the inputs `cosines` and `cosines + 1`.
void check_caches(const ShapeCall& call, int cosines, int64_t rank, const Dim& head_size) {
  const int64_t stated = call.node().get<int64_t>("rotary_embedding_dim", 0);
  require(stated >= 0 && !below(head_size, stated),
          "rotary_embedding_dim must be from 0 to the size of a head, ", head_size, ", not ", stated);
  const Dims& cache = call.shape(cosines);
  require(std::ssize(cache) == rank, "cos_cache must have rank ", rank, ", not the shape ", cache);
  check_shape(call.shape(cosines + 1), cache, "sin_cache");
  const Dim rotated = stated > 0 ? stated : head_size;
  unify(cache.back() * 2, rotated, "the caches hold ", cache.back(),
        " angles for a position, which turn twice as many "
        "elements, not ",
        rotated);
}

void rotate_input(KernelCall& call, const Rotation& rotation, int64_t heads) {
  rotate(call, rotation, Heads::by_rank(call.input(0), heads), Heads::by_rank(call.output(0), heads));
}

// [batch, length]
Shape token_shape(const Tensor& x) { return {x.dim(0), x.dim(-2)}; }

// The inputs are x, cos_cache, sin_cache and position_ids. Without the last, each token has its own angles.
void standard_shape(ShapeCall& call) {
  const HeadShape x = input_shape(call);
  const bool indexed = call.has_input(3);
  check_caches(call, 1, indexed ? 2 : 3, x.size);
  require(!indexed || call.rank(3) == 2, "position_ids must have rank 2");
  in_context(
      [&] { return indexed ? "position_ids" : "cos_cache"; },
      [&] { check_broadcasts_to(std::span(call.shape(indexed ? 3 : 1)).first(2), Dims{x.batch, x.length}); });
  same_shape(call);
}

void standard_kernel(KernelCall& call) {
  const Tensor& cosines = call.input(1);
  const bool indexed = call.has_input(3);
  const int64_t rows = indexed ? cosines.dim(0) : cosines.dim(0) * cosines.dim(1);
  const Tensor ids = indexed ? call.input(3) : Tensor::of({cosines.dim(0), cosines.dim(1)}, count_up(rows));
  Rotation rotation{.cosines = cosines.reshaped({rows, cosines.dim(-1)}),
                    .sines = call.input(2).reshaped({rows, cosines.dim(-1)}),
                    .positions = to_ints(expanded(call, ids, token_shape(call.input(0)))),
                    .interleaved = call.node().flag("interleaved")};
  // The specification picks the rows with Gather, which counts a negative index from the end.
  for (int64_t& position : rotation.positions) {
    if (position < 0 && position >= -rows) position += rows;
  }
  rotate_input(call, rotation, call.node().get<int64_t>("num_heads", 0));
}

// The inputs are x, position_ids, cos_cache and sin_cache. Without num_heads, the caches tell the size of a
// head.
bool has_implied_heads(const Node& node, int64_t rank) { return rank == 3 && !node.flag("num_heads"); }

void contrib_shape(ShapeCall& call) {
  const Node& node = call.node();
  allow_attributes(node, {"interleaved", "is_packed_batching", "num_heads", "rotary_embedding_dim", "scale"});
  refuse_flags(node, {"is_packed_batching"});
  if (node.get<float>("scale", 1) != 1)
    unsupported("the attribute \"scale\" is not supported, unless it is 1");
  check_arity(node, {.required = {0, 1, 2, 3}, .most_inputs = 4});
  check_floats(call, {0, 2, 3});
  check_integers(call, {1});

  const Dims& x = call.shape(0);
  if (has_implied_heads(node, call.rank(0))) {
    require(!node.flag("rotary_embedding_dim"), "rotary_embedding_dim needs num_heads");
    check_caches(call, 2, 2, Dim::unknown());
    const std::optional<int64_t> size = (call.shape(2)[1] * 2).constant();
    require(!size || (*size > 0 && x[2].constant().value_or(0) % *size == 0),
            "the last axis of the input, of size ", x[2], ", does not split into heads of size ",
            size.value_or(0));
  } else {
    check_caches(call, 2, 2, input_shape(call).size);
  }
  if (call.rank(1) > 0)
    check_shape(call.shape(1), call.rank(1) == 1 ? Dims{1} : Dims{x[0], x.end()[-2]}, "position_ids");
  same_shape(call);
}

void contrib_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  Rotation rotation{call.input(2), call.input(3), to_ints(call.input(1)), call.node().flag("interleaved")};
  if (call.input(1).rank() < 2)
    rotation.positions = consecutive_positions(x.dim(0), x.dim(-2), rotation.positions[0]);
  rotate_input(call, rotation,
               has_implied_heads(call.node(), x.rank()) ? x.dim(2) / (2 * rotation.cosines.dim(1))
                                                        : call.node().get<int64_t>("num_heads", 0));
}

}  // namespace

Ints consecutive_positions(int64_t batch, int64_t length, int64_t first) {
  Ints positions(batch * length);
  for (int64_t i = 0; i < std::ssize(positions); ++i) positions[i] = checked_add(first, i % length);
  return positions;
}

void rotate(const KernelCall& call, const Rotation& rotation, const Heads& x, Heads result) {
  if (result.tensor.size() == 0) return;
  const int64_t rows = rotation.cosines.dim(0);
  for (const int64_t position : rotation.positions)
    require(position >= 0 && position < rows, "the position ", position, " is out of range for caches of ",
            rows, " rows");
  dispatch(floats, x.tensor.type(), [&]<class T>() {
    call.team().parallel_for(
        x.batch() * x.length(), x.count() * x.size() * sizeof(T),
        [&](int64_t begin, int64_t end) { rotate_tokens<T>(rotation, x, result, begin, end); });
  });
}

Operators rotary_operators() {
  return joined({{{"RotaryEmbedding", standard_shape, standard_kernel}},
                 in_microsoft_domain({{"RotaryEmbedding", contrib_shape, contrib_kernel}})});
}

}  // namespace onnxhone
