// Runs one model many times.
#pragma once

#include <mutex>

#include "interpreter/interpreter.h"

namespace onnxhone::api {

class Session {
 public:
  // `threads` is 0 for all usable cores.
  explicit Session(Model model, int threads = 0);

  const Graph& graph() const { return *model_.graph; }

  // The outputs with these names, or all for none. Feeds are converted as by `read_inputs`, and none is
  // generated. Calls from several threads take turns.
  std::vector<Datum> run(const Strings& output_names, std::vector<NamedDatum> feeds);

 private:
  Model model_;
  std::mutex mutex_;
  Interpreter interpreter_;
};

}  // namespace onnxhone::api
