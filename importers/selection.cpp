#include "importers/selection.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "ir/limits.h"
#include "ir/name_list.h"
#include "ir/spelling.h"

namespace onnxhone::importers {
namespace {

// All at once, so that the user need not find them one by one.
void require_converters(std::span<const Layer* const> layers, const Framework& framework) {
  std::map<std::string, std::vector<const Layer*>> by_op;
  for (const Layer* layer : layers) by_op[layer->op].push_back(layer);
  std::erase_if(by_op, [&](const auto& entry) { return framework.converter_for(entry.first); });
  if (by_op.empty()) return;
  std::string message =
      text_of("we cannot translate ", by_op.size() == 1 ? "this operator" : "these operators", " of ",
              framework.name, ":");
  for (const auto& [op, users] : by_op) {
    message += text_of("\n  ", printable(op), ": ", users.size(), " ", framework.noun,
                       users.size() == 1 ? ", " : "s, such as ", quote(users[0]->name));
  }
  std::set<std::string_view> given;
  for (const Layer* layer : layers) {
    if (!layer->advice.empty() && given.insert(layer->advice).second) message += text_of("\n", layer->advice);
  }
  for (const auto& [ops, text] : framework.advice) {
    if (std::ranges::any_of(ops, [&](std::string_view op) { return by_op.contains(std::string(op)); }))
      message += text_of("\n", text);
  }
  unsupported(message,
              "\nTo leave a part out, cut the model at named tensors with --outputs or --input-shape.");
}

// Two unknown sizes are not equal, so only one may be called batch.
void name_open_sizes(std::vector<Selection::Port>& inputs) {
  for (Selection::Port& input : inputs) {
    for (size_t axis = 0; Dim& size : *input.type.shape) {
      const bool is_batch = axis == 0 && &input == &inputs.front();
      if (!size.is_known()) size = Dim::symbol(is_batch ? "batch" : text_of(input.name, "_", axis));
      ++axis;
    }
  }
}

class Selector {
 public:
  Selector(const Network& network, const Framework& framework) : network_(network), framework_(framework) {
    require(std::ssize(network.layers) <= max_nodes_in_file, "it has over ", max_nodes_in_file, " ",
            framework.noun, "s, which is the limit.");
    for (const Input& input : network.inputs) {
      add_tensor(input.name, nullptr);
      inputs_.push_back({input.name, input.name, input.type});
    }
    for (const Layer& layer : network.layers) {
      for (const std::string& output : layer.outputs) add_tensor(output, &layer);
    }
  }

  Selection select(const Request& request) && {
    for (const auto& [name, shape] : request.shapes) set_shape(name, shape);
    for (const std::string& name : request.outputs.empty() ? network_.outputs : request.outputs) {
      if (std::ranges::count(selection_.outputs, name, &Selection::Port::name) == 0)
        selection_.outputs.push_back({name, tensor_called(name, "--outputs")});
    }
    require(!selection_.outputs.empty(), "it has no output. Name one with --outputs.");
    for (const Selection::Port& output : selection_.outputs) visit(output.tensor);

    require_converters(selection_.layers, framework_);
    if (on_cycle_) fail(describe(*on_cycle_, framework_), " needs its own result: the graph has a cycle.");
    for (const Layer* layer : selection_.layers) {
      if (layer->fault)
        in_context([&] { return describe(*layer, framework_); },
                   [&] { std::rethrow_exception(layer->fault); });
    }
    choose_inputs();
    return std::move(selection_);
  }

 private:
  void add_tensor(const std::string& name, const Layer* producer) {
    require(!name.empty(), "a tensor has no name.");
    require(producers_.emplace(name, producer).second, "two tensors are called ", quote(name), ".");
  }

