// The operators that select, join, scale and fill in features.
#include <cmath>

#include "ir/convert.h"
#include "kernels/ml/family.h"
#include "kernels/ml/operands.h"
#include "kernels/movement/copy.h"
#include "kernels/operands.h"

namespace onnxhone {
namespace {

using namespace ml;

// A vector counts as one row, and gives a matrix.
void extract_shape(ShapeCall& call) {
  require(call.rank(0) > 0, "the input must have rank 1 or more");
  Dims shape = call.rank(0) == 1 ? Dims{1, 0} : call.shape(0);
  shape.back() = product(call.shape(1));
  call.set_shape(0, std::move(shape));
}

void extract_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Ints indices = to_ints(call.input(1));
  for (const int64_t index : indices)
    require(index >= 0 && index < x.dim(-1), "the index ", index, " is out of range for ", x.dim(-1),
            " features");
  call.set_output(0, gathered(call, x, x.rank() - 1, indices).reshaped(call.output_shape(0)));
}

// All axes but the first hold features.
Batch flattened_batch(const Dims& shape) {
  return shape.size() <= 2 ? batch_of(shape) : Batch{shape.front(), product(std::span(shape).subspan(1))};
}

void join_shape(ShapeCall& call) {
  const Ints& widths = list_of<Ints>(call.node(), "inputdimensions");
  if (!widths.empty()) require_length("inputdimensions", widths.size(), call.input_count());
  Batch all{Dim::unknown(), 0};
  for (int i = 0; i < call.input_count(); ++i) {
    const Batch part = flattened_batch(call.shape(i));
    require(widths.empty() || widths[i] >= 0, "inputdimensions must not be negative");
    all.rows = unify(all.rows, part.rows, "the inputs have ", all.rows, " and ", part.rows, " rows");
    all.features = all.features + (widths.empty() ? part.features : Dim(widths[i]));
  }
  call.set_shape(0, Dims{all.rows, all.features});
}

// Each input is cut, or filled up with zeros, to its stated width.
void join_kernel(KernelCall& call) {
  const Ints& widths = list_of<Ints>(call.node(), "inputdimensions");
  Tensor& y = call.output(0);
  std::ranges::fill(y.writable_bytes(), std::byte{0});
  int64_t column = 0;
  for (int i = 0; i < call.input_count(); ++i) {
    const Tensor part = converted_in(call, call.input(i), y.type());
    const int64_t present = part.size() / y.dim(0);
    const int64_t width = widths.empty() ? present : widths[i];
    if (const int64_t count = std::min(present, width); count > 0) {
      copy_view(call, part, View::whole({y.dim(0), present}).sliced(1, 0, count), y,
                View::whole(y.shape()).sliced(1, column, count));
    }
    column += width;
  }
}

void binarize_kernel(KernelCall& call) {
  const double threshold = call.node().get<float>("threshold");
  const Tensor& x = call.input(0);
  Tensor& y = call.output(0);
  dispatch(floats | Types<int32_t, int64_t>(), x.type(), [&]<class T>() {
    std::ranges::transform(x.values<T>(), y.writable<T>().begin(),
                           [&](T value) { return static_cast<T>(static_cast<double>(value) > threshold); });
  });
}

void check_per_feature(const ShapeCall& call, std::string_view name, int64_t length) {
  const Dim features = call.rank(0) == 0 ? Dim(1) : call.shape(0).back();
  require(length == 1 || !differ(features, length), name, " has ", length, " elements for ", features,
          " features");
}

std::string_view imputed_name(ElementType input) {
  return is_float(input) ? "imputed_value_floats" : "imputed_value_int64s";
}

void impute_shape(ShapeCall& call) {
  same_shape(call);
  if (call.element_type(0) == ElementType::undefined) return;
  const std::string_view name = imputed_name(call.element_type(0));
  check_per_feature(call, name, required_list(call.node(), {name}).size());
}

template <class T, class Missing>
void impute(std::span<const T> x, Missing missing, std::span<const T> fills, std::span<T> y) {
  for (size_t i = 0; i < x.size(); ++i) {
    const bool is_missing = std::isnan(missing) ? std::isnan(x[i]) : x[i] == missing;
    y[i] = is_missing ? fills[i % fills.size()] : x[i];
  }
}

void impute_kernel(KernelCall& call) {
  const Node& node = call.node();
  const Tensor& x = call.input(0);
  const Tensor fills = converted(required_list(node, {imputed_name(x.type())}), x.type());
  Tensor& y = call.output(0);
  dispatch(floats | Types<int32_t, int64_t>(), x.type(), [&]<class T>() {
    using Missing = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
    const auto missing =
        node.get<Missing>(std::is_integral_v<T> ? "replaced_value_int64" : "replaced_value_float");
    impute(x.values<T>(), missing, fills.values<T>(), y.writable<T>());
  });
}

Floats scaler_list(const Node& node, std::string_view name) {
  const Floats& given = list_of<Floats>(node, name);
  return given.empty() ? Floats{name == "scale" ? 1.0F : 0.0F} : given;
}

void scale_shape(ShapeCall& call) {
  same_shape(call);
  for (const char* name : {"offset", "scale"})
    check_per_feature(call, name, std::ssize(scaler_list(call.node(), name)));
}

// (x - offset) * scale. A float64 input is rounded only afterwards.
void scale_kernel(KernelCall& call) {
  const Floats offsets = scaler_list(call.node(), "offset");
  const Floats scales = scaler_list(call.node(), "scale");
  const bool is_wide = call.input(0).type() == ElementType::float64;
  const Tensor x = converted_in(call, call.input(0), is_wide ? ElementType::float64 : call.output_type(0));
  Tensor y = call.temporary(x.type(), x.shape());
  dispatch(floats, x.type(), [&]<class T>() {
    const std::span<const T> values = x.values<T>();
    for (size_t i = 0; T& result : y.writable<T>()) {
      result = (values[i] - offsets[i % offsets.size()]) * scales[i % scales.size()];
      ++i;
    }
  });
  call.set_output(0, std::move(y));
}

enum class Norm : uint8_t { max, l1, l2 };

Norm norm_of(const Node& node) { return choice_of<Norm>(node, "norm", {"MAX", "L1", "L2"}); }

void normalize_shape(ShapeCall& call) {
  norm_of(call.node());
  batch_of(call.shape(0));
  same_shape(call);
}

// MAX takes the greatest element, not the greatest magnitude.
double measure(std::span<const double> row, Norm norm) {
  double total = norm == Norm::max ? -INFINITY : 0;
  for (const double value : row)
    total = norm == Norm::max ? std::max(total, value)
                              : total + (norm == Norm::l1 ? std::abs(value) : value * value);
  return norm == Norm::l2 ? std::sqrt(total) : total;
}

void normalize_kernel(KernelCall& call) {
  const Norm norm = norm_of(call.node());
  const Tensor x = feature_matrix(call);
  Tensor y = call.temporary(ElementType::float64, call.output_shape(0));
  for (int64_t row = 0; row < x.dim(0); ++row) {
    const double divisor = measure(row_of(x, row), norm);
    std::ranges::transform(row_of(x, row), writable_row(y, row).begin(),
                           [&](double value) { return divisor == 0 ? value : value / divisor; });
  }
  call.set_output(0, std::move(y));
}

}  // namespace

Operators preprocessing_operators() {
  return {{"ArrayFeatureExtractor", extract_shape, extract_kernel, Trait::moves_first_input},
          {"Binarizer", same_shape, binarize_kernel},
          {"FeatureVectorizer", join_shape, join_kernel},
          {"Imputer", impute_shape, impute_kernel},
          {"Normalizer", normalize_shape, normalize_kernel},
          {"Scaler", scale_shape, scale_kernel}};
}

}  // namespace onnxhone
