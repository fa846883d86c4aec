// Writes models. The same model gives the same bytes.
//
// Names must be unique where ONNX requires it: see `settle_names`. Inputs, outputs and value_info come from
// Value::stored. A value with no stored type has no value_info, and an output with none is given its fact's.
#pragma once

#include <cstdint>
#include <string>

#include "ir/model.h"

namespace onnxhone {

struct SaveOptions {
  // Large weights go to <path>.data. They do so unasked if the model had external data or is over 2 GB.
  bool external_data = false;
};

struct SavedModel {
  // Of the model and its data file together.
  int64_t bytes = 0;
  // Empty if there is no data file.
  std::string data_path;
};

// Writes binary ONNX or, to a file named *.onnxtxt or *.onnxtext, ONNX's text syntax. Text is exact: a model
// that it cannot hold is refused. `path` may be the file that the model was loaded from, but no other file
// that the model needs.
SavedModel save_model(const Model& model, const std::string& path, const SaveOptions& options = {});

// Binary ONNX with all weights inline. Fails past 2 GB.
std::string serialize_model(const Model& model);

// ONNX's text syntax, which `parse_model` reads back to the same model.
std::string print_model(const Model& model);

}  // namespace onnxhone
