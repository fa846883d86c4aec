// Scan(states..., scanned inputs...) -> states..., scanned outputs...
// Its body takes and gives the same, with one item of each scanned value. At opset 8 all of these have a
// batch axis in front, and the lengths of the samples' sequences come first among the inputs.
#include "ir/convert.h"
#include "kernels/control/bodies.h"
#include "kernels/control/family.h"
#include "kernels/control/stack.h"
#include "kernels/control/trips.h"

namespace onnxhone {
namespace {

// A list with an entry for each scanned value. They are all 0 by default.
Ints per_value(const Node& node, std::string_view attribute, int count) {
  Ints entries = node.get<Ints>(attribute, Ints(count));
  require(std::ssize(entries) == count, attribute, " must have ", count, " entries, not ", entries.size());
  return entries;
}

Ints directions(const Node& node, std::string_view attribute, int count) {
  Ints entries = per_value(node, attribute, count);
  for (const int64_t entry : entries)
    require(entry == 0 || entry == 1, attribute, " must be 0 or 1, not ", entry);
  return entries;
}

// The attributes of a node, checked against its body. The axes are those within one sample.
struct Layout {
  explicit Layout(const Node& node) : batched(node.opset() < 9), first_input(batched ? 1 : 0) {
    const int inputs = node.input_count() - first_input;
    const auto stated = node.get<int64_t>("num_scan_inputs");
    require(stated >= 1 && stated <= inputs, "num_scan_inputs must lie in 1 to ", inputs, ", not ", stated);
    scan_inputs = static_cast<int>(stated);
    states = inputs - scan_inputs;
    scan_outputs = node.output_count() - states;
    require(scan_outputs >= 0, "it has ", states, " states, but only ", node.output_count(), " outputs");
    check_arity(node, "body", inputs, node.output_count());
    input_axes = per_value(node, "scan_input_axes", scan_inputs);
    output_axes = per_value(node, "scan_output_axes", scan_outputs);
    input_reversed = directions(node, batched ? "directions" : "scan_input_directions", scan_inputs);
    output_reversed = directions(node, "scan_output_directions", scan_outputs);
  }

  bool batched;
  int first_input;
  int states = 0, scan_inputs = 0, scan_outputs = 0;
  Ints input_axes, output_axes, input_reversed, output_reversed;
};

// What follows from the types of the node's inputs.
struct Extents {
  Extents(const Layout& layout, std::vector<Type> inputs) : body_inputs(std::move(inputs)) {
    const auto take_axis = [](Type& type, int64_t axis, Dim& size, std::string_view name) {
      if (type.shape) {
        const Dim& own = (*type.shape)[resolve_axis(axis, std::ssize(*type.shape))];
        size = unify(size, own, "the inputs must have one ", name, ", not ", size, " and ", own);
      }
      type = item_type(type, axis);
    };
    for (int i = 0; i < std::ssize(body_inputs); ++i) {
      Type& type = body_inputs[i];
      if (layout.batched) take_axis(type, 0, batch, "batch size");
      if (i >= layout.states) take_axis(type, layout.input_axes[i - layout.states], length, "length");
    }
  }

