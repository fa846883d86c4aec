#pragma once

#include <algorithm>
#include <unordered_map>

#include "ir/function_ref.h"
#include "ir/graph.h"
#include "ir/hash.h"

namespace onnxhone {

// Nodes or values by a hash of their contents, for a rule's memo. A search passes over those of sibling
// bodies, of which there may be thousands alike, and drops those that have left the graph.
template <class Part>
class ScopedIndex {
 public:
  // Among the others with this hash in the graph of `part` or around it, the first that `accept` takes.
  const Part* find(const Part& part, size_t hash, FunctionRef<bool(const Part&)> accept) {
    for (const Graph* graph = &part.graph(); graph;
         graph = graph->owner() ? &graph->owner()->graph() : nullptr) {
      for (auto [entry, end] = parts_.equal_range(key(hash, *graph)); entry != end;) {
        const Part& other = *entry->second;
        entry = is_gone(other) ? parts_.erase(entry) : std::next(entry);
        if (&other != &part && !is_gone(other) && &other.graph() == graph && accept(other)) return &other;
      }
    }
    return nullptr;
  }

  // The same, but `part` is added if there is none.
  const Part* find_or_add(const Part& part, size_t hash, FunctionRef<bool(const Part&)> accept) {
    const Part* found = find(part, hash, accept);
    if (!found) add(part, hash);
    return found;
  }

  // Does nothing if it is listed with this hash already.
  void add(const Part& part, size_t hash) {
    // Growing step by step would pass over all entries each time.
    if (const size_t nodes = part.graph().nodes().size(); parts_.bucket_count() < nodes)
      parts_.reserve(2 * nodes);
    const auto [first, end] = parts_.equal_range(key(hash, part.graph()));
    if (std::none_of(first, end, [&](const auto& entry) { return entry.second == &part; }))
      parts_.emplace(key(hash, part.graph()), &part);
  }

 private:
  static size_t key(size_t hash, const Graph& graph) {
    return mix_hash(hash, reinterpret_cast<uintptr_t>(&graph));
  }
  static bool is_gone(const Node& node) { return !node.is_attached(); }
  static bool is_gone(const Value& value) {
    return value.producer() ? is_gone(*value.producer()) : !value.constant();
  }

  std::unordered_multimap<size_t, const Part*> parts_;
};

}  // namespace onnxhone
