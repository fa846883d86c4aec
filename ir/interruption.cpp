#include "ir/interruption.h"

namespace onnxhone {
namespace {

constinit thread_local const Interruptible::Check* current_check = nullptr;

}  // namespace

Interruptible::Interruptible(Check check) : check_(std::move(check)), installed_(current_check, &check_) {}

void allow_interruption() {
  if (current_check) (*current_check)();
}

}  // namespace onnxhone
