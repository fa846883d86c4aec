#include "importers/tensorflow/reader.h"

#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "importers/protobuf_files.h"
#include "importers/tensorflow/graph.pb.h"
#include "importers/tensorflow/idioms.h"
#include "importers/tensorflow/tensors.h"
#include "ir/spelling.h"

namespace onnxhone::importers::tensorflow {
namespace {

// Before this version of GraphDef, a placeholder with no sizes has an unknown rank. Freezing may drop the
// version.
constexpr int scalar_placeholders_since = 22;

// TensorFlow's own fields that we have no use for.
constexpr std::string_view unread_fields[] = {"bad_consumers",
                                              "dcomplex_val",
                                              "debug_info",
                                              "device",
                                              "experimental_debug_info",
                                              "experimental_type",
                                              "float8_val",
                                              "func",
                                              "library",
                                              "min_consumer",
                                              "name",
                                              "placeholder",
                                              "resource_handle_val",
                                              "scomplex_val",
                                              "shape",
                                              "tensor",
                                              "type",
                                              "variant_val",
                                              "version",
                                              "version_number"};

const proto::Value* attribute(const proto::Node& node, std::string_view key) {
  const auto found = std::ranges::find_if(node.attr(), [&](const auto& entry) { return entry.key() == key; });
  return found == node.attr().end() ? nullptr : &found->value();
}

// The operands tell their own types and number. The rest is for placement and for tools.
bool is_redundant(std::string_view key, const proto::Value& value) {
  return key.starts_with('_') || key == "N" ||
         (key.starts_with('T') && (value.has_type() || value.has_list())) ||
         is_one_of(key, {"SrcT", "dtype", "U", "Index"});
}

struct Reference {
  std::string node;
  int64_t result = 0;
};

Reference parse_reference(const std::string& input) {
  const size_t colon = input.rfind(':');
  if (colon == std::string::npos) return {input};
  int64_t result = 0;
  const auto [end, error] = std::from_chars(input.data() + colon + 1, input.data() + input.size(), result);
  if (error != std::errc() || end != input.data() + input.size()) return {input};
  return {input.substr(0, colon), result};
}

std::string result_name(const std::string& node, int64_t result) {
  return result == 0 ? node : text_of(node, ":", result);
}

// The file does not say. For other operators, the readers of the results tell.
int64_t result_count(const proto::Node& node) {
  if (is_one_of(node.op(), {"TopKV2", "Switch"})) return 2;
  if (node.op() == "IdentityN")
    return std::ranges::count_if(node.input(),
                                 [](const std::string& input) { return !input.starts_with('^'); });
  const proto::Value* count = attribute(node, node.op() == "Unpack" ? "num" : "num_split");
  return count ? count->i() : 1;
}

ElementType result_type(const proto::Node& node) {
  if (node.op() == "ResizeBilinear") return ElementType::float32;
  if (is_one_of(node.op(), {"Equal", "NotEqual", "Greater", "GreaterEqual", "Less", "LessEqual", "LogicalNot",
                            "LogicalAnd", "LogicalOr", "Any", "All"}))
    return ElementType::boolean;
  for (const std::string_view key : {"DstT", "out_type", "output_type", "dtype", "T", "Tparams"}) {
    if (const proto::Value* value = attribute(node, key); value && value->has_type())
      return element_type_for(value->type());
  }
  return ElementType::float32;
}

Setting list_setting(const proto::Value::List& list) {
  if (!list.s().empty()) return Strings(list.s().begin(), list.s().end());
  if (!list.f().empty()) return Numbers(list.f().begin(), list.f().end());
  if (!list.b().empty()) return Ints(list.b().begin(), list.b().end());
  return Ints(list.i().begin(), list.i().end());
}

class Reader {
 public:
  Reader(std::shared_ptr<const proto::Graph> graph, int64_t fill_budget)
      : graph_(std::move(graph)), fill_budget_(fill_budget) {}

  Network read(const Request& request) && {
    require(!graph_->node().empty(), "it holds no node.");
    for (const proto::Node& node : graph_->node()) {
      require(!node.name().empty() && !node.op().empty(), "a node lacks its name or operator.");
      for (const std::string& input : node.input()) {
        const auto [source, result] = parse_reference(input.substr(input.starts_with('^')));
        if (!input.starts_with('^')) used_.insert(source);
        int64_t& last = last_read_[source];
        last = std::max(last, result);
      }
    }
    const std::map<std::string, bool> fixed = fixed_placeholders(request);
    for (const proto::Node& node : graph_->node()) {
      const bool is_fed = request.shapes.contains(node.name()) || request.shapes.contains(node.name() + ":0");
      if (const auto value = fixed.find(node.name()); value != fixed.end()) {
        require(!is_fed, quote(node.name()), " cannot have both a fixed value and an --input-shape.");
        add_constant(node.name(), Tensor::scalar(value->second));
      } else if (is_one_of(node.op(), {"Placeholder", "PlaceholderV2"}) ||
                 (node.op() == "PlaceholderWithDefault" && is_fed)) {
        network_.inputs.push_back({node.name(), placeholder_type(node)});
      } else {
        add_layer(node);
      }
    }
    choose_outputs();
    take_constant_branches(network_, controls_);
    restore_dilations(network_);
    return std::move(network_);
  }

