#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "kernels/buffer_pool.h"

namespace onnxhone {

namespace tuned {
struct Build;
class Team;
}  // namespace tuned

struct Tail;

// What a kernel sees of a node, and where it puts its results. The interpreter fills it in.
//
// Inputs are aligned, and have passed the shape rule. Floating-point kernels are written for float and
// double, and take their types from the tensors, never from attributes: in a float64 run, every ordinary
// float is a float64. The kernel is not called if all its results are known to be empty.
class KernelCall {
 public:
  // The parts that belong to the run rather than to the node.
  class Host {
   public:
    virtual BufferPool& pool() = 0;
    virtual tuned::Team& team() = 0;
    virtual const tuned::Build& build() const = 0;
    virtual std::vector<Datum> run_body(const Graph& body, std::vector<Datum> inputs) = 0;
    virtual std::vector<Type> infer_body(const Graph& body, std::span<const Type> inputs) = 0;
    virtual uint64_t next_seed() = 0;
    // Null unless the node will run again with the same tensor at this input.
    virtual std::shared_ptr<const void>* cache_for(int input) = 0;
    virtual Tail* tail() = 0;

   protected:
    ~Host() = default;
  };

  KernelCall(const Node& node, std::span<Datum> inputs, std::span<const Type> output_types,
             std::span<Datum> outputs, Host& host)
      : node_(node), inputs_(inputs), output_types_(output_types), outputs_(outputs), host_(host) {}

  const Node& node() const { return node_; }
  int opset() const { return node_.opset(); }

  int input_count() const { return node_.input_count(); }
  bool has_input(int index) const { return node_.has_input(index); }
  const Tensor& input(int index) const { return datum(index).tensor(); }
  const Datum& datum(int index) const;

  // A parameter by its name, whether it is an attribute or an input at this opset (ir/signature.h).
  // No tensor, or nothing, if it is left out.
  Tensor parameter(std::string_view name) const;
  std::optional<Ints> ints(std::string_view name) const;

  int output_count() const { return node_.output_count(); }
  bool has_output(int index) const { return node_.has_output(index); }
  // From the shape rule.
  ElementType output_type(int index) const { return output_types_[index].element; }
  Shape output_shape(int index) const;

  // Allocates a result, not initialized. The second form is for a shape that depends on the data.
  Tensor& output(int index) { return output(index, output_shape(index)); }
  Tensor& output(int index, Shape shape);
  // Result 0 in the memory of an input of the same type and size, if nothing else needs that; else new.
  // For kernels that read each element before they write the one at the same position.
  Tensor& output_in_place(std::initializer_list<int> candidate_inputs);
  // For a view of an input, or a result that is no tensor.
  void set_output(int index, Datum datum) { outputs_[index] = std::move(datum); }

  // Working memory that counts against the run's limit. Not initialized.
  Tensor temporary(ElementType type, Shape shape) const {
    return host_.pool().allocate(type, std::move(shape));
  }

  tuned::Team& team() const { return host_.team(); }
  // The loops for this run's instruction set (kernels/tuned/build.h).
  const tuned::Build& build() const { return host_.build(); }

  // `make()`, computed once, if the node will run many times with the same tensor at `input`; else null.
  template <class T, class Make>
  const T* cached(int input, const Make& make) const {
    std::shared_ptr<const void>* cache = host_.cache_for(input);
    if (cache && !*cache) *cache = std::make_shared<const T>(make());
    return cache ? static_cast<const T*>(cache->get()) : nullptr;
  }

  // The work of later nodes that the kernel may do too, or null. See Trait::takes_tail.
  Tail* tail() const { return host_.tail(); }

  std::vector<Datum> run_body(std::string_view attribute, std::vector<Datum> inputs) const {
    return host_.run_body(node_.body(attribute), std::move(inputs));
  }
  // The types that its outputs would have, as far as they can be told. For a loop of no trips.
  std::vector<Type> infer_body(std::string_view attribute, std::span<const Type> inputs) const {
    return host_.infer_body(node_.body(attribute), inputs);
  }

  // Depends on the run's seed, on the name of the node's first output, and on how often the node has run.
  uint64_t next_seed() const { return host_.next_seed(); }

 private:
  const Node& node_;
  std::span<Datum> inputs_;
  std::span<const Type> output_types_;
  std::span<Datum> outputs_;
  Host& host_;
};

}  // namespace onnxhone