  std::vector<Type> body_inputs;
  Dim batch = Dim::unknown();
  Dim length = Dim::unknown();
};

// A state keeps its shape or the node fails, so one pass over the body holds for all trips.
void scan_shape(ShapeCall& call) {
  const Layout layout(call.node());
  std::vector<Type> inputs;
  for (int i = layout.first_input; i < call.input_count(); ++i) inputs.push_back(call.type(i));
  const Extents extents(layout, inputs);
  std::vector<Fact> facts;
  for (const Type& type : extents.body_inputs) facts.push_back({.type = type});
  const std::vector<Fact> outputs = call.infer_body("body", std::move(facts));
  for (int i = 0; i < layout.states; ++i) call.set_type(i, inputs[i]);
  for (int i = 0; i < layout.scan_outputs; ++i) {
    const Type type = stack_type(outputs[layout.states + i].type, extents.length, layout.output_axes[i]);
    call.set_type(layout.states + i, layout.batched ? stack_type(type, extents.batch, 0) : type);
  }
}

// For each output of the node, the final state alone or the items in the order of the trips.
using Items = std::vector<std::vector<Tensor>>;

// Appends to `results` what one sample's first `length` items give.
void scan(const KernelCall& call, const Layout& layout, std::span<const Tensor> inputs, int64_t length,
          Items& results) {
  std::vector<Datum> values(inputs.begin(), inputs.begin() + layout.states);
  for (int64_t trip = 0; trip < length; ++trip) {
    for (int i = 0; i < layout.scan_inputs; ++i) {
      const int64_t index = layout.input_reversed[i] != 0 ? length - 1 - trip : trip;
      values.emplace_back(item_at(call, inputs[layout.states + i], layout.input_axes[i], index));
    }
    values = call.run_body("body", std::move(values));
    for (int i = 0; i < layout.states; ++i) {
      const Tensor& state = values[i].tensor();
      require(state.type() == inputs[i].type() && state.shape() == inputs[i].shape(),
              "a state must keep its type and shape, but changes from ", inputs[i], " to ", state);
    }
    for (size_t i = layout.states; i < values.size(); ++i) results[i].push_back(values[i].tensor());
    values.resize(layout.states);
  }
  for (int i = 0; i < layout.states; ++i) results[i].push_back(values[i].tensor());
}

void scan_once(KernelCall& call, const Layout& layout, std::span<const Tensor> inputs,
               const Extents& extents) {
  const int64_t length = *extents.length.constant();
  Items results(call.output_count());
  scan(call, layout, inputs, length, results);
  for (int i = 0; i < layout.states; ++i) call.set_output(i, results[i].front());
  const std::vector<Type> types =
      length == 0 ? call.infer_body("body", extents.body_inputs) : std::vector<Type>{};
  for (int i = layout.states; i < call.output_count(); ++i) {
    const int64_t axis = layout.output_axes[i - layout.states];
    if (layout.output_reversed[i - layout.states] != 0) std::ranges::reverse(results[i]);
    call.set_output(i, length == 0 ? empty_stack(call, types[i], axis) : stack(call, results[i], axis));
  }
}

Ints sequence_lengths(const KernelCall& call, int64_t batch, int64_t longest) {
  if (!call.has_input(0)) return Ints(batch, longest);
  require(call.input(0).shape() == Shape{batch}, "sequence_lens must have the shape ", Shape{batch}, ", not ",
          call.input(0).shape());
  Ints lengths = to_ints(call.input(0));
  for (const int64_t length : lengths)
    require(length >= 0 && length <= longest, "sequence_lens must lie in 0 to ", longest, ", not ", length);
  return lengths;
}

// [batch, longest, item...], with zeros past each sample's length.
Tensor padded_stack(const KernelCall& call, std::span<const Tensor> items, const Type& type,
                    const Ints& lengths, int64_t longest) {
  const Tensor blank = blank_item(call, type);
  Shape shape{std::ssize(lengths), longest};
  shape.insert(shape.end(), blank.shape().begin(), blank.shape().end());
  if (lengths.empty() || longest == 0) return call.temporary(blank.type(), std::move(shape));
  std::vector<Tensor> padded;
  for (const int64_t length : lengths) {
    padded.insert(padded.end(), items.begin(), items.begin() + length);
    padded.insert(padded.end(), longest - length, blank);
    items = items.subspan(length);
  }
  return stack(call, padded, 0).reshaped(std::move(shape));
}

void scan_batch(KernelCall& call, const Layout& layout, std::span<const Tensor> inputs,
                const Extents& extents) {
  const int64_t longest = *extents.length.constant();
  const Ints lengths = sequence_lengths(call, *extents.batch.constant(), longest);
  Items results(call.output_count());
  for (int64_t sample = 0; sample < std::ssize(lengths); ++sample) {
    std::vector<Tensor> own;
    for (const Tensor& input : inputs) own.push_back(item_at(call, input, 0, sample));
    scan(call, layout, own, lengths[sample], results);
  }
  for (int i = 0; i < layout.states; ++i)
    call.set_output(i, lengths.empty() ? inputs[i] : stack(call, results[i], 0));
  const bool ran = std::ranges::any_of(lengths, [](int64_t length) { return length > 0; });
  const std::vector<Type> types = ran ? std::vector<Type>{} : call.infer_body("body", extents.body_inputs);
  for (int i = layout.states; i < call.output_count(); ++i) {
    const Type type = ran ? type_of(results[i].front()) : types[i];
    call.set_output(i, padded_stack(call, results[i], type, lengths, longest));
  }
}

void scan_kernel(KernelCall& call) {
  const Layout layout(call.node());
  std::vector<Tensor> inputs;
  std::vector<Type> types;
  for (int i = layout.first_input; i < call.input_count(); ++i)
    types.push_back(type_of(inputs.emplace_back(call.input(i))));
  (layout.batched ? scan_batch : scan_once)(call, layout, inputs, Extents(layout, std::move(types)));
}

}  // namespace

Dim scan_trips(const ShapeCall& call) {
  const Layout layout(call.node());
  std::vector<Type> inputs;
  for (int i = layout.first_input; i < call.input_count(); ++i) inputs.push_back(call.type(i));
  const Extents extents(layout, inputs);
  if (!layout.batched) return extents.length;
  // Input 0 gives each sample a length of its own.
  return call.has_input(0) ? Dim::unknown() : extents.batch * extents.length;
}

Operators scan_operators() { return {{"Scan", scan_shape, scan_kernel, Trait::self_typed}}; }

}  // namespace onnxhone
