#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "importers/call.h"

namespace onnxhone::importers {

// What a converter returns: a term for each output of its layer, or for the first few.
struct Results {
  Results(Term only) : terms{only} {}
  Results(Terms all) : terms(std::move(all)) {}

  Terms terms;
};

struct Converter {
  // The operator, and its other names.
  std::vector<std::string_view> ops;
  Results (*convert)(Call& call);
  // Attributes that cannot change the result. Any other that `convert` does not read is an error.
  std::vector<std::string_view> harmless;
};
using Converters = std::vector<Converter>;

// What to do about operators that have no converter.
struct Advice {
  std::vector<std::string_view> ops;
  std::string_view text;
};

struct Framework {
  std::string_view name;
  // What it calls a layer.
  std::string_view noun;
  // Users may add this to the name of a layer's first result.
  std::string_view result_suffix;
  // For a message.
  std::string_view typical_shape = "1,3,224,224";
  Converters converters;
  std::vector<Advice> advice;

  // Null if there is none.
  const Converter* converter_for(std::string_view op) const;
};

Converters joined(std::initializer_list<Converters> families);

// Runs the converter, and fails if that leaves an attribute, an input or a weight of the layer unread.
Terms convert(const Converter& converter, Call& call);

// Converters for operators that ONNX has too.
template <Op Same>
Results unary(Call& call) {
  return emit(Same, {call.input(0)});
}

template <Op Same>
Results binary(Call& call) {
  return emit(Same, {call.input(0), call.input(1)});
}

template <Op Same>
Results variadic(Call& call) {
  return emit(Same, call.inputs());
}

inline Results identity(Call& call) { return call.input(0); }

inline Results square(Call& call) { return call.input(0) * call.input(0); }

inline Results reciprocal_root(Call& call) { return emit(Op::Reciprocal, {emit(Op::Sqrt, {call.input(0)})}); }

}  // namespace onnxhone::importers
