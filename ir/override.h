#pragma once

#include <utility>

namespace onnxhone {

// Sets a variable until the end of the scope.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), former_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = former_; }

 private:
  T& variable_;
  T former_;
};

}  // namespace onnxhone
