#include "optimizer/workspace.h"

namespace onnxhone {

Workspace::Workspace(Model& target, const OptimizerOptions& chosen)
    : model(target),
      options(chosen),
      inference(target),
      folds(target, chosen.threads),
      names(*target.graph) {}

}  // namespace onnxhone
