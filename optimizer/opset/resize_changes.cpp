// Upsample, which became Resize, and Resize.
#include "ir/convert.h"
#include "optimizer/opset/changes.h"

namespace onnxhone::opset {
namespace {

constexpr int roi_input = 1, scales_input = 2, sizes_input = 3;

void list_scales(Draft& draft) {
  const Node& node = draft.original();
  draft.set({"scales", Floats{1, 1, node.get<float>("height_scale"), node.get<float>("width_scale")}});
  draft.drop("height_scale");
  draft.drop("width_scale");
  if (node.get<std::string>("mode") == "bilinear") draft.set({"mode", std::string("linear")});
}

void rename_upsample(Draft& draft) { draft.op = Op::Resize; }

// Whether some axis may shrink, and whether some axis may grow.
std::pair<bool, bool> directions(const Draft& draft) {
  if (draft.original().is(Op::Upsample)) return {false, true};
  const Tensor& given = draft.fact(1).constant;
  if (!given) return {true, true};
  const std::vector<double> scales = to_doubles(given);
  return {std::ranges::any_of(scales, [](double scale) { return scale < 1; }),
          std::ranges::any_of(scales, [](double scale) { return scale > 1; })};
}

// Output i was taken at i / scale. For the nearest element, that was rounded up on an axis that shrinks and
// down on one that grows. A node now rounds one way, so it takes two to do both.
void spell_out_sampling(Draft& draft) {
  const Attribute asymmetric{"coordinate_transformation_mode", std::string("asymmetric")};
  const auto rounding = [](const char* mode) { return Attribute{"nearest_mode", std::string(mode)}; };
  const Value* roi = draft.target_opset() < 13 ? &draft.constant(Tensor::list(Floats{}), "roi") : nullptr;
  draft.inputs.insert(draft.inputs.begin() + roi_input, roi);
  draft.set(asymmetric);
  if (draft.original().get<std::string>("mode") != "nearest")
    return draft.set({"mode", std::string("linear")});

  const auto [shrinks, grows] = directions(draft);
  draft.set(rounding(shrinks && !grows ? "ceil" : "floor"));
  if (!shrinks || !grows) return;
  const Values bounded{draft.inputs[scales_input], &draft.constant(Tensor::scalar(1.0F), "one")};
  draft.inputs[0] = &draft.add(Op::Resize, {draft.inputs[0], roi, &draft.add(Op::Min, bounded)},
                               {asymmetric, rounding("ceil")});
  draft.inputs[scales_input] = &draft.add(Op::Max, bounded);
}

// floor((i + 1/2) / scale) = round((i + 1/2) / scale - 1/2), where a tie goes up.
void replace_tf_half_pixel(Draft& draft) {
  const Node& node = draft.original();
  if (node.get<std::string>("coordinate_transformation_mode") != "tf_half_pixel_for_nn") return;
  require(node.get<std::string>("mode") == "nearest" && node.get<std::string>("nearest_mode") == "floor",
          "opset 13 can express tf_half_pixel_for_nn only for the mode nearest, with floor");
  draft.set({"coordinate_transformation_mode", std::string("half_pixel")});
  draft.set({"nearest_mode", std::string("round_prefer_ceil")});
}

// An empty list stood for an input that could not be left out.
void leave_out_empty_lists(Draft& draft) {
  for (const int input : {roi_input, scales_input, sizes_input}) {
    if (draft.original().has_input(input) && draft.fact(input).type.static_shape() == Shape{0})
      draft.inputs[input] = nullptr;
  }
  while (!draft.inputs.back()) draft.inputs.pop_back();
}

void modernize_resize(Draft& draft) {
  if (draft.original().opset() < 11) return;
  replace_tf_half_pixel(draft);
  leave_out_empty_lists(draft);
}

}  // namespace

Changes resize_changes() {
  return {{7, {Op::Upsample}, list_scales},
          {10, {Op::Upsample}, rename_upsample},
          {11, {Op::Resize}, spell_out_sampling},
          {13, {Op::Resize}, modernize_resize}};
}

}  // namespace onnxhone::opset
