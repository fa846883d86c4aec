// Names for the sizes that have none in a model.
#pragma once

#include <map>
#include <set>

#include "ir/type.h"

namespace onnxhone::api {

// Visits the sizes of a tensor, or those of the tensors that the type holds.
void for_each_size(const Type& type, FunctionRef<void(const Dim&)> visit);
// Adds the names of the sizes that are one named symbol.
void add_symbols(const Type& type, std::set<std::string>& names);

// Numbers sizes in the order in which they are asked for, and passes over the names in `taken`.
class SizeNames {
 public:
  SizeNames(std::string_view prefix, std::set<std::string> taken)
      : prefix_(prefix), taken_(std::move(taken)) {}

  // A named symbol keeps its name.
  std::string name_of(const Dim& size);
  // Does nothing if the size has a name, or if `name` is taken.
  void propose(const Dim& size, const std::string& name);

 private:
  std::string prefix_;
  std::set<std::string> taken_;
  // By the text of the size.
  std::map<std::string, std::string> names_;
  int64_t count_ = 0;
};

}  // namespace onnxhone::api
