#pragma once

#include <stdexcept>
#include <string>

#include "ir/text.h"

namespace onnxhone {

// A fault in what the user gave us: a file, a flag, a graph or its inputs. The message names the cause.
// Our own faults are std::logic_error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A model that may well be valid, but that we cannot run. Other inputs would not help.
class Unsupported : public Error {
 public:
  using Error::Error;
};

// Work that would pass a stated limit on time or memory.
class TooCostly : public Unsupported {
 public:
  using Unsupported::Unsupported;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(text_of(parts...));
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void unsupported(const Parts&... parts) {
  throw Unsupported(text_of(parts...));
}

// The message is only built on failure.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

// Runs `action`. An Error from it has `describe()` put before its message, and keeps its class.
template <class Describe, class Action>
decltype(auto) in_context(const Describe& describe, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    static_cast<std::runtime_error&>(error) = std::runtime_error(text_of(describe(), ": ", error.what()));
    throw;
  }
}

}  // namespace onnxhone
