// What the flows of api/ share. Each flow takes models in memory and returns a report as a plain struct.
// It prints nothing, and fails with an Error whose message is meant for the user.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "verify/inputs.h"

namespace onnxhone::api {

// Hears what the work is doing, and the share of it that is done. An exception from it stops the work.
using Progress = std::function<void(std::string_view activity, double share_done)>;

// Where a model's inputs come from. Those that are given nowhere are generated.
struct InputOptions : InputSpec {
  // A .npy or .pb file by input name.
  std::map<std::string, std::string> files;
  // An .npz file or a folder of ONNX test data. `feeds` and `files` take precedence over it.
  std::string bundle;
};

// OpenMP ends the process if it cannot start a thread.
inline constexpr int max_threads = 1024;

// Fails unless it is a value for CommonOptions::threads.
int checked_threads(int threads);

struct CommonOptions {
  InputOptions inputs;
  // 0 for all usable cores.
  int threads = 0;
  Progress progress;

  void announce(std::string_view activity, double share_done) const {
    if (progress) progress(activity, share_done);
  }
};

}  // namespace onnxhone::api
