#include "optimizer/fold_budget.h"

#include "interpreter/meter.h"
#include "interpreter/step.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

constexpr RunLimits small_fold{.multiply_adds = 10'000'000, .body_runs = 100, .bytes = 1 << 20};
constexpr int64_t small_growth = 1024;

// Any weight may need a few passes, or a product with a thin matrix, so the budget follows their size.
int64_t work_budget(const Model& model) {
  constexpr int64_t for_any_model = 3 * fold_limits.multiply_adds, per_byte = 1000;
  int64_t bytes = 0;
  for_each_graph(*model.graph, [&](const Graph& graph) {
    for (const Value* weight : graph.initializers()) bytes += std::ssize(weight->initializer()->bytes());
    for (const Node& node : graph.nodes()) {
      const Attribute* value = node.is(Op::Constant) ? node.attribute("value") : nullptr;
      if (const Tensor* tensor = value ? std::get_if<Tensor>(&value->content) : nullptr)
        bytes += std::ssize(tensor->bytes());
    }
  });
  return for_any_model + per_byte * bytes;
}

}  // namespace

FoldBudget::FoldBudget(const Model& model, int threads)
    : engine_(model, {.threads = threads, .isa = tuned::Isa::baseline, .limits = fold_limits}),
      small_engine_(model, {.threads = 1, .isa = tuned::Isa::baseline, .limits = small_fold}),
      work_left_(work_budget(model)) {}

std::vector<Datum> FoldBudget::evaluate(const Node& node, std::vector<Datum> operands) {
  const bool is_spent = work_left_ <= small_fold.multiply_adds;
  Engine& engine = is_spent ? small_engine_ : engine_;
  Meter meter(std::max(work_left_, small_fold.multiply_adds));
  const auto pay = [&] {
    work_left_ -= std::max<int64_t>(meter.work() + engine.multiply_adds - small_fold.multiply_adds, 0);
  };
  std::vector<Datum> results(node.output_count());
  engine.begin_run(&meter);
  try {
    Step(engine, node, std::vector<bool>(operands.size(), true)).run(operands, results);
  } catch (const Error& error) {
    pay();
    if (work_left_ > small_fold.multiply_adds || !dynamic_cast<const TooCostly*>(&error)) throw;
    has_refused_work_ = true;
    throw TooCostly("it would pass the limit on the work of all folds together");
  }
  pay();
  return results;
}

void FoldBudget::check_growth(int64_t bytes, int64_t max_growth) {
  constexpr int64_t least_total = int64_t{256} << 20, full_rewrites = 16;
  if (bytes <= small_growth || growth_ + bytes <= least_total ||
      (growth_ + bytes) / full_rewrites <= max_growth)
    return;
  has_refused_growth_ = true;
  fail("it would pass the limit on the growth from all rewrites together");
}

void FoldBudget::add_growth(int64_t bytes) {
  if (bytes > small_growth) growth_ += bytes;
}

}  // namespace onnxhone
