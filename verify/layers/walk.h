#pragma once

#include <unordered_map>

#include "interpreter/engine.h"

namespace onnxhone {

// A run of a main graph that computes each value when it is asked for, so that several runs can go side by
// side. A value is dropped once all its readers have run, unless it is held.
class Walk {
 public:
  Walk(const Model& model, const RunOptions& options, std::span<const NamedDatum> feeds = {},
       Observer* observer = nullptr);

  // Runs the nodes that are still missing for it.
  Datum get(const Value& value);
  // The readers that have yet to run get this in place of the value's own content.
  void set(const Value& value, const Datum& datum);

  // Keeps the value, from when it is computed until it has been released as often.
  void hold(const Value& value) { ++slot_of(value).claims; }
  void release(const Value& value);

 private:
  struct Slot {
    std::optional<Datum> datum;
    // Holds, and nodes that have yet to read it.
    int64_t claims = 0;
    bool is_fixed = false;
  };

  Slot& slot_of(const Value& value);
  std::vector<const Node*> missing_nodes(const Value& value);
  void run(const Node& node);

  Engine engine_;
  std::unordered_map<const Value*, Slot> slots_;
};

}  // namespace onnxhone
