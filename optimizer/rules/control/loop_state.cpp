// States that a Loop or Scan need not carry, and stacks that it need not build.
#include "optimizer/rules/control/bodies.h"
#include "optimizer/rules/control/family.h"
#include "optimizer/rules/control/iteration.h"

namespace onnxhone {
namespace {

// The body hands on what it was given, or the initial value again.
bool never_changes(const Iteration& loop, int state) {
  const Value& next = origin_of(loop.yielded(state));
  return (&next == &loop.current(state) || &next == &origin_of(loop.initial(state))) &&
         loop.takes_initial_as_it_is(state);
}

Outcome bypass_unchanging_state(const Node& node, Patch& patch) {
  const Iteration loop(node);
  std::vector<bool> kept(node.output_count(), true);
  Cloner cloner;
  for (int state = 0; state < loop.state_count(); ++state) {
    if (!never_changes(loop, state)) continue;
    kept[state] = false;
    cloner.bind(loop.current(state), &loop.initial(state));
    if (node.output(state).is_used()) patch.replace(node.output(state), loop.initial(state));
  }
  return std::ranges::count(kept, false) > 0 ? loop.remake(kept, std::move(cloner), patch) : no_match;
}

// A state that nothing outside reads is needed only if the condition or a needed result is computed from it.
Outcome drop_loop_results(const Node& node, Patch& patch) {
  if (std::ranges::all_of(node.outputs(), &Value::is_used)) return no_match;
  const Iteration loop(node);
  NeededValues needed(patch.model(), loop.body());
  if (node.is(Op::Loop)) needed.add(*loop.body().outputs()[0]);
  std::vector<bool> kept(node.output_count());
  for (bool grew = true; grew;) {
    grew = false;
    for (int i = 0; i < node.output_count(); ++i) {
      const bool is_read =
          node.output(i).is_used() || (i < loop.state_count() && needed.contains(loop.current(i)));
      if (kept[i] || !is_read) continue;
      kept[i] = grew = true;
      needed.add(loop.yielded(i));
    }
  }
  return std::ranges::count(kept, false) > 0 ? loop.remake(kept, {}, patch) : no_match;
}

}  // namespace

Rules loop_state_rules() {
  return {
      {"bypass-unchanging-state",
       "a state that a Loop or Scan hands on unchanged -> its initial value",
       {Op::Loop, Op::Scan},
       bypass_unchanging_state,
       Stage::simplify,
       Accuracy::exact},
      {"drop-loop-results",
       "a state or stack of a Loop or Scan on which nothing depends -> nothing",
       {Op::Loop, Op::Scan},
       drop_loop_results,
       Stage::simplify,
       Accuracy::exact},
  };
}

}  // namespace onnxhone
