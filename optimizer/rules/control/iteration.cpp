#include "optimizer/rules/control/iteration.h"

#include "interpreter/semantics.h"
#include "kernels/control/bodies.h"
#include "optimizer/rules/control/bodies.h"

namespace onnxhone {
namespace {

constexpr int limit_input = 0, condition_input = 1;

// The attribute, without its entries for the stacks that go.
Attribute for_kept_stacks(Attribute attribute, const std::vector<bool>& kept, int first_stack) {
  if (attribute.name != "scan_output_axes" && attribute.name != "scan_output_directions") return attribute;
  Ints entries;
  for (size_t output = first_stack; const int64_t entry : attribute.as<Ints>()) {
    require(output < kept.size(), attribute.name, " has too many entries");
    if (kept[output++]) entries.push_back(entry);
  }
  attribute.content = std::move(entries);
  return attribute;
}

}  // namespace

Iteration::Iteration(const Node& node)
    : node_(node),
      body_(node.body("body")),
      body_inputs_(body_.required_inputs()),
      first_state_(is_loop() ? 2 : 0) {
  require(is_loop() || node.opset() >= 9, "a Scan of opset 8 runs over a batch");
  const int64_t scanned = is_loop() ? 0 : node.get<int64_t>("num_scan_inputs");
  const int inputs = std::max(node.input_count(), first_state_);
  require(is_loop() || (1 <= scanned && scanned <= inputs), "num_scan_inputs does not fit the inputs");
  state_count_ = inputs - first_state_ - static_cast<int>(scanned);
  require(state_count_ <= node.output_count(), "it has more states than outputs");
  check_arity(node, "body", inputs, is_loop() + node.output_count());
}

bool Iteration::takes_initial_as_it_is(int state) const {
  const std::optional<Type>& declared = current(state).stored.type;
  return !declared || declared->kind != Type::Kind::optional ||
         initial(state).type().kind == Type::Kind::optional;
}

int64_t Iteration::entry(std::string_view attribute, int position) const {
  const Ints* entries = node_.find<Ints>(attribute);
  if (!entries) return 0;
  require(position < std::ssize(*entries), attribute, " has too few entries");
  return (*entries)[position];
}

Dim Iteration::limit() const {
  if (is_loop())
    return node_.has_input(limit_input) ? sole_element(node_.input(limit_input)) : Dim::unknown();
  const Dims* shape = node_.input(state_count_).shape();
  return shape ? (*shape)[resolve_axis(input_axis(state_count_), std::ssize(*shape))] : Dim::unknown();
}

Dim Iteration::first_condition() const {
  return is_loop() && node_.has_input(condition_input) ? sole_element(node_.input(condition_input)) : 1;
}

bool Iteration::never_runs() const { return at_most(limit(), 0) || first_condition() == 0; }

bool Iteration::always_runs() const {
  const bool is_unlimited = is_loop() && !node_.has_input(limit_input);
  return (is_unlimited || below(0, limit())) && differ(first_condition(), 0);
}

bool Iteration::runs_once() const {
  // Without a condition input, the specification ignores the body's condition, and runtimes do not.
  const bool breaks = is_loop() && node_.has_input(condition_input) && sole_element(*body_.outputs()[0]) == 0;
  return always_runs() && (limit() == 1 || breaks);
}

Outcome Iteration::remake(const std::vector<bool>& kept, Cloner cloner, Patch& patch) const {
  const int output_count = static_cast<int>(std::ranges::count(kept, true));
  if (output_count == 0)
    return may_have_effects(patch.model(), node_) ? declined("it runs an unknown operator")
                                                  : patch.remove(node_);

  Values inputs, yields;
  for (int i = 0; i < std::ssize(body_inputs_); ++i) {
    const int state = i - first_state_;
    if (state < 0 || state >= state_count_ || kept[state]) {
      inputs.push_back(node_.has_input(i) ? &node_.input(i) : nullptr);
    } else if (cloner.copy_of(&current(state)) == &current(state)) {
      cloner.bind(current(state), nullptr);
    }
  }
  if (node_.opset() < 11 && std::ssize(inputs) == first_state_)
    return declined("before opset 11 a Loop needs a state");
  if (is_loop()) yields.push_back(body_.outputs()[0]);
  for (int i = 0; i < node_.output_count(); ++i) {
    if (kept[i]) yields.push_back(&yielded(i));
  }

  const Node& remade = patch.remake(node_, std::move(inputs), output_count, [&](Node& target) {
    add_body(target, "body", patch.model(), body_, yields, std::move(cloner));
    for (const Attribute& attribute : node_.attributes) {
      if (attribute.name == "body") continue;
      Attribute changed = for_kept_stacks(attribute, kept, state_count_);
      if (const Ints* list = std::get_if<Ints>(&changed.content); !list || !list->empty())
        target.attributes.push_back(std::move(changed));
    }
  });
  for (int position = 0; const Value* output : node_.outputs()) {
    if (!kept[output->index()]) continue;
    if (output->is_used()) patch.replace(*output, remade.output(position));
    ++position;
  }
  return patch.remove(node_);
}

}  // namespace onnxhone