 private:
  Type placeholder_type(const proto::Node& node) const {
    const proto::Value* type = attribute(node, "dtype");
    Type result = Type::tensor(type ? element_type_for(type->type()) : ElementType::undefined);
    const proto::Value* shape = attribute(node, "shape");
    if (!shape || shape->shape().unknown_rank()) return result;
    const int version = graph_->versions().producer();
    if (shape->shape().dim().empty() && version > 0 && version < scalar_placeholders_since) return result;
    result.shape.emplace();
    for (const auto& axis : shape->shape().dim())
      result.shape->push_back(axis.size() < 0 ? Dim::unknown() : axis.size());
    return result;
  }

  // By the names of their nodes.
  std::map<std::string, bool> fixed_placeholders(const Request& request) const {
    std::map<std::string, bool> fixed;
    if (request.fixed_inputs.empty()) return fixed;
    Strings names;
    std::vector<Type> types;
    for (const proto::Node& node : graph_->node()) {
      if (!node.op().starts_with("Placeholder")) continue;
      names.push_back(node.name());
      types.push_back(placeholder_type(node));
    }
    for (const auto& [name, value] : request.fixed_inputs) {
      const auto [node, result] = parse_reference(name);
      const auto found = std::ranges::find(names, result_name(node, result));
      require(found != names.end(), "--input: the graph has no placeholder ", quote(name), ".",
              suggestion(name, names));
      const Type& type = types[found - names.begin()];
      require(type.element == ElementType::boolean && (!type.shape || type.shape->empty()),
              "--input: ", quote(name), " is ", type, ", but only a scalar bool can be true or false.");
      require(fixed.emplace(node, value).second, "--input: ", quote(node), " is given twice.");
    }
    return fixed;
  }

  void add_constant(const std::string& name, const Tensor& value) {
    network_.layers.push_back(
        {.name = name, .op = "Const", .outputs = {name}, .settings = {{"value", value}}});
    controls_.emplace_back();
  }

  void add_layer(const proto::Node& node) {
    Layer& layer = network_.layers.emplace_back(node.name(), node.op());
    Strings& controls = controls_.emplace_back();
    for (const std::string& input : node.input()) {
      if (input.starts_with('^')) {
        controls.push_back(input.substr(1));
      } else {
        const auto [source, result] = parse_reference(input);
        layer.inputs.push_back(result_name(source, result));
      }
    }
    const auto read = last_read_.find(node.name());
    const int64_t count = result_count(node), last = read == last_read_.end() ? 0 : read->second;
    require(count <= max_layer_outputs && last < max_layer_outputs, "node ", quote(node.name()), " has over ",
            max_layer_outputs, " results, which is the limit.");
    for (int64_t i = 0; i < std::max(count, last + 1); ++i)
      layer.outputs.push_back(result_name(node.name(), i));
    layer.element_type = result_type(node);
    try {
      for (const auto& entry : node.attr()) {
        if (!is_redundant(entry.key(), entry.value()))
          layer.settings[entry.key()] = setting_of(entry.value());
      }
    } catch (const Error&) {
      layer.fault = std::current_exception();
    }
  }

  // A type is given by ONNX's number for it. What no converter reads becomes an empty list.
  Setting setting_of(const proto::Value& value) {
    if (value.has_s()) return Strings{value.s()};
    if (value.has_i()) return Ints{value.i()};
    if (value.has_b()) return Ints{value.b()};
    if (value.has_f()) return Numbers{value.f()};
    if (value.has_type()) return Ints{static_cast<int64_t>(element_type_for(value.type()))};
    if (value.has_tensor()) return decode_tensor(value.tensor(), graph_, fill_budget_);
    return list_setting(value.list());
  }

  // The nodes that nothing reads. Constants, and nodes that are only waited for, count if there are no
  // others.
  void choose_outputs() {
    std::unordered_set<std::string> switches;
    for (const Layer& layer : network_.layers) {
      if (layer.op == "Switch") switches.insert(layer.name);
    }
    Strings leftovers;
    for (const Layer& layer : network_.layers) {
      if (used_.contains(layer.name) || is_one_of(layer.op, {"NoOp", "Assert", "Switch"})) continue;
      if (layer.op == "Identity" && !layer.inputs.empty() &&
          switches.contains(parse_reference(layer.inputs[0]).node))
        continue;
      const bool is_leftover =
          last_read_.contains(layer.name) || is_one_of(layer.op, {"Const", "PlaceholderWithDefault"});
      Strings& list = is_leftover ? leftovers : network_.outputs;
      list.insert(list.end(), layer.outputs.begin(), layer.outputs.end());
    }
    if (network_.outputs.empty()) network_.outputs = std::move(leftovers);
  }

  std::shared_ptr<const proto::Graph> graph_;
  int64_t fill_budget_;
  // For each node that another reads or waits for, the last result that is read.
  std::unordered_map<std::string, int64_t> last_read_;
  // Those whose results are read.
  std::unordered_set<std::string> used_;
  std::vector<Strings> controls_;
  Network network_;
};

}  // namespace

Network read_graph(std::string_view content, bool is_text, const Request& request, int64_t fill_budget) {
  const auto graph = std::make_shared<proto::Graph>();
  std::vector<SkippedField> skipped;
  if (is_text) {
    skipped = parse_protobuf_text(content, *graph);
  } else {
    parse_protobuf(content, *graph, "TensorFlow graph");
  }
  // A tensor whose values are misspelt would hold zeros.
  for (const auto& [name, line, message, near] : skipped) {
    require(message != "Tensor" || std::ranges::count(unread_fields, name) > 0, "line ", line,
            ": a tensor has no field ", quote(name), ".");
  }
  Network network = Reader(graph, fill_budget).read(request);
  network.notes = notes_on(skipped, unread_fields);
  return network;
}

}  // namespace onnxhone::importers::tensorflow
