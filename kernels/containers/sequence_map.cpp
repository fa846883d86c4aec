// SequenceMap(sequence, sequences or tensors...) -> sequences...
// Its body runs once per item. It sees one item of each sequence, and each tensor whole.
#include "kernels/containers/contents.h"
#include "kernels/containers/family.h"
#include "kernels/control/bodies.h"

namespace onnxhone {
namespace {

void check_body(const Node& node) { check_arity(node, "body", node.input_count(), node.output_count()); }

Type argument_type(const Type& input) {
  return present_type(input).kind == Type::Kind::sequence ? items_of(input) : input;
}

void check_result(const Type& result) {
  require(result.kind == Type::Kind::tensor || result.kind == Type::Kind::unknown,
          "its body must give tensors, not ", result);
}

void map_shape(ShapeCall& call) {
  check_body(call.node());
  std::vector<Fact> arguments{{.type = items_of(call.type(0))}};
  for (int i = 1; i < call.input_count(); ++i) arguments.push_back({.type = argument_type(call.type(i))});
  // An anonymous size may differ from one run of the body to the next, unless it comes from outside.
  const auto for_all_items = [&](const Dim& size) {
    const auto has_it = [&](const Fact& given) {
      return given.type.shape && std::ranges::count(*given.type.shape, size) > 0;
    };
    return size.is_nameable() || std::ranges::any_of(arguments, has_it) ? size : Dim::unknown();
  };
  for (int i = 0; const Fact& result : call.infer_body("body", arguments)) {
    check_result(result.type);
    call.set_type(i++, Type::sequence(map_sizes(result.type, for_all_items)));
  }
}

int64_t common_length(const KernelCall& call) {
  const int64_t length = std::ssize(call.datum(0).sequence().items);
  for (int i = 1; i < call.input_count(); ++i) {
    const Datum& input = call.datum(i);
    require(!input.is_sequence() || std::ssize(input.sequence().items) == length, "input ", i, " is ", input,
            ", but input 0 has length ", length);
  }
  return length;
}

void set_empty_results(KernelCall& call) {
  std::vector<Type> arguments;
  for (int i = 0; i < call.input_count(); ++i) arguments.push_back(argument_type(type_of(call.datum(i))));
  for (int i = 0; const Type& result : call.infer_body("body", arguments)) {
    check_result(result);
    call.set_output(i++, Sequence{result.element});
  }
}

void map_kernel(KernelCall& call) {
  check_body(call.node());
  const int64_t length = common_length(call);
  if (length == 0) return set_empty_results(call);
  std::vector<Sequence> sequences(call.output_count());
  for (int64_t position = 0; position < length; ++position) {
    std::vector<Datum> arguments;
    for (int i = 0; i < call.input_count(); ++i) {
      const Datum& input = call.datum(i);
      arguments.push_back(input.is_sequence() ? input.sequence().items[position] : input);
    }
    for (int i = 0; Datum& result : call.run_body("body", std::move(arguments))) {
      auto& [element, items] = sequences[i++];
      if (items.empty()) element = result.tensor().type();
      require(result.tensor().type() == element, "its body gives first ", element, ", then ", result);
      items.push_back(std::move(result));
    }
  }
  for (int i = 0; i < call.output_count(); ++i) call.set_output(i, std::move(sequences[i]));
}

}  // namespace

Operators sequence_map_operators() { return {{"SequenceMap", map_shape, map_kernel, Trait::self_typed}}; }

}  // namespace onnxhone
