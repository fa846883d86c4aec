#pragma once

#include <unordered_map>
#include <vector>

#include "api/stopwatch.h"
#include "interpreter/engine.h"

namespace onnxhone::api {

// Times each node of the runs that it observes. The time of the nodes in a body or in a local function is
// taken out of their caller's, and its own time out of all.
class NodeTimer final : public Observer {
 public:
  void begin_run() { ++runs_; }
  // By run, in milliseconds, summed over the node's calls.
  std::vector<double> times_of(const Node& node) const;

  bool watches_values() const override { return false; }
  bool enters_functions() const override { return true; }
  void before(const Node& node, std::span<Datum> inputs) override;
  void after(const Node& node, std::span<Datum> results) override;

 private:
  size_t runs_ = 0;
  std::unordered_map<const Node*, std::vector<double>> times_;
  // The times of the node that is running, after those of its callers.
  std::vector<std::vector<double>*> running_;
  Stopwatch since_last_event_;
};

}  // namespace onnxhone::api
