#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace onnxhone {

class MappedFile;

struct Function {
  std::string domain, name, overload;
  // The attributes that have no default, and those that have one.
  Strings attribute_names;
  Attributes defaults;
  // A detached node of `body`. It holds the graphs that `defaults` refer to.
  const Node* default_bodies = nullptr;
  std::unique_ptr<Graph> body;
  Extras extras;
};

struct Model {
  int64_t ir_version = 0;
  std::unique_ptr<Graph> graph;
  std::vector<Function> functions;
  Extras extras;
  // The files that weights point into: the model's own, then its external data.
  std::vector<std::shared_ptr<const MappedFile>> files;
  bool had_external_data = false;

  // Before IR version 4 every initializer is listed as an input, and is a constant all the same.
  bool lists_constants_as_inputs() const { return ir_version < 4; }
  // The local function that `node` calls, if any.
  const Function* function_for(const Node& node) const;
};

}  // namespace onnxhone
