// onnxruntime's forms of LayerNormalization: alone, after a skip connection, and after BERT's embeddings.
// The "simplified" ones are RMS normalization: they subtract no mean and add no bias.
#include "ir/convert.h"
#include "kernels/extensions/family.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/math/elementwise.h"
#include "kernels/movement/copy.h"
#include "kernels/operands.h"
#include "kernels/reduction/row_normalization.h"

namespace onnxhone {
namespace {

using tuned::Binary;

// That of com.microsoft's operators, which take it from BERT.
constexpr float bert_epsilon = 1e-12F;

bool is_centered(const Node& node) { return node.op_type().find("Simplified") == std::string::npos; }

// The shape of a mean or a deviation over the axes from `axis` on.
Dims statistic_shape(Dims shape, int64_t axis) {
  std::fill(shape.begin() + resolve_axis(axis, std::ssize(shape)), shape.end(), 1);
  return shape;
}

// Each of `inputs` that is given must have an element for each of `width` channels.
void check_rows(const ShapeCall& call, std::initializer_list<int> inputs, const Dim& width) {
  for (const int index : inputs) {
    if (!call.has_input(index)) continue;
    require(call.rank(index) == 1 && !differ(call.shape(index)[0], width), "input ", index,
            " must have the shape [", width, "], not ", call.shape(index));
  }
}

// Unlike the standard operator, it gives a result of the scale's type.
void plain_shape(ShapeCall& call) {
  const Node& node = call.node();
  const int most = is_centered(node) ? 3 : 2;
  check_arity(node, {.required = {0, 1}, .most_inputs = most, .most_outputs = most});
  check_floats(call, {0});
  check_floats(call, {1, 2});
  const ElementType stash = element_type_from_code(node.get<int64_t>("stash_type", 1));
  require(is_ordinary_float(stash), "stash_type must be a floating-point type, not ", stash);
  for (int i = 0; i < node.output_count(); ++i)
    call.set_element_type(i, i == 0 ? call.element_type(1) : stash);
  if (!call.all_ranks_known()) return;
  for (const int i : {1, 2}) {
    if (call.has_input(i)) check_broadcasts_to(call.shape(i), call.shape(0));
  }
  call.set_shape(0, call.shape(0));
  for (const int i : {1, 2}) call.set_shape(i, statistic_shape(call.shape(0), node.get<int64_t>("axis", -1)));
}

void plain_kernel(KernelCall& call) {
  const Node& node = call.node();
  const bool centered = is_centered(node);
  normalize_layer(call, call.input(0), call.output_in_place({0}),
                  {.axis = node.get<int64_t>("axis", -1),
                   .epsilon = node.get<float>("epsilon", 1e-5F),
                   .centered = centered,
                   .scale = call.input(1),
                   .bias = optional_input(call, 2),
                   .mean_output = centered ? std::optional(1) : std::nullopt,
                   .inverse_deviation_output = centered ? 2 : 1});
}

// The inputs are x, skip, gamma, beta unless it is simplified, and bias. The results are the normalized sum
// x + skip + bias, its mean, its inverse deviation, and the sum itself.
void skip_shape(ShapeCall& call) {
  check_arity(call.node(),
              {.required = {0, 1, 2}, .most_inputs = is_centered(call.node()) ? 5 : 4, .most_outputs = 4});
  check_floats(call, {0, 1, 2, 3, 4});
  for (const int i : {1, 2}) call.set_element_type(i, ElementType::float32);
  if (!call.all_ranks_known()) return;
  const Dims& x = call.shape(0);
  require(!x.empty(), "the input must not be a scalar");
  check_broadcasts_to(call.shape(1), x);
  check_rows(call, {2, 3, 4}, x.back());
  for (const int i : {0, 3}) call.set_shape(i, x);
  for (const int i : {1, 2}) call.set_shape(i, statistic_shape(x, -1));
}

void skip_kernel(KernelCall& call) {
  const bool centered = is_centered(call.node());
  Tensor& y = call.output_in_place({0});
  Tensor& sum = call.has_output(3) ? call.output(3) : y;
  apply_tuned(call, Binary::add, call.input(0), call.input(1), sum);
  if (const Tensor bias = optional_input(call, centered ? 4 : 3))
    apply_tuned(call, Binary::add, sum, bias, sum);
  normalize_layer(call, sum, y,
                  {.epsilon = call.node().get<float>("epsilon", bert_epsilon),
                   .centered = centered,
                   .scale = call.input(2),
                   .bias = centered ? optional_input(call, 3) : Tensor(),
                   .mean_output = 1,
                   .inverse_deviation_output = 2});
}

namespace embed {
enum Input {
  word_ids,
  segment_ids,
  word_table,
  position_table,
  segment_table,
  gamma,
  beta,
  mask,
  position_ids
};
}  // namespace embed

// The results are the normalized sum of the embeddings, the number of ones in each row of the mask, and the
// sum itself.
void embed_shape(ShapeCall& call) {
  using namespace embed;
  check_arity(
      call.node(),
      {.required = {word_ids, word_table, position_table, gamma, beta}, .most_inputs = 9, .most_outputs = 3});
  require(call.has_input(segment_ids) == call.has_input(segment_table),
          "the segment ids and their embedding must be given together");
  check_floats(call, {word_table, position_table, segment_table, gamma, beta});
  for (const int i : {0, 2}) call.set_element_type(i, call.element_type(word_table));
  call.set_element_type(1, ElementType::int32);
  if (!call.all_ranks_known()) return;

  const Dims& tokens = call.shape(word_ids);
  for (const int i : {word_ids, segment_ids, mask, position_ids}) {
    if (!call.has_input(i)) continue;
    const Dims& shape = call.shape(i);
    require(shape.size() == 2 && !is_float(call.element_type(i)), "input ", i,
            " must be a matrix of integers, not ", call.type(i));
    const bool shared_row = i == position_ids && !differ(shape[0], 1);
    require((shared_row || !differ(shape[0], tokens[0])) && !differ(shape[1], tokens[1]), "input ", i,
            " must have the shape ", tokens, ", not ", shape);
  }
  for (const int i : {word_table, position_table, segment_table}) {
    if (!call.has_input(i)) continue;
    require(call.rank(i) == 2, "input ", i, " must be a matrix, not ", call.shape(i));
    check_rows(call, {gamma, beta}, call.shape(i)[1]);
  }
  for (const int i : {0, 2}) call.set_shape(i, Dims{tokens[0], tokens[1], call.shape(word_table)[1]});
  call.set_shape(1, Dims{tokens[0]});
}

// The rows of a table, in the shape of `ids`. A negative id does not count from the back.
Tensor looked_up(const KernelCall& call, int table_input, const Tensor& ids) {
  const Tensor& table = call.input(table_input);
  const Ints rows = to_ints(ids);
  for (const int64_t row : rows)
    require(row >= 0 && row < table.dim(0), "index ", row, " is out of range for an embedding of ",
            table.dim(0), " rows");
  Shape shape = ids.shape();
  shape.push_back(table.dim(1));
  return gathered(call, table, 0, rows).reshaped(std::move(shape));
}

void count_unmasked(const KernelCall& call, std::span<int32_t> counts) {
  std::ranges::fill(counts, 0);
  if (!call.has_input(embed::mask)) return;
  const Tensor& mask = call.input(embed::mask);
  for (int64_t position = 0; const int64_t flag : to_ints(mask))
    counts[position++ / mask.dim(1)] += flag == 1 ? 1 : 0;
}

void embed_kernel(KernelCall& call) {
  using namespace embed;
  const Tensor& words = call.input(word_ids);
  Tensor& y = call.output(0);
  Tensor& sum = call.has_output(2) ? call.output(2) : y;
  if (call.has_output(1)) count_unmasked(call, call.output(1).writable<int32_t>());
  if (y.size() == 0) return;
  const Tensor positions =
      call.has_input(position_ids) ? call.input(position_ids) : Tensor::list(count_up(words.dim(1)));
  apply_tuned(call, Binary::add, looked_up(call, word_table, words),
              looked_up(call, position_table, positions), sum);
  if (call.has_input(segment_ids))
    apply_tuned(call, Binary::add, sum, looked_up(call, segment_table, call.input(segment_ids)), sum);
  normalize_layer(call, sum, y,
                  {.epsilon = call.node().get<float>("epsilon", bert_epsilon),
                   .scale = call.input(gamma),
                   .bias = call.input(beta)});
}

}  // namespace

Operators layer_normalization_operators() {
  return joined({
      in_default_domain({
          {"LayerNormalization", plain_shape, plain_kernel, Trait::any_rank},
          {"SimplifiedLayerNormalization", plain_shape, plain_kernel, Trait::any_rank},
      }),
      in_microsoft_domain({
          {"SkipLayerNormalization", skip_shape, skip_kernel, Trait::any_rank},
          {"SkipSimplifiedLayerNormalization", skip_shape, skip_kernel, Trait::any_rank},
          {"EmbedLayerNormalization", embed_shape, embed_kernel, Trait::any_rank},
      }),
  });
}

}  // namespace onnxhone
