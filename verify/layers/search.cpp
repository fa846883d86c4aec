#include "verify/layers/search.h"

namespace onnxhone {

void LayerSearch::examine(const Draw& draw, Finding& finding, FunctionRef<void(std::string_view)> announce) {
  // On extreme inputs, sound models may overflow at different places and still agree in the end.
  const bool agrees = finding.kind == Finding::Kind::agrees;
  if (agrees ? draw.style == ValueStyle::wide : finding.kind != Finding::Kind::differs) return;
  announce("comparing layers");
  std::unique_ptr<LayerComparison> comparison;
  try {
    comparison =
        std::make_unique<LayerComparison>(original_, candidate_, interface_, draw.feeds, !agrees, options_);
  } catch (const Error& error) {
    obstacle_ = error.what();
    return;
  }
  if (const Layer* wrong = comparison->first_difference(); wrong && agrees)
    finding = {Finding::Kind::differs, to_text(*wrong)};
  if (comparison_ && finding.kind == Finding::Kind::agrees && draw.style != ValueStyle::typical) return;
  comparison_ = std::move(comparison);
  inputs_ = to_text(draw);
}

void LayerSearch::add_to(Verification& result) const {
  if (!obstacle_.empty()) result.notes.push_back(text_of("The layers could not be compared: ", obstacle_));
  if (!comparison_) return;
  result.layers = {inputs_, comparison_->layers()};
}

}  // namespace onnxhone
