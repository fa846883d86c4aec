// Lets a program that must outlive Ctrl-C, such as Python, stop long work between two nodes.
//
// The check belongs to a thread and not to a set of options, since every layer runs graphs of its own making.
#pragma once

#include <functional>

#include "ir/override.h"

namespace onnxhone {

// While it lives, long work on this thread calls `check` often. That stops the work by throwing. It must not
// throw an Error, which would be taken for a fault of the model.
class Interruptible {
 public:
  using Check = std::function<void()>;

  explicit Interruptible(Check check);

 private:
  Check check_;
  Override<const Check*> installed_;
};

void allow_interruption();

}  // namespace onnxhone
