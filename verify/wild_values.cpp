#include "verify/wild_values.h"

#include <utility>

#include "verify/comparison.h"

namespace onnxhone {
namespace {

bool is_all_finite(const Datum& datum) {
  return std::ranges::all_of(tensors_in(datum), [](const Tensor& tensor) { return is_finite(tensor); });
}

struct Watcher final : Observer {
  bool enters_functions() const override { return true; }
  void before(const Node& node, std::span<Datum> inputs) override {
    if (!node.is(Op::Cast) || node.get<int64_t>("to", 0) != static_cast<int64_t>(ElementType::int32) ||
        !inputs[0].is_tensor() || inputs[0].tensor().type() != ElementType::int64)
      return;
    wraps |= !std::ranges::all_of(inputs[0].tensor().values<int64_t>(), std::in_range<int32_t, int64_t>);
  }
  void after(const Node& /*node*/, std::span<Datum> results) override {
    stays_finite = stays_finite && std::ranges::all_of(results, is_all_finite);
  }

  bool wraps = false;
  bool stays_finite = true;
};

}  // namespace

bool has_wild_values(Interpreter& runner, const Draw& draw) {
  if (!std::ranges::all_of(draw.feeds, is_all_finite, &NamedDatum::datum)) return true;
  Watcher watcher;
  const std::vector<Datum> outputs = runner.run(draw.feeds, &watcher);
  const bool provokes = draw.style == ValueStyle::wide || draw.style == ValueStyle::edges;
  return watcher.wraps || !std::ranges::all_of(outputs, is_all_finite) || (provokes && !watcher.stays_finite);
}

}  // namespace onnxhone
