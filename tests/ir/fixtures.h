#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "ir/function_ref.h"
#include "ir/tensor.h"

namespace onnxhone::testing {

// A new folder that lasts as long as this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return root_ / name; }
  // Makes the folders on the way, and gives the path.
  std::string write(const std::string& name, std::string_view content) const;
  std::string read(const std::string& name) const;
  // The names of all files, sorted and separated by spaces.
  std::string listing() const;

 private:
  std::filesystem::path root_;
};

// "error: <message>" if `action` fails with an Error, for comparison with `error("...")`.
std::string outcome(FunctionRef<void()> action);

// Small values that each element type holds, not all alike.
Tensor sample(ElementType type, const Shape& shape);

}  // namespace onnxhone::testing
