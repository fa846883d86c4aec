// Lets a request to stop, such as Ctrl-C or SIGTERM, wait until temporary files are gone.
//
// No handler cleans up, so there is no list of files to share with one. The signal is blocked, the work sees
// it pending and fails, destructors clean up as after any error, and the last of them lets the signal
// through.
#pragma once

#include <csignal>

namespace onnxhone {

// While it lives, a request to stop waits. Holds must end in the reverse order of their start.
class SignalHold {
 public:
  SignalHold();
  SignalHold(const SignalHold&) = delete;
  SignalHold& operator=(const SignalHold&) = delete;
  ~SignalHold();

 private:
  sigset_t former_{};
};

// Fails if a request to stop is waiting. Long work under a hold calls this often.
void fail_if_interrupted();

// For a program's `main`. A hold binds only its own thread, so the others must pass each request on to that.
void route_signals_to_main_thread();

}  // namespace onnxhone
