#include <onnx/onnx_pb.h>

#include "ir/onnx/decode.h"
#include "ir/onnx/node_order.h"
#include "ir/onnx/totals.h"
#include "ir/signature.h"

namespace onnxhone {
namespace {

template <class Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

// Of several imports of one domain the highest counts, but onnxruntime takes the last. So all get the
// highest.
std::shared_ptr<Opsets> decode_opsets(const Repeated<onnx::OperatorSetIdProto>& protos) {
  std::map<std::string_view, int64_t> highest;
  for (const auto& proto : protos) {
    int64_t& version = highest[canonical_domain(proto.domain())];
    version = std::max(version, proto.version());
  }
  std::vector<Opsets::Import> imports;
  for (const auto& proto : protos)
    imports.push_back({proto.domain(), highest[canonical_domain(proto.domain())]});
  return std::make_shared<Opsets>(std::move(imports));
}

void annotate(Value& value, onnx::ValueInfoProto& info) {
  value.stored.type = decode_type(info.type());
  value.stored.type_proto = info.type().SerializeAsString();
  info.clear_name();
  info.clear_type();
  value.stored.info_extras = info.SerializeAsString();
}

// Fills one graph, and resolves the names that are visible in it.
class GraphDecoder {
 public:
  GraphDecoder(Graph& graph, TensorSources& sources, bool inputs_override)
      : graph_(graph), sources_(sources), inputs_override_(inputs_override) {}
  GraphDecoder(Graph& graph, const GraphDecoder& outer)
      : graph_(graph),
        sources_(outer.sources_),
        inputs_override_(outer.inputs_override_),
        is_in_function_(outer.is_in_function_),
        outer_(&outer),
        depth_(outer.depth_ + 1) {
    require(depth_ <= max_graph_depth, "its graphs are nested more than ", max_graph_depth, " deep");
  }

  void decode(onnx::GraphProto& proto) {
    graph_.name = proto.name();
    decode_initializers(proto);
    decode_inputs(*proto.mutable_input());
    decode_nodes(*proto.mutable_node());
    decode_value_info(*proto.mutable_value_info());
    for (onnx::ValueInfoProto& output : *proto.mutable_output()) {
      Value& value = add_output(output.name());
      if (&value.graph() == &graph_ && !value.is_input()) annotate(value, output);
    }
    pin_annotated(proto);
    proto.clear_name();
    proto.clear_initializer();
    proto.clear_sparse_initializer();
    proto.clear_input();
    proto.clear_node();
    proto.clear_value_info();
    proto.clear_output();
    graph_.extras = proto.SerializeAsString();
  }

  void decode(onnx::FunctionProto& proto, Function& function) {
    is_in_function_ = true;
    for (const std::string& name : proto.input()) define(graph_.add_input(name, {})).stored.type.reset();
    decode_nodes(*proto.mutable_node());
    decode_value_info(*proto.mutable_value_info());
    for (const std::string& name : proto.output()) add_output(name);
    Node& holder = graph_.create(graph_.sink().schema(), {});
    decode_attributes(*proto.mutable_attribute_proto(), holder);
    function.defaults = holder.attributes;
    function.default_bodies = &holder;
  }

 private:
  Value* find_here(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : found->second;
  }

  void pin_annotated(const onnx::GraphProto& proto) const {
    for (const onnx::TensorAnnotation& annotation : proto.quantization_annotation()) {
      for (const auto& parameter : annotation.quant_parameter_tensor_names()) {
        if (Value* value = find(parameter.value())) value->stored.is_pinned = true;
      }
    }
  }

  Value* find(std::string_view name) const {
    Value* value = find_here(name);
    return value || !outer_ ? value : outer_->find(name);
  }

  Value& define(Value& value) {
    require(!value.name.empty(), "an input or initializer has no name");
    require(values_.emplace(value.name, &value).second, "two values are named ", quote(value.name));
    return value;
  }

  Value& add_output(const std::string& name) {
    Value* value = find(name);
    if (!value) fail("nothing produces the output ", quote(name));
    graph_.add_output(*value);
    return *value;
  }

  void decode_initializers(onnx::GraphProto& proto) {
    for (onnx::TensorProto& tensor : *proto.mutable_initializer()) {
      Tensor elements = decode_tensor(tensor, sources_);
      Value& value = define(graph_.add_initializer(tensor.name(), std::move(elements)));
      tensor.clear_name();
      value.stored.tensor_extras = tensor.SerializeAsString();
    }
    for (onnx::SparseTensorProto& sparse : *proto.mutable_sparse_initializer()) {
      embed_external_data(sparse, sources_);
      Value& value =
          define(graph_.add_initializer(sparse.values().name(), decode_sparse_tensor(sparse, sources_)));
      value.stored.sparse_proto = sparse.SerializeAsString();
    }
  }

  void decode_inputs(Repeated<onnx::ValueInfoProto>& protos) {
    Values inputs;
    for (onnx::ValueInfoProto& proto : protos) {
      Value* value = find_here(proto.name());
      if (!value || value->stored.type) value = &define(graph_.add_input(proto.name(), {}));
      annotate(*value, proto);
      if (!value->initializer() || inputs_override_) value->fact = {.type = *value->stored.type};
      inputs.push_back(value);
    }
    graph_.set_inputs(std::move(inputs));
  }

  void decode_value_info(Repeated<onnx::ValueInfoProto>& protos) {
    for (onnx::ValueInfoProto& proto : protos) {
      Value* value = find_here(proto.name());
      if (value && !value->stored.type) annotate(*value, proto);
    }
  }

