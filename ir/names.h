#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "ir/model.h"

namespace onnxhone {

// Makes names that nothing else has.
class FreshNames {
 public:
  FreshNames() = default;
  // Reserves the names of all its values.
  explicit FreshNames(const Model& model);

  void reserve(const std::string& name) { taken_.insert(name); }
  // As in conv_1, conv_2.
  std::string numbered(const std::string& stem);
  // The stem itself if that is free, else a numbered one.
  std::string like(const std::string& stem) { return taken_.insert(stem).second ? stem : numbered(stem); }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int64_t> counts_;
};

// Makes the names of values unique wherever ONNX requires it, and the names of nodes unique in each graph.
// The inputs and outputs of the main graph keep theirs; of other holders of a name, the first does. A value
// with no name is given one if it is used. A valid model is not changed.
void settle_names(Model& model);

}  // namespace onnxhone
