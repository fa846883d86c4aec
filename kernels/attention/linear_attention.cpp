// LinearAttention. Each head of keys and values has a matrix S, which every token updates and then reads:
//   S = exp(decay) * S          if gated
//   v = beta * (v - k' S)       by the delta rule
//   S = S + k v'
//   y = scale * q' S
#include <cmath>

#include "ir/convert.h"
#include "kernels/attention/family.h"
#include "kernels/attention/heads.h"
#include "kernels/attention/shapes.h"
#include "kernels/operands.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

enum Input { query, key, value, past_state, decay, beta };

enum class UpdateRule { gated_delta, gated, delta, linear };

AttentionShape linear_sizes(const ShapeCall& call) {
  const int64_t key_heads = head_count(call.node(), "kv_num_heads");
  AttentionShape sizes(
      HeadShape::split(call.shape(query), head_count(call.node(), "q_num_heads"), "the query"),
      HeadShape::split(call.shape(key), key_heads, "the key"),
      HeadShape::split(call.shape(value), key_heads, "the value"));
  sizes.queries = unify(sizes.queries, sizes.keys, "the query has ", sizes.queries,
                        " tokens, but the key has ", sizes.keys);
  return sizes;
}

// A gate is given if and only if the rule uses it. Its last axis has one of two sizes.
void check_gate(const ShapeCall& call, const AttentionShape& sizes, Input gate, bool used,
                const Dim& other_width) {
  const std::string_view name = gate == decay ? "decay" : "beta";
  require(call.has_input(gate) == used, "the update rule ",
          quote(call.node().get<std::string>("update_rule")), used ? " needs " : " takes no ", name);
  if (!used) return;
  const Dims& shape = call.shape(gate);
  const bool per_head = shape.empty() || differ(shape.back(), other_width);
  check_shape(shape, {sizes.batch, sizes.queries, per_head ? sizes.key_heads : other_width}, name);
}

void linear_shape(ShapeCall& call) {
  using enum UpdateRule;
  const auto rule =
      choice_of<UpdateRule>(call.node(), "update_rule", {"gated_delta", "gated", "delta", "linear"});
  const AttentionShape sizes = linear_sizes(call);
  check_gate(call, sizes, decay, rule == gated || rule == gated_delta, sizes.key_heads * sizes.key_size);
  check_gate(call, sizes, beta, rule == delta || rule == gated_delta, 1);
  const Dims state{sizes.batch, sizes.key_heads, sizes.key_size, sizes.value_size};
  if (call.has_input(past_state)) check_shape(call.shape(past_state), state, "past_state");
  call.set_shape(0, sizes.joined_result());
  call.set_type(1, Type::tensor(call.element_type(call.has_input(past_state) ? past_state : query), state));
}

Dim linear_work(const ShapeCall& call) {
  const AttentionShape sizes = linear_sizes(call);
  return sizes.batch * sizes.queries * (sizes.heads + sizes.key_heads * 3) * sizes.key_size *
         sizes.value_size;
}

struct Recurrence {
  Heads queries, keys, values;
  // These have no tensor if the rule does not use them. A single decay or beta serves all rows or all heads.
  Heads decays, betas;
  double scale;
};

// y += factor * x
template <class T>
void add_multiple(T factor, const T* x, std::span<T> y) {
#pragma omp simd
  for (size_t j = 0; j < y.size(); ++j) y[j] += factor * x[j];
}

// y = x' S
template <class T>
void read_state(const T* x, std::span<const T> state, std::span<T> y) {
  std::ranges::fill(y, 0);
  for (size_t i = 0; i * y.size() < state.size(); ++i) add_multiple(x[i], &state[i * y.size()], y);
}

template <class T>
void run_head(const Recurrence& inputs, int64_t item, int64_t head, std::span<T> state, Heads& result) {
  const int64_t rows = inputs.keys.size();
  const int64_t columns = inputs.values.size();
  const int64_t group = inputs.queries.count() / inputs.keys.count();
  std::vector<T> correction(columns);
  for (int64_t token = 0; token < inputs.keys.length(); ++token) {
    const T* const k = inputs.keys.at<T>(item, head, token);
    const T* v = inputs.values.at<T>(item, head, token);
    if (inputs.decays.tensor) {
      const T* const logarithms = inputs.decays.at<T>(item, head, token);
      T factor = 1;
      for (int64_t i = 0; i < rows; ++i) {
        if (i < inputs.decays.size()) factor = std::exp(logarithms[i]);
        for (T& element : state.subspan(i * columns, columns)) element *= factor;
      }
    }
    if (inputs.betas.tensor) {
      const T rate = *inputs.betas.at<T>(item, head % inputs.betas.count(), token);
      read_state<T>(k, state, correction);
      for (int64_t j = 0; j < columns; ++j) correction[j] = rate * (v[j] - correction[j]);
      v = correction.data();
    }
    for (int64_t i = 0; i < rows; ++i) add_multiple(k[i], v, state.subspan(i * columns, columns));
    for (int64_t reader = head * group; reader < (head + 1) * group; ++reader) {
      const std::span<T> y(result.writable_at<T>(item, reader, token), columns);
      read_state<T>(inputs.queries.at<T>(item, reader, token), state, y);
      for (T& element : y) element *= static_cast<T>(inputs.scale);
    }
  }
}

void linear_kernel(KernelCall& call) {
  const int64_t heads = call.node().get<int64_t>("q_num_heads");
  const int64_t key_heads = call.node().get<int64_t>("kv_num_heads");
  Recurrence inputs{.queries = Heads::split(call.input(query), heads),
                    .keys = Heads::split(call.input(key), key_heads),
                    .values = Heads::split(call.input(value), key_heads),
                    .scale = call.node().get<float>("scale")};
  if (inputs.scale == 0) inputs.scale = 1 / std::sqrt(inputs.keys.size());
  if (call.has_input(decay)) inputs.decays = Heads::split(call.input(decay), key_heads);
  if (call.has_input(beta)) inputs.betas = Heads::split(call.input(beta), call.input(beta).dim(2));

  const ElementType type = call.input(query).type();
  Tensor state =
      call.temporary(type, {inputs.keys.batch(), key_heads, inputs.keys.size(), inputs.values.size()});
  convert_into(call.has_input(past_state) ? call.input(past_state)
                                          : expanded(call, Tensor::zeros(type, {}), state.shape()),
               state);
  if (call.has_output(1)) call.set_output(1, state);
  Heads result = Heads::split(call.output(0), heads);
  if (result.tensor.size() == 0) return;

  const int64_t size = inputs.keys.size() * inputs.values.size();
  dispatch(floats, type, [&]<class T>() {
    call.team().parallel_for(result.batch() * key_heads, result.length() * size,
                             [&](int64_t begin, int64_t end) {
                               for (int64_t i = begin; i < end; ++i)
                                 run_head(inputs, i / key_heads, i % key_heads,
                                          state.writable<T>().subspan(i * size, size), result);
                             });
  });
}

}  // namespace

Operators linear_attention_operators() {
  return {{.name = "LinearAttention",
           .shape = linear_shape,
           .kernel = linear_kernel,
           .multiply_adds = linear_work}};
}

}  // namespace onnxhone
