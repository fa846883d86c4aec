// The definition of an operator. See docs/architecture.md for how to add one.
#pragma once

#include <climits>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/kernel_call.h"
#include "kernels/shape_call.h"

namespace onnxhone {

enum class Trait : uint16_t {
  none = 0,
  // The kernel takes float16 and bfloat16 as they are. Otherwise it sees and makes float32 in their place.
  handles_half = 1 << 0,
  // Each element of a result is a copy of an element of input 0, chosen by the other inputs. The kernel
  // handles every element type, and input 0 at any alignment. Symbolic elements are carried by running it.
  moves_first_input = 1 << 1,
  // The same where all inputs are data, as in Concat. They arrive aligned.
  moves_all_inputs = 1 << 2,
  // Input 1 is often a large weight, and arrives as it lies in the file: at any alignment, and as float32
  // even where the other inputs are float64.
  reads_stored_weight = 1 << 3,
  // The shape rule is also called when the rank of an input is unknown.
  any_rank = 1 << 4,
  // The kernel finds the types of its results itself, so the shape rule is not called when it runs.
  // For control flow, sequences, optionals and maps. Implies `handles_half` and `any_rank`.
  self_typed = 1 << 5,
  // ONNX has no schema for it, so nothing has checked its inputs and attributes, or knows their names.
  no_schema = 1 << 6,
  // The kernel reads only the shape of input 0, which therefore arrives as it is.
  ignores_elements = 1 << 7,
  // The kernel may do the work of the sums and clamps that follow it (kernels/linear/tail.h).
  takes_tail = 1 << 8,
};

constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<uint16_t>(a) | static_cast<uint16_t>(b));
}

struct Operator {
  std::string_view name;
  // Checks the inputs and gives the shapes of the results. It is called with symbolic sizes for inference,
  // and with real ones before the kernel, which may rely on all that it checked.
  void (*shape)(ShapeCall&) = nullptr;
  void (*kernel)(KernelCall&) = nullptr;
  Trait traits = Trait::none;
  // Gives the elements of result 0 as size expressions. Called for inference alone, if that result is a
  // small integer or bool tensor of a static shape.
  std::optional<Dims> (*elements)(const ShapeCall&) = nullptr;
  // Where the work is far more than the size of the results. Called after `shape`, with all ranks known.
  Dim (*multiply_adds)(const ShapeCall&) = nullptr;
  // Whether two runs on the same inputs may differ.
  bool (*is_random)(const Node&) = nullptr;
  // In place of `kernel`: a graph that computes the operator (ir/function_body.h). Without `shape`, it gives
  // the shapes too.
  std::unique_ptr<Graph> (*body)(const Node&, std::span<const Type> input_types) = nullptr;
  std::string_view domain;
  // An entry covers the opsets up to this. Unless it has Trait::no_schema, only those where ONNX defines it.
  int last_opset = INT_MAX;

  bool has(Trait any_of) const {
    return (static_cast<uint16_t>(traits) & static_cast<uint16_t>(any_of)) != 0;
  }
};

using Operators = std::vector<Operator>;

Operators joined(std::initializer_list<Operators> lists);

}  // namespace onnxhone
