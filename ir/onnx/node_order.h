#pragma once

#include <span>
#include <vector>

namespace onnx {
class NodeProto;
}  // namespace onnx

namespace onnxhone {

// The nodes with each after those that it reads from, and otherwise in their order. Fails on a cycle.
std::vector<onnx::NodeProto*> in_running_order(std::span<onnx::NodeProto* const> nodes);

}  // namespace onnxhone
