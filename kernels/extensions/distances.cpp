// CDist of com.microsoft, which scikit-learn's converter writes for neighbours and Gaussian processes.
#include <cmath>

#include "kernels/extensions/family.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

bool takes_root(const Node& node) {
  const auto metric = node.get<std::string>("metric", "sqeuclidean");
  if (metric != "euclidean" && metric != "sqeuclidean")
    unsupported("onnxhone does not know the metric ", quote(metric));
  return metric == "euclidean";
}

void cdist_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1}, .most_inputs = 2});
  check_floats(call, {0, 1});
  const Dims &a = call.shape(0), &b = call.shape(1);
  require(a.size() == 2 && b.size() == 2, "the inputs must be matrices, not ", a, " and ", b);
  unify(a[1], b[1], "the rows of ", a, " and ", b, " must have one length");
  call.set_shape(0, Dims{a[0], b[0]});
}

// y[i, j] = |a[i] - b[j]|, or its square
void cdist_kernel(KernelCall& call) {
  const Tensor &a = call.input(0), &b = call.input(1);
  const int64_t length = a.dim(1), columns = b.dim(0);
  const bool root = takes_root(call.node());
  Tensor& y = call.output(0);
  dispatch(floats, a.type(), [&]<class T>() {
    const std::span<const T> left = a.values<T>(), right = b.values<T>();
    const std::span<T> result = y.writable<T>();
    call.team().parallel_for(y.size(), 2 * length * sizeof(T), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        double sum = 0;
        for (int64_t k = 0; k < length; ++k) {
          const double difference = left[i / columns * length + k] - right[i % columns * length + k];
          sum += difference * difference;
        }
        result[i] = static_cast<T>(root ? std::sqrt(sum) : sum);
      }
    });
  });
}

Dim cdist_work(const ShapeCall& call) { return product(call.output_shape(0)) * call.shape(0).back(); }

}  // namespace

Operators distance_operators() {
  return in_microsoft_domain(
      {{.name = "CDist", .shape = cdist_shape, .kernel = cdist_kernel, .multiply_adds = cdist_work}});
}

}  // namespace onnxhone
