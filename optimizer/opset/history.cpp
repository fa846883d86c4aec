#include "optimizer/opset/history.h"

#include "ir/signature.h"

namespace onnxhone::opset {
namespace {

bool has_attribute(const Schema& schema, std::string_view name) {
  return std::ranges::count(schema.attributes, name, &Schema::AttributeFormal::name) > 0;
}

void keep_default(Draft& draft, const Attribute& before, const Schema& next) {
  const Attribute* after = find_attribute(next.defaults, before.name);
  if (after && identical(before, *after)) return;
  const Attribute* given = draft.given(before.name);
  if (!given) return draft.set(before);
  require(!std::holds_alternative<Attribute::Reference>(given->content), "the default of ",
          quote(before.name), " changes, and the function's caller may rely on it");
}

void move_to_input(Draft& draft, const Attribute& attribute, const Schema& next) {
  const std::optional<int> index = next.input_named(attribute.name);
  require(index.has_value(), "opset ", next.since, " has nothing in place of its attribute ",
          quote(attribute.name));
  // An empty list, such as of axes, was the same as none. An empty input need not be.
  const Tensor tensor = to_tensor(attribute);
  if (tensor.size() == 0 && next.inputs[*index].optional) return;
  const bool is_tied = next.inputs[*index].type_variable == next.inputs[0].type_variable;
  draft.set_input(*index, is_tied ? draft.constant_like_input(tensor, attribute.name)
                                  : draft.constant(tensor, attribute.name));
}

// What the two schemas tell: a default that changes is spelled out, and an attribute that goes becomes the
// input of the same name.
void follow_schemas(Draft& draft, const Schema& previous, const Schema& next) {
  // A hint at memory reuse, from before opset 6.
  if (!has_attribute(next, "consumed_inputs")) draft.drop("consumed_inputs");
  for (const Schema::AttributeFormal& formal : previous.attributes) {
    if (has_attribute(next, formal.name)) {
      if (const Attribute* fallback = find_attribute(previous.defaults, formal.name))
        keep_default(draft, *fallback, next);
    } else if (const Attribute* given = draft.given(formal.name)) {
      move_to_input(draft, *given, next);
      draft.drop(formal.name);
    }
  }
}

}  // namespace

History::History(int opset) : opset_(opset) {
  for (const Changes& changes : {early_changes(), later_changes(), resize_changes()}) {
    for (const Change& change : changes) {
      for (const Op op : change.ops) changes_[{op, change.opset}] = change.convert;
    }
  }
}

const std::vector<Schema>& History::versions(Op op) {
  std::optional<std::vector<Schema>>& found = versions_[static_cast<int>(op)];
  if (found) return *found;
  found.emplace();
  for (int opset = opset_; opset > 0; opset = found->front().since - 1) {
    Schema schema = look_up_schema("", name_of(op), opset);
    if (!schema.is_defined()) break;
    found->insert(found->begin(), std::move(schema));
  }
  return *found;
}

const Schema* History::version_after(Op op, int opset) {
  const auto found = std::ranges::upper_bound(versions(op), opset, {}, &Schema::since);
  return found == versions(op).end() ? nullptr : &*found;
}

const Schema* History::version_at(Op op, int opset) {
  const auto found = std::ranges::upper_bound(versions(op), opset, {}, &Schema::since);
  return found == versions(op).begin() ? nullptr : &*std::prev(found);
}

void History::advance(Draft& draft) {
  const Node& original = draft.original();
  if (!original.schema().domain.empty()) return;
  if (!original.schema().is_defined()) return convert_unofficial(draft);
  require(original.schema().since <= opset_, "its function imports the later opset ", original.opset());

  const Schema* previous = &original.schema();
  while (const Schema* next = version_after(draft.op, previous->since)) {
    if (const auto change = changes_.find({draft.op, next->since}); change != changes_.end()) {
      change->second(draft);
      next = version_at(draft.op, next->since);
    }
    follow_schemas(draft, *previous, *next);
    previous = next;
  }
}

}  // namespace onnxhone::opset
