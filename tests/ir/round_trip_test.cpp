// What is loaded and saved is compared with the original by protobuf, which shares no code with either step.
#include <limits>

#include <doctest/doctest.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>
#include <onnx/onnx_pb.h>

#include "ir/clone.h"
#include "ir/load.h"
#include "ir/save.h"
#include "tests/ir/fixtures.h"
#include "tests/support/snippets.h"

namespace onnxhone::testing {
namespace {

using google::protobuf::util::MessageDifferencer;

// Has every field of every message that the IR does not model.
constexpr std::string_view annotated = R"pb(
  ir_version: 11
  producer_name: "maker"
  producer_version: "2"
  domain: "org"
  model_version: 7
  doc_string: "model"
  opset_import { domain: "" version: 21 }
  opset_import { domain: "custom" version: 3 }
  metadata_props { key: "b" value: "1" }
  metadata_props { key: "a" value: "\000\377" }
  configuration { name: "pair" num_devices: 2 }
  training_info { initialization { name: "start" } }
  graph {
    name: "main"
    doc_string: "graph"
    metadata_props { key: "k" value: "graph" }
    quantization_annotation {
      tensor_name: "w"
      quant_parameter_tensor_names { key: "SCALE" value: "w" }
    }
    initializer {
      name: "w"
      dims: 2
      data_type: 2
      raw_data: "ab"
      doc_string: "weight"
      metadata_props { key: "k" }
    }
    sparse_initializer {
      dims: [ 2, 3 ]
      values {
        name: "sparse"
        dims: 2
        data_type: 1
        float_data: [ 1.5, -2 ]
      }
      indices {
        dims: [ 2, 2 ]
        data_type: 7
        int64_data: [ 0, 1, 1, 2 ]
      }
    }
    input {
      name: "x"
      doc_string: "input"
      metadata_props { key: "k" value: "input" }
      type {
        denotation: "IMAGE"
        tensor_type {
          elem_type: 1
          shape {
            dim { dim_param: "2*n + 1" denotation: "DATA_BATCH" }
            dim { dim_value: -1 }
            dim { dim_param: "?" }
            dim {}
            dim { dim_value: 0 }
          }
        }
      }
    }
    input {
      name: "w"
      type {
        tensor_type {
          elem_type: 2
          shape { dim { dim_param: "k" } }
        }
      }
    }
    input {
      name: "handle"
      type { opaque_type { domain: "custom" name: "Handle" } }
    }
    input {
      name: "coo"
      type { sparse_tensor_type { elem_type: 1 } }
    }
    node {
      name: "first"
      op_type: "Odd"
      domain: "custom"
      doc_string: "node"
      metadata_props { key: "k" value: "node" }
      device_configurations { configuration_id: "pair" }
      input: [ "x", "", "sparse", "" ]
      output: [ "\377 odd", "", "y" ]
      attribute { name: "i" type: INT i: -1 doc_string: "attribute" }
      attribute { name: "none" type: FLOATS }
      attribute {
        name: "texts"
        type: STRINGS
        strings: [ "", "\000" ]
      }
      attribute {
        name: "t"
        type: TENSOR
        t { name: "a/b" data_type: 8 string_data: "s" doc_string: "t" }
      }
      attribute {
        name: "ts"
        type: TENSORS
        tensors { data_type: 2 raw_data: "a" }
        tensors { name: "n" data_type: 3 raw_data: "b" }
      }
      attribute {
        name: "gs"
        type: GRAPHS
        graphs { name: "one" doc_string: "body" }
        graphs { name: "two" }
      }
      attribute {
        name: "tp"
        type: TYPE_PROTO
        tp { tensor_type { elem_type: 1 } }
      }
      attribute {
        name: "tps"
        type: TYPE_PROTOS
        type_protos { tensor_type { elem_type: 7 } }
      }
      attribute {
        name: "sp"
        type: SPARSE_TENSOR
        sparse_tensor {
          dims: 4
          values { dims: 0 data_type: 1 }
        }
      }
    }
    value_info {
      name: "\377 odd"
      doc_string: "value"
      type { sequence_type { elem_type { tensor_type {} } } }
    }
    output {
      name: "y"
      doc_string: "output"
      type { tensor_type { elem_type: 1 } }
    }
  }
  functions {
    name: "F"
    domain: "custom"
    overload: "v2"
    doc_string: "function"
    metadata_props { key: "k" value: "function" }
    opset_import { domain: "" version: 20 }
    input: "a"
    output: "b"
    attribute: "alpha"
    attribute_proto {
      name: "branch"
      type: GRAPH
      g { name: "default" }
    }
    node {
      op_type: "Elu"
      input: "a"
      output: "b"
      attribute { name: "alpha" type: FLOAT ref_attr_name: "alpha" }
    }
    value_info {
      name: "b"
      type { tensor_type { elem_type: 1 } }
    }
  }
)pb";

constexpr std::string_view nested = R"(<
  ir_version: 10,
  opset_import: ["" : 21, "my.domain" : 1],
  producer_name: "a \"b\" \\",
  model_version: 0,
  metadata_props: ["key" : "two
lines"]
>
"main graph" (float[N,?,"a b"] x, bool "float", seq(map(int64, float[])) s, optional(int8) o) => (float[] y, z) <
  float[] t
> {
  ["/n/0"] t = my.domain.Scale:v2(x) <by = 1e-07, sizes: ints = [], list = [1.0, -inf], kind = sparse_tensor(float[2])>
  y = If("float") <then_branch = yes () => (float[] a) {
    a = If("float") <then_branch = inner () => (b) {
      b = Add(t, x)
    }, else_branch = other () => (b) {
      b = Neg(t)
    }>
  }, else_branch = no () => (a) {
    a = Clip(x, "", t)
  }>
  "", z = my.domain.Unknown()
}

<
  domain: "my.domain",
  overload: "v2",
  opset_import: ["" : 21],
  doc_string: "Scales."
>
Scale <sizes, by = 2.0> (x) => (y) <
  float factor
> {
  factor = Constant() <value_float: float = @by>
  y = Mul(x, factor)
}
)";

onnx::ModelProto from_text_format(std::string_view text) {
  onnx::ModelProto proto;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &proto));
  return proto;
}