  std::string tensor_called(const std::string& name, std::string_view flag) const {
    if (producers_.contains(name)) return name;
    const std::string_view suffix = framework_.result_suffix;
    std::string stem = name.substr(0, name.size() - (name.ends_with(suffix) ? suffix.size() : 0));
    if (producers_.contains(stem)) return stem;
    Strings known;
    for (const Input& input : network_.inputs) known.push_back(input.name);
    for (const Layer& layer : network_.layers)
      known.insert(known.end(), layer.outputs.begin(), layer.outputs.end());
    fail(flag, ": the model has no tensor ", quote(name), ".", suggestion(name, known));
  }

  void set_shape(const std::string& name, const Dims& shape) {
    check_rank(std::ssize(shape));
    const std::string tensor = tensor_called(name, "--input-shape");
    if (const Layer* producer = std::exchange(producers_.at(tensor), nullptr))
      inputs_.push_back({name, tensor, Type::tensor(producer->element_type)});
    Selection::Port& input = *std::ranges::find(inputs_, tensor, &Selection::Port::tensor);
    // Old graphs of TensorFlow write an unknown rank as a scalar.
    if (input.type.shape && !input.type.shape->empty()) require_declared_rank(name, input.type, shape);
    input.name = name;
    input.type.shape = shape;
  }

  // Depth first, with a stack of our own, since a graph may be as deep as it is large.
  void visit(const std::string& tensor) {
    std::vector<std::pair<const Layer*, size_t>> stack;
    const auto enter = [&](const std::string& name) {
      needed_.insert(name);
      const Layer* producer = producers_.at(name);
      if (!producer) return;
      const auto [state, is_new] = is_done_.emplace(producer, false);
      if (is_new) stack.emplace_back(producer, 0);
      if (!is_new && !state->second) on_cycle_ = producer;
    };
    enter(tensor);
    while (!stack.empty()) {
      const Layer& layer = *stack.back().first;
      if (const size_t next = stack.back().second++; next < layer.inputs.size()) {
        if (!producers_.contains(layer.inputs[next])) {
          fail(describe(layer, framework_), " reads ", quote(layer.inputs[next]),
               ", which nothing makes. Is the file cut short?");
        }
        enter(layer.inputs[next]);
      } else {
        is_done_[&layer] = true;
        selection_.layers.push_back(&layer);
        stack.pop_back();
      }
    }
  }

  void choose_inputs() {
    Strings unread;
    for (const Selection::Port& input : inputs_) {
      if (!needed_.contains(input.tensor)) {
        unread.push_back(input.name);
        continue;
      }
      require(input.type.element != ElementType::undefined, "the input ", quote(input.name),
              " has a type that ONNX lacks.");
      require(input.type.shape.has_value(), "the file does not tell the shape of the input ",
              quote(input.name), ". Give it, as in --input-shape ", printable(input.name), ":",
              framework_.typical_shape, ".");
      check_rank(std::ssize(*input.type.shape));
      selection_.inputs.push_back(input);
    }
    name_open_sizes(selection_.inputs);
    if (!unread.empty())
      selection_.notes.push_back(text_of("Left out the inputs that no output needs: ", some_of(unread), "."));
  }

  const Network& network_;
  const Framework& framework_;
  // Null for an input.
  std::unordered_map<std::string, const Layer*> producers_;
  std::vector<Selection::Port> inputs_;
  std::unordered_set<std::string> needed_;
  std::unordered_map<const Layer*, bool> is_done_;
  const Layer* on_cycle_ = nullptr;
  Selection selection_;
};

}  // namespace

Selection select(const Network& network, const Framework& framework, const Request& request) {
  return Selector(network, framework).select(request);
}

void require_declared_rank(const std::string& name, const Type& declared, const Dims& shape) {
  require(!declared.shape || declared.shape->size() == shape.size(), "--input-shape: ", quote(name), " is ",
          declared, ", so it needs that many sizes, not ", shape.size(), ".");
}

std::string describe(const Layer& layer, const Framework& framework) {
  return text_of(framework.noun, " ", quote(layer.name), " (", printable(layer.op), ")");
}

}  // namespace onnxhone::importers
