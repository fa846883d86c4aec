// A model as its framework has it, in a form that is the same for all frameworks. Readers make one, and
// `translate` turns it into ONNX.
#pragma once

#include <algorithm>
#include <exception>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ir/attribute.h"

namespace onnxhone::importers {

using Numbers = std::vector<double>;

// The value of an attribute. A single number or text is a list of one, and a truth value is 0 or 1.
using Setting = std::variant<Ints, Numbers, Strings, Tensor>;
using Settings = std::map<std::string, Setting, std::less<>>;

// Null if it is absent, or of another kind.
template <class T>
const T* find_setting(const Settings& settings, std::string_view name) {
  const auto found = settings.find(name);
  return found == settings.end() ? nullptr : std::get_if<T>(&found->second);
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

// No real layer comes near this, and a few bytes of a file can ask for any number.
inline constexpr int64_t max_layer_outputs = 10'000;

// A layer's weights are absent or do not fit it.
class MissingWeights : public Error {
 public:
  using Error::Error;
};

struct Layer {
  std::string name, op;
  // Names of tensors. No two layers or inputs of a network make the same one.
  Strings inputs, outputs;
  Settings settings;
  // Those that are stored with the layer, rather than given as inputs.
  std::vector<Tensor> weights;
  // Why the layer could not be read. That is an error only if an output needs the layer.
  std::exception_ptr fault;
  // Of its results, if the file tells. It serves where the network is cut at one of them.
  ElementType element_type = ElementType::float32;
  // What the user can do if the operator has no converter.
  std::string advice;
};

struct Input {
  std::string name;
  // Open sizes are unknown.
  Type type;
};

struct Network {
  std::vector<Input> inputs;
  // In any order.
  std::vector<Layer> layers;
  Strings outputs;
  Strings notes;
};

}  // namespace onnxhone::importers
