#include "api/verify.h"

#include "api/inputs.h"

namespace onnxhone::api {

Verification verify(const Model& original, const Model& candidate, const VerifyOptions& options) {
  Strings notes;
  Verification verification = onnxhone::verify(original, candidate,
                                               {.inputs = read_inputs(original, options.inputs, notes),
                                                .threads = options.threads,
                                                .rtol = options.rtol,
                                                .atol = options.atol,
                                                .layers = options.layers,
                                                .progress = options.progress});
  verification.notes.insert(verification.notes.begin(), notes.begin(), notes.end());
  name_layer_nodes(original, verification);
  return verification;
}

void name_layer_nodes(const Model& original, Verification& verification) {
  if (!verification.layers) return;
  Strings names;
  for (const Node& node : original.graph->nodes()) {
    const auto first = std::ranges::find_if(node.outputs(), [](const Value* v) { return !v->name.empty(); });
    names.push_back(first == node.outputs().end() ? "" : (*first)->name);
  }
  for (Layer& layer : verification.layers->layers) {
    layer.values.clear();
    for (const int64_t position : layer.nodes) layer.values.push_back(names.at(position));
  }
}

}  // namespace onnxhone::api
