// Tests in text: a few nodes in ONNX's syntax go in, and a description of the last node's results comes out.
// `inputs` declares what the nodes read; those with data are constants. A failure gives "error: <message>".
#pragma once

#include <string>
#include <string_view>

#include "ir/model.h"

namespace onnxhone::testing {

// The outputs of the model are those of its last node. ai.onnx.ml, com.microsoft, the preview domains and
// "custom" are imported too.
Model snippet(int opset, std::string_view nodes, std::string_view inputs);

// As in "float32[2] {1.5,-2}", to 6 digits. A sequence is "(first, second)"; an empty optional is "none".
std::string describe(const Datum& datum);

// Runs the nodes. Results are separated by "; ". It is an error if they contradict the inferred types.
std::string evaluate(int opset, std::string_view nodes, std::string_view inputs = "");
std::string evaluate_in_float64(int opset, std::string_view nodes, std::string_view inputs = "");

// As in "float32[N,?]" or, where elements are known, "int64[2] {N,2*M}". A size with no name is "?".
std::string infer(int opset, std::string_view nodes, std::string_view inputs = "");

// For CHECK(evaluate(...) == error("is out of range")).
struct ErrorPart {
  std::string part;
};
inline ErrorPart error(std::string part) { return {std::move(part)}; }
bool operator==(const std::string& result, const ErrorPart& expected);

}  // namespace onnxhone::testing
