#pragma once

#include "ir/save.h"
#include "ir/transaction.h"

namespace onnxhone {

// `save_model`, as a part of a larger change. `path` must not be a device or a pipe.
SavedModel save_model_within(Transaction& transaction, const Model& model, const std::string& path,
                             const SaveOptions& options = {});

}  // namespace onnxhone
