#include "kernels/custom_operators.h"

#include <map>
#include <mutex>
#include <utility>

#include "kernels/operands.h"
#include "kernels/registry.h"

namespace onnxhone {
namespace {

using TensorTypes = std::vector<CustomOperator::TensorType>;

// No entry is destroyed under the lock: its functions may hold objects of another language, with a lock of
// its own.
class Registry {
 public:
  using Entry = std::shared_ptr<const CustomOperator>;

  Entry exchange(const std::string& domain, const std::string& name, Entry entry) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(entries_[{domain, name}], std::move(entry));
  }

  Entry find(const Schema& schema) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find({schema.domain, schema.name});
    return found == entries_.end() ? nullptr : found->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

Registry::Entry definition_of(const Node& node) {
  Registry::Entry op = registry().find(node.schema());
  if (!op) unsupported("the operator is no longer registered");
  return op;
}

// A shape rule sees each size that is no number as a name, and may only hand such a name on.
class SizeNames {
 public:
  CustomOperator::Size label(const Dim& size) {
    if (size.is_constant()) return *size.constant();
    if (!size.is_known()) return "";
    for (const auto& [name, named] : sizes_) {
      if (named == size) return name;
    }
    std::string name = size.symbol_name() ? *size.symbol_name() : text_of("?", sizes_.size());
    while (!sizes_.emplace(name, size).second) name += '\'';
    return name;
  }

  Dim size(const CustomOperator::Size& label) const {
    if (const int64_t* number = std::get_if<int64_t>(&label)) {
      require(*number >= 0, "its shape rule gave the size ", *number);
      return *number;
    }
    const auto& name = std::get<std::string>(label);
    if (name.empty()) return Dim::unknown();
    require(sizes_.contains(name), "its shape rule gave the size ", quote(name), ", which no input has");
    return sizes_.at(name);
  }

 private:
  std::map<std::string, Dim> sizes_;
};

// An input that is left out has an unknown type.
std::vector<Type> apply_rule(const CustomOperator& op, const Node& node, std::span<const Type> inputs) {
  SizeNames names;
  TensorTypes given;
  for (const Type& input : inputs) {
    given.push_back({input.element});
    for (const Dim& size : input.shape.value_or(Dims())) given.back().shape.push_back(names.label(size));
  }
  const TensorTypes answer = op.shape_rule(given, node.attributes);
  require(std::ssize(answer) >= node.output_count(), "its shape rule gave ", answer.size(),
          " results, but the node has ", node.output_count());
  std::vector<Type> results;
  for (const auto& [element, labels] : answer) {
    Dims shape;
    for (const CustomOperator::Size& label : labels) shape.push_back(names.size(label));
    results.push_back(Type::tensor(element, std::move(shape)));
  }
  return results;
}

std::vector<Type> declared_types(const Node& node) {
  std::vector<Type> types;
  for (const Value* output : node.outputs()) types.push_back(output->stored.type.value_or(Type{}));
  return types;
}

void custom_shape(ShapeCall& call) {
  const Node& node = call.node();
  const Registry::Entry op = definition_of(node);
  std::vector<Type> inputs(node.input_count());
  bool is_known = true;
  for (int i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i)) continue;
    inputs[i] = call.type(i);
    is_known = is_known && inputs[i].shape && inputs[i].element != ElementType::undefined;
  }
  std::vector<Type> results;
  if (op->shape_rule && is_known) {
    results = apply_rule(*op, node, inputs);
  } else {
    results = declared_types(node);
  }
  for (int i = 0; i < node.output_count(); ++i) call.set_type(i, results[i]);
}

// The optimizer relies on what `source` claims, so every run tests it.
void check_result(int index, const Tensor& result, Type expected, std::string_view source,
                  const std::vector<Tensor>& inputs) {
  // Such an input may stand in the place of a narrower float.
  const bool is_wide = std::ranges::count(inputs, ElementType::float64, &Tensor::type) > 0;
  if (is_wide && is_ordinary_float(expected.element) && is_ordinary_float(result.type()))
    expected.element = result.type();
  require(!conflict(expected, type_of(result)), "its kernel gave ", result, " for result ", index, ", but ",
          source, " ", expected);
  // NumPy widens at the touch of a scalar, and a fold would store that.
  const bool widens = !is_wide && result.type() == ElementType::float64 &&
                      std::ranges::any_of(inputs, is_ordinary_float, &Tensor::type);
  require(!widens || expected.element != ElementType::undefined, "its kernel gave float64 for result ", index,
          " from narrower floats. If that is meant, declare it or give a shape rule");
}

void custom_kernel(KernelCall& call) {
  const Node& node = call.node();
  const Registry::Entry op = definition_of(node);
  std::vector<Tensor> inputs;
  std::vector<Type> types;
  for (int i = 0; i < node.input_count(); ++i) {
    inputs.push_back(optional_input(call, i));
    types.push_back(node.has_input(i) ? type_of(inputs.back()) : Type{});
  }
  const std::vector<Type> expected = op->shape_rule ? apply_rule(*op, node, types) : declared_types(node);
  std::vector<Tensor> results = op->kernel(inputs, node.attributes);
  require(std::ssize(results) >= node.output_count(), "its kernel gave ", results.size(),
          " results, but the node has ", node.output_count());
  for (int i = 0; i < node.output_count(); ++i) {
    if (!node.has_output(i)) continue;
    require(static_cast<bool>(results[i]), "its kernel left out result ", i);
    check_result(i, results[i], expected[i], op->shape_rule ? "its shape rule gave" : "the model declares",
                 inputs);
    call.set_output(i, std::move(results[i]));
  }
}

bool custom_is_random(const Node& node) {
  const Registry::Entry op = registry().find(node.schema());
  return !op || op->is_random;
}

}  // namespace

void register_operator(CustomOperator op) {
  const std::string domain = op.domain, name = op.name;
  require(!canonical_domain(domain).empty() && !domain.starts_with("ai.onnx."), "the custom operator ",
          quote(name), " needs a domain of its own, such as \"com.example\".");
  const auto is_same = [&](const Operator& other) { return other.domain == domain && other.name == name; };
  require(std::ranges::none_of(all_operators(), is_same), "the operator ", quote(domain + "." + name),
          " is built in.");
  require(op.kernel != nullptr, "the custom operator ", quote(name), " needs a kernel.");
  registry().exchange(domain, name, std::make_shared<const CustomOperator>(std::move(op)));
}

void unregister_operator(const std::string& domain, const std::string& name) {
  require(registry().exchange(domain, name, nullptr) != nullptr, "the operator ", quote(domain + "." + name),
          " is not registered.");
}

bool is_standard_or_custom(const Schema& schema) {
  return schema.is_defined() || find_custom_operator(schema);
}

const Operator* find_custom_operator(const Schema& schema) {
  static const Operator any_custom{.name = "custom",
                                   .shape = custom_shape,
                                   .kernel = custom_kernel,
                                   .traits = Trait::self_typed | Trait::no_schema,
                                   .is_random = custom_is_random};
  return registry().find(schema) ? &any_custom : nullptr;
}

}  // namespace onnxhone