  void decode_nodes(Repeated<onnx::NodeProto>& protos) {
    values_.reserve(values_.size() + protos.size());
    for (onnx::NodeProto* proto :
         in_running_order({protos.mutable_data(), static_cast<size_t>(protos.size())})) {
      decode_node(*proto);
    }
  }

  void decode_node(onnx::NodeProto& proto) {
    // The imports follow the graph, so a file that is cut between two of them still parses.
    if (graph_.opsets().version(proto.domain()) == 0) {
      fail("no opset is imported for the domain ", quote(proto.domain().empty() ? "ai.onnx" : proto.domain()),
           ": the file is truncated, or was exported without one");
    }
    Node& node = graph_.create(graph_.opsets().schema(proto.domain(), proto.op_type()), {});
    node.name = proto.name();
    node.overload = proto.overload();
    for (const std::string& name : proto.output()) node.add_output(name);
    const auto describe = [&] { return to_text(node); };
    for (const std::string& name : proto.input()) {
      const Value* value = name.empty() ? nullptr : find(name);
      if (!value && !name.empty()) fail(describe(), " reads ", quote(name), ", which nothing defines");
      node.add_input(value);
    }
    decode_attributes(*proto.mutable_attribute(), node);
    in_context(describe, [&] {
      check_attributes(node);
      check_signature(node);
    });
    for (const Value* output : node.outputs()) {
      if (!output->name.empty()) define(graph_.edit(*output));
    }
    proto.clear_name();
    proto.clear_op_type();
    proto.clear_domain();
    proto.clear_overload();
    proto.clear_input();
    proto.clear_output();
    proto.clear_attribute();
    node.extras = proto.SerializeAsString();
    graph_.insert(node, graph_.sink());
  }

  void decode_attributes(Repeated<onnx::AttributeProto>& protos, Node& node) {
    for (onnx::AttributeProto& proto : protos) {
      const int first = static_cast<int>(node.bodies().size());
      settle_type(proto);
      const auto type = proto.ref_attr_name().empty() ? proto.type() : onnx::AttributeProto::UNDEFINED;
      if (type == onnx::AttributeProto::GRAPH) {
        GraphDecoder(node.add_body(), *this).decode(*proto.mutable_g());
      } else if (type == onnx::AttributeProto::GRAPHS) {
        for (onnx::GraphProto& body : *proto.mutable_graphs())
          GraphDecoder(node.add_body(), *this).decode(body);
      }
      Attribute& attribute = node.attributes.emplace_back(decode_attribute(proto, sources_));
      if (auto* bodies = std::get_if<Attribute::Bodies>(&attribute.content)) bodies->first = first;
    }
  }

  void check_attributes(const Node& node) const {
    std::vector<std::string_view> names;
    for (const Attribute& attribute : node.attributes) {
      if (!is_in_function_ && std::holds_alternative<Attribute::Reference>(attribute.content))
        fail("the attribute ", quote(attribute.name), " refers to a function's, but is in no function");
      if (node.attributes.size() > 1) names.push_back(attribute.name);
    }
    std::ranges::sort(names);
    if (const auto twin = std::ranges::adjacent_find(names); twin != names.end())
      fail("two attributes are named ", quote(*twin));
  }

  Graph& graph_;
  TensorSources& sources_;
  bool inputs_override_;
  bool is_in_function_ = false;
  const GraphDecoder* outer_ = nullptr;
  int depth_ = 1;
  std::unordered_map<std::string_view, Value*> values_;
};

}  // namespace

Function decode_function(onnx::FunctionProto& proto, TensorSources& sources) {
  Function function{.domain = proto.domain(),
                    .name = proto.name(),
                    .overload = proto.overload(),
                    .attribute_names = {proto.attribute().begin(), proto.attribute().end()},
                    .body = std::make_unique<Graph>(decode_opsets(proto.opset_import()))};
  in_context([&] { return "function " + quote(function.name); },
             [&] { GraphDecoder(*function.body, sources, true).decode(proto, function); });
  proto.clear_domain();
  proto.clear_name();
  proto.clear_overload();
  proto.clear_attribute();
  proto.clear_attribute_proto();
  proto.clear_opset_import();
  proto.clear_input();
  proto.clear_output();
  proto.clear_node();
  proto.clear_value_info();
  function.extras = proto.SerializeAsString();
  return function;
}

Model decode_model(onnx::ModelProto& proto, TensorSources& sources) {
  check_totals(proto);
  Model model{.ir_version = proto.ir_version(),
              .graph = std::make_unique<Graph>(decode_opsets(proto.opset_import()))};
  // Opset imports came with IR version 3.
  if (model.ir_version < 3) model.graph->opsets().add_import({"", 1});
  GraphDecoder(*model.graph, sources, !model.lists_constants_as_inputs()).decode(*proto.mutable_graph());
  for (onnx::FunctionProto& function : *proto.mutable_functions())
    model.functions.push_back(decode_function(function, sources));
  proto.clear_ir_version();
  proto.clear_opset_import();
  proto.clear_graph();
  proto.clear_functions();
  model.extras = proto.SerializeAsString();

  if (sources.file) model.files.push_back(sources.file);
  for (const auto& [location, file] : sources.external) model.files.push_back(file);
  model.had_external_data = !sources.external.empty();
  return model;
}

}  // namespace onnxhone
