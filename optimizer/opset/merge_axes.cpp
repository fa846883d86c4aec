// Op(x)  ->  Reshape(Op(x with its last axes merged), the shape of x)
//
// A Reshape reads a size of 0 as "that of the input", so care is needed where x may be empty.
#include "optimizer/opset/changes.h"

namespace onnxhone::opset {
namespace {

// The leading axes stay as they are, and the others have the given sizes, none of them 0.
void merge_constant_sizes(Draft& draft, int64_t axis, const Ints& sizes) {
  Ints merged(axis, 0);
  Ints restored = merged;
  merged.push_back(element_count(sizes));
  restored.insert(restored.end(), sizes.begin(), sizes.end());
  draft.inputs[0] = &draft.add(Op::Reshape, {draft.inputs[0]}, {{"shape", merged}});
  draft.adapt_result(0, [&draft, restored](const Value& result) -> const Value& {
    return draft.add(Op::Reshape, {&result}, {{"shape", restored}});
  });
}

void merge_any_sizes(Draft& draft, int64_t axis) {
  require(draft.target_opset() >= 14, "the sizes of ", quote(draft.original().input(0).name),
          " are not fixed, so its equivalent needs the Reshape of opset 14");
  const Value* x = draft.inputs[0];
  draft.inputs[0] = &draft.add(Op::Flatten, {x}, {{"axis", axis}});
  draft.adapt_result(0, [&draft, x](const Value& result) -> const Value& {
    return draft.add(Op::Reshape, {&result, &draft.add(Op::Shape, {x})}, {{"allowzero", int64_t{1}}});
  });
}

}  // namespace

void merge_trailing_axes(Draft& draft, int64_t axis) {
  const std::optional<Dims>& shape = draft.fact(0).type.shape;
  const std::optional<Ints> sizes =
      shape ? to_constants(std::span(*shape).subspan(resolve_axis(axis, std::ssize(*shape)))) : std::nullopt;
  if (sizes && element_count(*sizes) > 0) return merge_constant_sizes(draft, axis, *sizes);
  merge_any_sizes(draft, axis);
}

}  // namespace onnxhone::opset
