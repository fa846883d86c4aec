// Figures of a whole model that several reports give.
#pragma once

#include "ir/model.h"
#include "ir/traversal.h"

namespace onnxhone::api {

// Local functions count once each, however often they are called.
OpCounts ops_of(const Model& model);

// Of the files that it was loaded from.
int64_t file_bytes(const Model& model);

}  // namespace onnxhone::api