std::string differences(const onnx::ModelProto& expected, const std::string& bytes) {
  onnx::ModelProto actual;
  REQUIRE(actual.ParseFromString(bytes));
  std::string report;
  {
    MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&report);
    differencer.Compare(expected, actual);
  }
  return report;
}

Model model_with(const Tensor& tensor) {
  Model model = parse_model(R"(<ir_version: 13, opset_import: ["" : 25]> g () => () {})");
  model.graph->add_output(model.graph->add_initializer("w", tensor));
  return model;
}

const Tensor& weight_of(const Model& model) { return *model.graph->initializers().at(0)->initializer(); }

std::string printing(std::string_view graph_fields) {
  const std::string text =
      text_of("ir_version: 10 opset_import { domain: 'c' version: 1 } graph { ", graph_fields, " }");
  const Model model = deserialize_model(from_text_format(text).SerializeAsString());
  return outcome([&] { print_model(model); });
}

TEST_CASE("a model keeps its notes, its odd attributes and its unknown fields") {
  onnx::ModelProto proto = from_text_format(annotated);
  onnx::GraphProto& graph = *proto.mutable_graph();
  for (auto* fields : {proto.mutable_unknown_fields(), graph.mutable_unknown_fields(),
                       graph.mutable_node(0)->mutable_unknown_fields(),
                       graph.mutable_node(0)->mutable_attribute(0)->mutable_unknown_fields(),
                       graph.mutable_initializer(0)->mutable_unknown_fields(),
                       graph.mutable_input(0)->mutable_unknown_fields(),
                       proto.mutable_functions(0)->mutable_unknown_fields()}) {
    // Long enough for the reader of mapped files to take the messages apart itself.
    fields->AddLengthDelimited(900, std::string(2000, 'u'));
    fields->AddFixed64(901, 5);
  }
  const Scratch scratch;
  const Model model = load_model(scratch.write("in.onnx", proto.SerializeAsString()));
  save_model(model, scratch.path("out.onnx"));
  const std::string saved = scratch.read("out.onnx");
  CHECK(differences(proto, saved) == "");
  CHECK(serialize_model(clone(model)) == saved);
  CHECK(serialize_model(deserialize_model(saved)) == saved);

  CHECK(describe(*model.graph->initializers().at(1)->constant()) == "float32[2,3] {0,1.5,0,0,0,-2}");
  CHECK(to_text(model.graph->inputs()[0]->type()) == "float32[2*n + 1,?,?,?,0]");
}

TEST_CASE("a sparse initializer can be renamed") {
  Model model = deserialize_model(from_text_format(annotated).SerializeAsString());
  model.graph->edit(*model.graph->initializers().at(1)).name = "renamed";
  onnx::ModelProto expected = from_text_format(annotated);
  expected.mutable_graph()->mutable_sparse_initializer(0)->mutable_values()->set_name("renamed");
  expected.mutable_graph()->mutable_node(0)->set_input(2, "renamed");
  CHECK(differences(expected, serialize_model(model)) == "");
}

TEST_CASE("functions, captures and unknown operators survive both formats") {
  const Model model = parse_model(nested);
  CHECK(print_model(model) == nested);
  CHECK(print_model(deserialize_model(serialize_model(model))) == nested);
  CHECK(print_model(clone(model)) == nested);
}

