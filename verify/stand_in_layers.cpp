#include "verify/stand_in_layers.h"

#include "verify/nodes.h"

namespace onnxhone {
namespace {

using Nodes = std::vector<const Node*>;

// The main graphs of a stand-in and of its source, by position.
struct Positions {
  explicit Positions(const StandIn& side) : nodes(main_nodes(side.model)), sources(main_nodes(*side.source)) {
    for (const Node* node : nodes) depths.push_back(side.depths.at(node));
  }

  void map_back(Ints& positions) const {
    for (int64_t& position : positions) position = depths.at(position);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
  }

  const Nodes nodes, sources;
  // For each of `nodes`, its position in `sources`.
  Ints depths;
};

bool copies_made_up_input(const Node* node, const std::set<std::string>& made_up) {
  for (; node && node->is(Op::Identity); node = node->input(0).producer()) {
    if (node->input(0).is_input()) return made_up.contains(node->input(0).name);
  }
  return false;
}

// Figures on made-up results would say nothing of the node.
void drop_figures(Layer& layer) {
  layer.accumulated = layer.local = std::nullopt;
  layer.error_ratio = layer.noise = std::nullopt;
}

void set_node(Layer& layer, const Positions& ours, int64_t depth) {
  layer.depth = depth;
  layer.node = ours.sources.at(depth)->name;
  layer.op_type = ours.sources.at(depth)->op_type();
}

std::string first_result(const Node& node) { return node.has_output(0) ? node.output().name : ""; }

// The row of the node's last result. If it has none, one is added.
Layer& row_at(const StandIns::Place& place, const Positions& ours, const Positions& theirs,
              std::vector<Layer>& layers) {
  const auto end = std::ranges::upper_bound(layers, place.depth, {}, &Layer::depth);
  if (end != layers.begin() && end[-1].depth == place.depth && !end[-1].op_type.empty()) return end[-1];
  Layer added{.value = first_result(*ours.sources.at(place.depth)),
              .candidate_value = first_result(*theirs.sources.at(place.candidate_depth)),
              .pairing = Pairing::structure};
  set_node(added, ours, place.depth);
  return *layers.insert(end, std::move(added));
}

// No result shows that a node got a wrong operand, as both models go on from the same made-up ones. Behind a
// wrong layer, the operand may merely have inherited its error.
void blame_first_probe(const StandIns& models, const std::map<std::string, std::string>& wrong_probes,
                       const Positions& ours, const Positions& theirs, LayerReport& report) {
  const auto first = std::ranges::min_element(
      wrong_probes, {}, [&](const auto& probe) { return models.probes.at(probe.first).depth; });
  if (first == wrong_probes.end()) return;
  const StandIns::Place& place = models.probes.at(first->first);
  if (const Layer* wrong = report.first_difference(); wrong && wrong->depth <= place.depth) return;
  Layer& layer = row_at(place, ours, theirs, report.layers);
  layer.status = Layer::Status::differs;
  layer.cause = first->second;
  layer.nodes = {place.depth};
  layer.candidate_nodes = {place.candidate_depth};
  drop_figures(layer);
}

}  // namespace

void map_layers_back(const StandIns& models, const std::map<std::string, std::string>& wrong_probes,
                     Verification& result) {
  if (!result.layers) return;
  const Positions ours(models.original), theirs(models.candidate);
  const std::set<std::string> made_up(models.made_up.begin(), models.made_up.end());
  for (Layer& layer : result.layers->layers) {
    ours.map_back(layer.nodes);
    theirs.map_back(layer.candidate_nodes);
    // An input or a weight has no node.
    if (layer.op_type.empty()) continue;
    if (layer.status == Layer::Status::agrees && copies_made_up_input(ours.nodes.at(layer.depth), made_up)) {
      layer.status = Layer::Status::unchecked;
      drop_figures(layer);
    }
    const std::string told = to_text(layer);
    set_node(layer, ours, ours.depths.at(layer.depth));
    if (result.reason.starts_with(told)) result.reason.replace(0, told.size(), to_text(layer));
  }
  blame_first_probe(models, wrong_probes, ours, theirs, *result.layers);
}

}  // namespace onnxhone
