#include "api/node_timer.h"

namespace onnxhone::api {

std::vector<double> NodeTimer::times_of(const Node& node) const {
  const auto found = times_.find(&node);
  std::vector<double> times = found == times_.end() ? std::vector<double>() : found->second;
  times.resize(runs_);
  return times;
}

void NodeTimer::before(const Node& node, std::span<Datum> /*inputs*/) {
  if (!running_.empty()) running_.back()->back() += since_last_event_.milliseconds();
  running_.emplace_back(&times_[&node])->resize(runs_);
  since_last_event_ = {};
}

void NodeTimer::after(const Node& /*node*/, std::span<Datum> /*results*/) {
  running_.back()->back() += since_last_event_.milliseconds();
  running_.pop_back();
  since_last_event_ = {};
}

}  // namespace onnxhone::api
