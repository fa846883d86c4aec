#pragma once

#include <string>
#include <unordered_map>

#include "ir/graph.h"

namespace onnxhone {

// Names for new values that no value of the model has, or has had.
class NameSupply {
 public:
  explicit NameSupply(const Graph& graph);

  // As in conv1.weight_1, for a name like conv1.weight or like one made from it.
  std::string like(const std::string& name);
  // `name` itself if no values have it but `leaving` ones, which are about to go. Else one like it.
  std::string claim(const std::string& name, int leaving);

 private:
  struct Entry {
    // Null for a name of the model's own.
    const std::string* stem = nullptr;
    int holders = 0;
    int64_t last_suffix = 0;
  };

  std::unordered_map<std::string, Entry> names_;
};

}  // namespace onnxhone