TEST_CASE("every element type survives every format") {
  const Scratch scratch;
  for (int code = 1; code < element_type_count; ++code) {
    for (const Shape& shape : {Shape{}, Shape{2, 0}, Shape{3, 1}, Shape{3, 1667}}) {
      const Tensor tensor = sample(element_type_from_code(code), shape);
      for (const auto& [name, external] :
           {std::pair("m.onnx", false), {"e.onnx", true}, {"m.onnxtxt", false}}) {
        INFO(text_of(tensor, " in ", name));
        save_model(model_with(tensor), scratch.path(name), {.external_data = external});
        CHECK(identical(weight_of(load_model(scratch.path(name))), tensor));
      }
    }
  }
}

TEST_CASE("tensors are laid out as the specification says") {
  const auto decoded = [](std::string_view fields) {
    const auto proto = from_text_format(text_of("graph { initializer { name: 'w' dims: 3 ", fields, " } }"));
    return describe(weight_of(deserialize_model(proto.SerializeAsString())));
  };
  CHECK(decoded("data_type: 22 raw_data: '\\x8f\\x07'") == "int4[3] {-1,-8,7}");
  CHECK(decoded("data_type: 21 int32_data: [0x8f, 7]") == "uint4[3] {15,8,7}");
  CHECK(decoded("data_type: 26 raw_data: '\\x1b'") == "int2[3] {-1,-2,1}");
  CHECK(decoded("data_type: 23 raw_data: '\\xf1\\x02'") == "float4e2m1[3] {0.5,-6,1}");
  CHECK(decoded("data_type: 10 int32_data: [0x3c00, 0xc000, 0x7c00]") == "float16[3] {1,-2,inf}");
  CHECK(decoded("data_type: 5 int32_data: [-1, 300, 0]") == "int16[3] {-1,300,0}");
  CHECK(decoded("data_type: 12 uint64_data: [4294967295, 1, 0]") == "uint32[3] {4294967295,1,0}");
  CHECK(decoded("data_type: 9 raw_data: '\\x00\\x01\\xff'") == "bool[3] {0,1,1}");
}

template <class T>
Tensor awkward_numbers() {
  using Limits = std::numeric_limits<T>;
  return Tensor::list<T>({T{1} / 3, -T{0}, T{1} + Limits::epsilon(), 1e10, Limits::max(), Limits::min(),
                          Limits::denorm_min(), Limits::denorm_min() - Limits::min(), Limits::infinity(),
                          -Limits::infinity(), Limits::quiet_NaN(), -Limits::quiet_NaN()});
}

TEST_CASE("text holds every bit of a number") {
  for (const Tensor& tensor :
       {awkward_numbers<float>(), awkward_numbers<double>(), Tensor::list<int64_t>({INT64_MIN, INT64_MAX}),
        Tensor::list<uint64_t>({UINT64_MAX})})
    CHECK(identical(weight_of(parse_model(print_model(model_with(tensor)))), tensor));
}

TEST_CASE("text refuses what it would lose") {
  CHECK(printing("node { op_type: 'A' domain: 'c' }") == "success");
  CHECK(printing("node { op_type: 'A' domain: 'c' name: 'n' metadata_props { key: 'k' } }") ==
        error("cannot hold the metadata of the node \"n\""));
  CHECK(printing("node { op_type: 'A::b' domain: 'c' }") == error("operator name \"A::b\""));
  CHECK(printing("node { op_type: 'A' domain: 'c' attribute { name: 'a' type: GRAPHS } }") ==
        error("graphs"));
  CHECK(
      printing("node { op_type: 'A' domain: 'c' attribute { name: 'a' type: GRAPH g { name: 'inf_1' } } }") ==
      error("of a subgraph"));
  CHECK(printing("doc_string: 'd'") == error("doc string"));
  CHECK(printing("input { name: 'a\\000' }") == error("zero byte"));
  CHECK(printing("input { name: 'a' type { denotation: 'TEXT' tensor_type { elem_type: 1 } } }") ==
        error("denotation"));
  CHECK(printing("initializer { name: 'w' data_type: 1 raw_data: '\\x01\\x00\\xc0\\x7f' }") ==
        error("payload"));
}

TEST_CASE("before IR version 4, new constants are listed as inputs, or in a body become nodes") {
  Model model = parse_model(R"(<ir_version: 3, opset_import: ["" : 8]> g (bool c) => (y) {
    y = If(c) <then_branch = yes () => () {}, else_branch = no () => () {}> })");
  model.graph->add_initializer("outer", Tensor::scalar<int32_t>(1));
  Graph& body = model.graph->edit(model.graph->nodes().front().body("then_branch"));
  body.add_output(body.add_initializer("inner", Tensor::scalar<int32_t>(2)));
  const std::string text = print_model(model);
  CHECK(text.find("g (bool c, int32 outer)") != std::string::npos);
  CHECK(text.find("inner = Constant() <value = int32 {2}>") != std::string::npos);
  CHECK(parse_model(text).graph->inputs().at(1)->constant());
}

}  // namespace
}  // namespace onnxhone::testing
