// Looks at the layers in the trials of a verification, and reports on the trial that tells most.
#pragma once

#include "verify/judge.h"
#include "verify/layers/comparison.h"

namespace onnxhone {

class LayerSearch {
 public:
  LayerSearch(const Model& original, const Model& candidate, const Interface& interface,
              const VerifyOptions& options)
      : original_(original), candidate_(candidate), interface_(interface), options_(options) {}

  // `finding` is from the outputs. It becomes a difference if a layer differs.
  void examine(const Draw& draw, Finding& finding, FunctionRef<void(std::string_view)> announce);
  // The layers on the draw that shows a difference, else on the last ordinary one.
  void add_to(Verification& result) const;

 private:
  const Model &original_, &candidate_;
  const Interface& interface_;
  const VerifyOptions& options_;
  std::unique_ptr<LayerComparison> comparison_;
  std::string inputs_, obstacle_;
};

}  // namespace onnxhone
