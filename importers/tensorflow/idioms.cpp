#include "importers/tensorflow/idioms.h"

#include <unordered_map>
#include <unordered_set>

#include "ir/convert.h"

namespace onnxhone::importers::tensorflow {
namespace {

template <class T>
bool is_absent_or(const Layer& layer, std::string_view name, const T& value) {
  const T* found = find_setting<T>(layer.settings, name);
  return found ? *found == value : !layer.settings.contains(name);
}

class Producers {
 public:
  explicit Producers(const Network& network) {
    for (const Layer& layer : network.layers) {
      for (const std::string& output : layer.outputs) layers_.emplace(output, &layer);
    }
  }

  // Null unless the tensor is result 0 of a layer with that many inputs.
  const Layer* find(const std::string& tensor, size_t input_count) const {
    const auto found = layers_.find(tensor);
    if (found == layers_.end()) return nullptr;
    const Layer& layer = *found->second;
    return layer.outputs[0] == tensor && layer.inputs.size() == input_count ? &layer : nullptr;
  }

  // The tensor whose elements this one only passes on.
  std::string origin(std::string tensor) const {
    constexpr int longest_chain = 16;
    for (int i = 0; i < longest_chain; ++i) {
      const Layer* copy = find(tensor, 1);
      if (copy && is_one_of(copy->op, {"Identity", "PlaceholderWithDefault", "Squeeze"}))
        tensor = copy->inputs[0];
    }
    return tensor;
  }

  // The elements of a small constant of integers or truth values, else none.
  Ints constant(const std::string& tensor) const {
    const Layer* source = find(origin(tensor), 0);
    const Tensor* value =
        source && source->op == "Const" ? find_setting<Tensor>(source->settings, "value") : nullptr;
    const bool is_whole = value && (is_integer(value->type()) || value->type() == ElementType::boolean);
    return is_whole && value->size() <= max_symbolic_elements ? to_ints(*value) : Ints();
  }

 private:
  std::unordered_map<std::string, const Layer*> layers_;
};

// As in TensorFlow, a node is dead if any tensor or node that it waits for is, and a Merge if all its inputs
// are.
std::unordered_set<std::string> spread_death(const Network& network, const std::vector<Strings>& controls,
                                             Strings pending) {
  std::unordered_map<std::string, std::vector<size_t>> readers;
  std::vector<int64_t> lives;
  for (const Layer& layer : network.layers) {
    const size_t index = lives.size();
    lives.push_back(layer.op == "Merge" ? std::ssize(layer.inputs) : 1);
    for (const std::string& input : layer.inputs) readers[input].push_back(index);
    if (layer.op == "Merge") continue;
    for (const std::string& node : controls[index]) readers["^" + node].push_back(index);
  }
  std::unordered_set<std::string> dead;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!dead.insert(name).second) continue;
    for (const size_t index : readers[name]) {
      if (--lives[index] != 0) continue;
      const Layer& layer = network.layers[index];
      pending.insert(pending.end(), layer.outputs.begin(), layer.outputs.end());
      pending.push_back("^" + layer.name);
    }
  }
  return dead;
}

void become_copy(Layer& layer, std::string input, std::string output) {
  layer.op = "Identity";
  layer.inputs = {std::move(input)};
  layer.outputs = {std::move(output)};
  layer.settings.clear();
}

bool is_plain_convolution(const Layer& layer) {
  const Ints ones(4, 1);
  return (layer.op == "Conv2D" || layer.op == "DepthwiseConv2dNative") && !layer.fault &&
         is_absent_or(layer, "strides", ones) && is_absent_or(layer, "dilations", ones) &&
         is_absent_or(layer, "padding", Strings{"VALID"}) &&
         is_absent_or(layer, "data_format", Strings{"NHWC"});
}

}  // namespace

void take_constant_branches(Network& network, const std::vector<Strings>& controls) {
  const Producers producers(network);
  std::unordered_set<std::string> truth_inputs;
  for (const Input& input : network.inputs) {
    if (input.type.element == ElementType::boolean) truth_inputs.insert(input.name);
  }
  Strings untaken;
  for (Layer& layer : network.layers) {
    if (layer.op != "Switch" || layer.inputs.size() != 2 || layer.outputs.size() != 2) continue;
    if (const std::string origin = producers.origin(layer.inputs[1]); truth_inputs.contains(origin)) {
      layer.advice = text_of("The graph branches on the input ", quote(origin),
                             ". Choose a branch with --input ", printable(origin), "=false, or =true.");
    }
    const Ints condition = producers.constant(layer.inputs[1]);
    if (condition.size() != 1) continue;
    untaken.push_back(layer.outputs[condition[0] == 0]);
    become_copy(layer, layer.inputs[0], layer.outputs[condition[0] != 0]);
  }
  if (untaken.empty()) return;
  const std::unordered_set<std::string> dead = spread_death(network, controls, std::move(untaken));
  const auto is_dead = [&](const std::string& name) { return dead.contains(name); };
  for (Layer& layer : network.layers) {
    if (layer.op != "Merge") continue;
    std::erase_if(layer.inputs, is_dead);
    if (layer.inputs.size() == 1 && layer.outputs.size() == 1)
      become_copy(layer, layer.inputs[0], layer.name);
  }
  std::erase_if(network.layers, [&](const Layer& layer) { return is_dead("^" + layer.name); });
  std::erase_if(network.outputs, is_dead);
}

void restore_dilations(Network& network) {
  const Producers producers(network);
  for (Layer& last : network.layers) {
    if (last.op != "BatchToSpaceND" || last.inputs.size() != 3) continue;
    const Layer* convolution = producers.find(last.inputs[0], 2);
    if (!convolution || !is_plain_convolution(*convolution)) continue;
    const Layer* first = producers.find(convolution->inputs[0], 3);
    if (!first || first->op != "SpaceToBatchND") continue;
    const Ints block = producers.constant(first->inputs[1]), added = producers.constant(first->inputs[2]);
    const Ints cropped = producers.constant(last.inputs[2]);
    if (block.size() != 2 || block != producers.constant(last.inputs[1])) continue;
    if (added.size() != 4 || cropped.size() != 4 || std::ranges::min(cropped) < 0) continue;
    if (!std::ranges::equal(added, cropped, std::greater_equal())) continue;

    Ints pads(8);
    std::ranges::transform(added, cropped, pads.begin() + 2, std::minus());
    last.op = convolution->op;
    last.inputs = {first->inputs[0], convolution->inputs[1]};
    last.settings = convolution->settings;
    last.settings["dilations"] = Ints{1, block[0], block[1], 1};
    last.settings["padding"] = Strings{"EXPLICIT"};
    last.settings["explicit_paddings"] = pads;
  }
}

}  // namespace onnxhone::importers::tensorflow
