// Runs one model many times.
#pragma once

#include <mutex>

#include "interpreter/interpreter.h"

namespace onnxhone::api {

class Session {
 public:
  // `threads` is 0 for all usable cores. It copies the weights that lie in files, which it may outlive.
  explicit Session(const Model& model, int threads = 0);

  const Graph& graph() const { return *model_.graph; }

  // The outputs with these names, or all for none. Feeds are converted as by `read_inputs`, and none is
  // generated. Several threads may call it at once.
  std::vector<Datum> run(const Strings& output_names, std::vector<NamedDatum> feeds);

 private:
  // Each run at a time has its own, so none waits for another: not in the child of a fork, nor within a
  // custom kernel.
  struct Runner {
    Runner(const Model& original, int threads);

    Model model;
    Interpreter interpreter;
  };

  std::unique_ptr<Runner> take_runner();

  Model model_;
  int threads_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Runner>> idle_;
};

}  // namespace onnxhone::api
