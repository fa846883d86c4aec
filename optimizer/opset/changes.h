// The versions of operators that differ from the one before in more than their schemas tell.
//
// Every other version allows more types or inputs, adds an attribute whose default is the old behaviour, or
// is settled by the general step in history.cpp. Three correct the text of the specification, and runtimes do
// the same on both sides of them: ConvTranspose 11 (which end gets the odd pad), the pools 22 (no window
// starts in the padding) and Cast 24 (infinity saturates to float8).
#pragma once

#include "optimizer/opset/draft.h"

namespace onnxhone::opset {

struct Change {
  using Convert = void (*)(Draft&);

  // That of the new version.
  int opset;
  std::vector<Op> ops;
  // Runs before the general step. It may turn the node into an operator that is new at this opset.
  Convert convert;
};
using Changes = std::vector<Change>;

// Up to opset 9.
Changes early_changes();
Changes later_changes();
Changes resize_changes();

// For a node of ai.onnx that its own opset does not define. Converts it all the way.
void convert_unofficial(Draft& draft);

// The node works on its first input with the axes from `axis` on merged into one, and its first result gets
// the shape of that input again.
void merge_trailing_axes(Draft& draft, int64_t axis);

}  // namespace onnxhone::opset
