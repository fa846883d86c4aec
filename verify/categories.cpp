#include "verify/categories.h"

#include "ir/convert.h"
#include "ir/signature.h"
#include "ir/traversal.h"
#include "kernels/movement/slice.h"
#include "kernels/operands.h"
#include "verify/nodes.h"

namespace onnxhone {
namespace {

using enum Op;

constexpr int64_t max_columns = 4096;

bool is_ml(const Node& node, std::string_view name) {
  return node.schema().domain == "ai.onnx.ml" && node.schema().is_defined() && node.op_type() == name;
}

// A last axis of no fixed size is taken to be the batch of a single column.
int64_t width_of(const Value& value) {
  return value.rank() > 0 ? std::max<int64_t>(value.shape()->back().constant().value_or(1), 1) : 1;
}

bool is_last_axis(const Node& node) {
  const int64_t axis = node.get<int64_t>("axis", 0);
  return axis == -1 || node.input(0).rank() == axis + 1;
}

struct Column {
  const Value* value;
  int64_t index;
};

std::optional<Column> before_slice(const Node& node, int64_t index) {
  const std::vector<const Fact*> facts = input_facts(node);
  if (node.input(0).rank() < 1 || node.output().rank() < 1) return std::nullopt;
  const SliceRange range = slice_ranges(ShapeCall(node, facts)).back();
  const std::optional<int64_t> source = (range.start + range.step * index).constant();
  return source ? std::optional(Column{&node.input(0), *source}) : std::nullopt;
}

// The column of an operand that `node` passes on as column `index` of its result.
std::optional<Column> column_before(const Node& node, int64_t index) {
  if (node.is(Concat) && is_last_axis(node)) {
    for (const Value* part : node.inputs()) {
      if (index < width_of(*part)) return Column{part, index};
      index -= width_of(*part);
    }
  } else if ((node.is(Gather) && is_last_axis(node)) || is_ml(node, "ArrayFeatureExtractor")) {
    const Tensor* indices = node.input(1).constant();
    if (!indices || indices->size() == 0 || !is_integer(indices->type())) return std::nullopt;
    return Column{&node.input(0), to_int(indices->part(index % indices->size(), {}))};
  } else if (node.is(Slice)) {
    return before_slice(node, index);
  } else if (is_any(node, {Cast, Flatten, Identity, Reshape, Squeeze, Unsqueeze}) || is_ml(node, "Imputer")) {
    return Column{&node.input(0), index};
  }
  return std::nullopt;
}

// Nothing unless it is a column of an input of `graph`.
std::optional<Column> origin_of(const Graph& graph, Column column) {
  while (const Node* node = column.value->producer()) {
    const std::optional<Column> before = column_before(*node, column.index);
    if (!before) return std::nullopt;
    const int64_t width = width_of(*before->value);
    const int64_t remainder = before->index % width;
    column = {before->value, remainder < 0 ? remainder + width : remainder};
  }
  return &column.value->graph() == &graph && column.value->is_input() ? std::optional(column) : std::nullopt;
}

// No tensor unless the node looks its input up.
Tensor keys_of(const Node& node) {
  if (node.schema().domain != "ai.onnx.ml" || !node.schema().is_defined()) return {};
  const bool reads_text = node.input(0).element_type() == ElementType::string;
  for (const char* name : {"cats_strings", "cats_int64s", "keys_strings", "keys_int64s", "keys_floats",
                           "keys_tensor", "classes_strings", "string_vocabulary", "int64_vocabulary"}) {
    const Attribute* attribute = node.attribute(name);
    const Tensor keys = attribute ? to_tensor(*attribute) : Tensor();
    if (keys.size() > 0 && (keys.type() == ElementType::string) == reads_text)
      return keys.reshaped({keys.size()});
  }
  if (!is_ml(node, "CastMap") || node.get<std::string>("map_form") != "SPARSE") return {};
  return Tensor::list(count_up(std::clamp<int64_t>(node.get<int64_t>("max_map"), 1, max_columns)));
}

}  // namespace

std::unordered_map<const Value*, ColumnCategories> find_categories(const Graph& graph) {
  std::unordered_map<const Value*, ColumnCategories> found;
  for_each_node(graph, [&](const Node& node) {
    const Tensor keys = keys_of(node);
    if (!keys) return;
    const bool is_closed = is_ml(node, "OneHotEncoder") && !node.flag("zeros");
    for (int64_t index = 0; index < std::min(width_of(node.input(0)), max_columns); ++index) {
      const std::optional<Column> origin = origin_of(graph, {&node.input(0), index});
      if (!origin) continue;
      const bool is_text = origin->value->element_type() == ElementType::string;
      if (is_text != (keys.type() == ElementType::string)) continue;
      const Categories categories{keys, is_closed, width_of(*origin->value)};
      Categories& kept = found[origin->value].try_emplace(origin->index, categories).first->second;
      if (is_closed && !kept.is_closed) kept = categories;
    }
  });
  return found;
}

}  // namespace onnxhone
