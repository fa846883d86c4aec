// The operators that changed up to opset 9.
#include <cmath>

#include "ir/convert.h"
#include "kernels/generators/cast.h"
#include "kernels/math/inference.h"
#include "kernels/reduction/batch_normalization.h"
#include "optimizer/opset/changes.h"

namespace onnxhone::opset {
namespace {

// Some operands of opset 1 hold whole numbers in the type of the data.
Ints constant_ints(const Draft& draft, int input) {
  const Tensor& tensor = draft.fact(input).constant;
  require(static_cast<bool>(tensor), quote(draft.original().input(input).name), " is not a constant");
  return to_ints(tensor);
}

void rename_paddings(Draft& draft) {
  draft.set({"pads", draft.original().get<Ints>("paddings")});
  draft.drop("paddings");
}

void whole_exponent(Draft& draft) {
  const float p = draft.original().get<float>("p");
  require(p == std::floor(p) && std::abs(p) < 0x1p31F, "p must be a whole number from opset 2 on, not ", p);
  draft.set({"p", static_cast<int64_t>(p)});
}

void split_sizes_as_attribute(Draft& draft) {
  if (draft.original().has_input(1)) draft.set({"split", constant_ints(draft, 1)});
  draft.inputs.resize(1);
}

// The first GRU misspelled its default.
void spell_direction(Draft& draft) {
  if (draft.original().get<std::string>("direction") == "foward")
    draft.set({"direction", std::string("forward")});
}

void require_concat_axis(Draft& draft) { draft.set({"axis", draft.original().get<int64_t>("axis", 1)}); }

void number_cast_target(Draft& draft) {
  draft.set({"to", static_cast<int64_t>(cast_target(draft.original()))});
}

// Tile(x, tiles, axis)  ->  Tile(x, [1, ..., tiles, ..., 1])
void repeats_for_all_axes(Draft& draft) {
  const Ints tiles = constant_ints(draft, 1);
  const Ints axis = constant_ints(draft, 2);
  require(tiles.size() == 1 && axis.size() == 1, "tiles and axis must be single numbers");
  Ints repeats(draft.rank(0), 1);
  repeats[resolve_axis(axis[0], draft.rank(0))] = tiles[0];
  draft.inputs = {draft.inputs[0], &draft.constant(Tensor::list(repeats), "repeats")};
}

// The second operand was placed at an axis of the first. NumPy's rule lines up their last axes.
void broadcast_from_the_back(Draft& draft) {
  const Node& node = draft.original();
  if (node.is(Op::PRelu) || (node.flag("broadcast") && node.attribute("axis"))) {
    const int64_t rank = draft.rank(1);
    Ints axes = count_up(rank == 0 ? 0 : trailing_ones(node, draft.rank(0), rank));
    for (int64_t& axis : axes) axis += rank;
    if (!axes.empty()) draft.inputs[1] = &draft.add(Op::Unsqueeze, {draft.inputs[1]}, {{"axes", axes}});
  }
  draft.drop("broadcast");
  draft.drop("axis");
}

// It only allowed the node to leave out a result.
void drop_output_sequence(Draft& draft) { draft.drop("output_sequence"); }

void train_by_results(Draft& draft) {
  const bool trains = is_training(draft.original());
  draft.results.assign(trains ? 5 : 1, true);
  for (const Value* result : std::span(draft.original().outputs()).subspan(1))
    require(trains || !result->is_used(), "it is in test mode, but ", quote(result->name), " is read");
  draft.drop("is_test");
}

// Opsets 7 to 11 cannot ask for training. The input that does so from 12 on waits in its place until then.
void train_by_input(Draft& draft) {
  if (!draft.original().flag("is_test") && draft.original().get<float>("ratio") != 0) {
    require(draft.target_opset() >= 12, "it is in training mode, which opsets 7 to 11 cannot express");
    draft.set_input(2, draft.constant(Tensor::scalar(true), "training_mode"));
  }
  draft.drop("is_test");
}

// With spatial = 0 each position of a sample has parameters of its own, so each becomes a channel.
void positions_as_channels(Draft& draft) {
  draft.drop("spatial");
  if (draft.original().flag("spatial") || draft.rank(1) <= 1) return;
  merge_trailing_axes(draft, 1);
  for (int i = 1; i < std::ssize(draft.inputs); ++i)
    draft.inputs[i] = &draft.add(Op::Reshape, {draft.inputs[i]}, {{"shape", Ints{-1}}});
  const Value* parameter = draft.inputs[1]->producer()->inputs()[0];
  for (int i = 1; i < std::ssize(draft.results); ++i) {
    if (!draft.original().has_output(i) || !draft.original().output(i).is_used()) continue;
    draft.adapt_result(i, [&draft, parameter](const Value& statistic) -> const Value& {
      return draft.add(Op::Reshape, {&statistic, &draft.add(Op::Shape, {parameter})});
    });
  }
}

// Every input and result had a batch axis in front. An outer Scan over that axis now runs the node.
void scan_each_sample(Draft& draft) {
  require(!draft.original().has_input(0), "opset 9 has nothing in place of its input \"sequence_lens\"");
  if (const Ints* directions = draft.original().find<Ints>("directions"))
    draft.set({"scan_input_directions", *directions});
  draft.drop("directions");

  draft.inputs.erase(draft.inputs.begin());
  Builder& builder = draft.builder;
  Node& outer = builder.graph->append(
      builder.schema(Op::Scan), draft.inputs,
      {{"body", Attribute::Bodies{}}, {"num_scan_inputs", static_cast<int64_t>(draft.inputs.size())}});
  Graph& body = outer.add_body();
  body.name = "sample";
  builder.graph = &body;
  for (const Value*& input : draft.inputs)
    input = &body.add_input(builder.names->like(input->name + "_sample"), {});
  draft.results.assign(draft.results.size(), true);
  for (int i = static_cast<int>(draft.results.size()) - 1; i >= 0; --i) {
    draft.adapt_result(i, [&outer, &body](const Value& sample) -> const Value& {
      body.add_output(sample);
      return outer.add_output("");
    });
  }
}

}  // namespace

Changes early_changes() {
  using enum Op;
  return {{2, {Pad}, rename_paddings},
          {2, {LpPool, GlobalLpPool}, whole_exponent},
          {2, {Split}, split_sizes_as_attribute},
          {3, {GRU}, spell_direction},
          {4, {Concat}, require_concat_axis},
          {6, {Cast}, number_cast_target},
          {6, {Tile}, repeats_for_all_axes},
          {7,
           {Add, Sub, Mul, Div, Pow, And, Or, Xor, Equal, Greater, Less, Gemm, PRelu},
           broadcast_from_the_back},
          {7, {RNN, GRU, LSTM}, drop_output_sequence},
          {7, {BatchNormalization}, train_by_results},
          {7, {Dropout}, train_by_input},
          {9, {BatchNormalization}, positions_as_channels},
          {9, {Scan}, scan_each_sample}};
}

}  // namespace onnxhone::opset
