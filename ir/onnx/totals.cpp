#include "ir/onnx/totals.h"

#include <onnx/onnx_pb.h>

#include "ir/limits.h"
#include "ir/tensor.h"

namespace onnxhone {
namespace {

class Totals {
 public:
  template <class Message>
  void add(const google::protobuf::RepeatedPtrField<Message>& messages) {
    for (const Message& message : messages) add(message);
  }

  void add(const onnx::FunctionProto& function) {
    add(function.node());
    add(function.attribute_proto());
  }

  void add(const onnx::GraphProto& graph) {
    add(graph.node());
    add(graph.sparse_initializer());
  }

  void add(const onnx::NodeProto& node) {
    require(++nodes_ <= max_nodes_in_file, "its nodes are past the limit of ", max_nodes_in_file);
    add(node.attribute());
  }

  void add(const onnx::AttributeProto& attribute) {
    if (attribute.has_g()) add(attribute.g());
    if (attribute.has_sparse_tensor()) add(attribute.sparse_tensor());
    add(attribute.graphs());
    add(attribute.sparse_tensors());
  }

  void add(const onnx::SparseTensorProto& sparse) {
    const Shape shape(sparse.dims().begin(), sparse.dims().end());
    const int64_t bytes = memory_size(element_type_from_code(sparse.values().data_type()), shape);
    require(bytes <= max_densified_bytes - densified_bytes_, "the sparse tensor ",
            quote(sparse.values().name()),
            " takes the dense size of all sparse tensors past the limit of 1 GiB");
    densified_bytes_ += bytes;
  }

 private:
  int64_t nodes_ = 0, densified_bytes_ = 0;
};

}  // namespace

void check_totals(const onnx::ModelProto& model) {
  require(model.functions_size() <= max_functions, "its local functions are past the limit of ",
          max_functions);
  Totals totals;
  totals.add(model.graph());
  totals.add(model.functions());
}

}  // namespace onnxhone
