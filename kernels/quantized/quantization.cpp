// QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear.
#include "kernels/quantized/quantization.h"

#include <limits>

#include "ir/convert.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/quantized/family.h"
#include "kernels/quantized/granularity.h"
#include "kernels/quantized/operands.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

constexpr Types<int8_t, uint8_t, int16_t, uint16_t> quantized_integers;

// 4-bit and 2-bit integers lie in memory as the 8-bit type of their sign.
Tensor as_native_integers(const Tensor& tensor) {
  if (stored_bits(tensor.type()) >= 8) return tensor;
  return tensor.reinterpreted(is_signed_integer(tensor.type()) ? ElementType::int8 : ElementType::uint8);
}

// Scales and zero points, both of the type that is computed in.
struct Parameters {
  Granularity granularity;
  Tensor scale;
  Tensor zero;
};

Parameters parameters_of(const KernelCall& call, ElementType type) {
  const Tensor& scale = call.input(1);
  return {{call.node(), call.input(0).shape(), scale.shape()},
          converted(scale, type),
          call.has_input(2) ? converted(call.input(2), type) : Tensor::zeros(type, scale.shape())};
}

template <class T, class From, class To, class Formula>
void map_run(Granularity::Run run, const From* x, const T* scales, const T* zeros, To* y, Formula formula) {
  const int64_t length = run.length;
  if (run.shares_parameter) {
    const T scale = *scales;
    const T zero = *zeros;
#pragma omp simd
    for (int64_t i = 0; i < length; ++i) y[i] = static_cast<To>(formula(static_cast<T>(x[i]), scale, zero));
  } else {
#pragma omp simd
    for (int64_t i = 0; i < length; ++i)
      y[i] = static_cast<To>(formula(static_cast<T>(x[i]), scales[i], zeros[i]));
  }
}

// y = formula(x, scale, zero), with arguments of type T.
template <class T, class From, class To, class Formula>
void map_elements(const KernelCall& call, const Parameters& parameters, std::span<const From> x,
                  std::span<To> y, Formula formula) {
  const T* const scales = parameters.scale.values<T>().data();
  const T* const zeros = parameters.zero.values<T>().data();
  call.team().parallel_for(std::ssize(x), 1, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      Granularity::Run run = parameters.granularity.run_from(begin);
      run.length = std::min(run.length, end - begin);
      map_run(run, &x[begin], scales + run.first_parameter, zeros + run.first_parameter, &y[begin], formula);
      begin += run.length;
    }
  });
}

// saturate(round(x / scale) + zero), with ties to even. NaN gives the lowest value.
template <class T>
class ToInteger {
 public:
  explicit ToInteger(ElementType type)
      : lowest_(is_signed_integer(type) ? -(1 << (stored_bits(type) - 1)) : 0),
        highest_(lowest_ + (1 << stored_bits(type)) - 1) {}

  int32_t operator()(T x, T scale, T zero) const {
    // The sum has no bits for a fraction, so adding rounds. Unlike rint, this vectorizes on every processor.
    // A quotient too large for that is out of range anyway.
    constexpr T shift = T{1.5} / std::numeric_limits<T>::epsilon();
    const T level = x / scale + shift - shift + zero;
    const T raised = level > lowest_ ? level : lowest_;
    return static_cast<int32_t>(raised < highest_ ? raised : highest_);
  }

 private:
  T lowest_;
  T highest_;
};

template <class T>
void quantize(const KernelCall& call, const Parameters& parameters, const Tensor& x, Tensor& y) {
  if (is_float(y.type())) {
    Tensor levels = call.temporary(x.type(), x.shape());
    // Adding a zero point of 0 would turn -0 into 0. Subtracting one does not.
    map_elements<T>(call, parameters, x.values<T>(), levels.writable<T>(),
                    [](T value, T scale, T zero) { return value / scale - (0 - zero); });
    convert_into(levels, y, {.saturate = call.node().get<int64_t>("saturate", 1) != 0});
    return;
  }
  Tensor native = as_native_integers(y);
  dispatch(quantized_integers, native.type(), [&]<class To>() {
    map_elements<T>(call, parameters, x.values<T>(), native.writable<To>(), ToInteger<T>(y.type()));
  });
}

// The type that an attribute names, unless it is left out or 0.
std::optional<ElementType> type_attribute(const Node& node, std::string_view name) {
  const auto code = node.get<int64_t>(name, 0);
  return code != 0 ? std::optional(element_type_from_code(code)) : std::nullopt;
}

void set_result(ShapeCall& call, ElementType type) {
  if (call.all_ranks_known()) check_granularity(call);
  call.set_type(0, Type::tensor(type, call.type(0).shape));
}

void quantize_shape(ShapeCall& call) {
  const std::optional<ElementType> stated = type_attribute(call.node(), "output_dtype");
  const ElementType implied = call.has_input(2) ? call.element_type(2) : stated.value_or(ElementType::uint8);
  const ElementType type = stated.value_or(implied);
  require(implied == type || implied == ElementType::undefined, "output_dtype is ", type,
          ", but the zero point is ", implied);
  require(type == ElementType::undefined || call.node().schema().output(0)->takes(type),
          "cannot quantize to ", type, " at opset ", call.opset());
  set_result(call, type);
}

ElementType division_type(const KernelCall& call) {
  using enum ElementType;
  const ElementType x = call.input(0).type();
  const ElementType scale = call.input(1).type();
  if (x == float64 || scale == float64) return float64;
  const ElementType stated = type_attribute(call.node(), "precision").value_or(scale);
  // No quotient can be held in the other types of a scale, int32 and float8e8m0.
  return is_ordinary_float(stated) ? stated : float64;
}

// x / scale in float16 or bfloat16. A float32 quotient has enough bits to be rounded a second time.
Tensor half_quotient(const KernelCall& call, Parameters parameters, ElementType half) {
  const auto rounded = [&](const Tensor& tensor) {
    return converted(converted(tensor, half), ElementType::float32);
  };
  parameters.scale = rounded(parameters.scale);
  const Tensor x = rounded(call.input(0));
  Tensor quotient = call.temporary(x.type(), x.shape());
  map_elements<float>(call, parameters, x.values<float>(), quotient.writable<float>(),
                      [](float value, float scale, float /*zero*/) { return value / scale; });
  return rounded(quotient);
}

void quantize_kernel(KernelCall& call) {
  const ElementType precision = division_type(call);
  const ElementType type = is_half(precision) ? ElementType::float32 : precision;
  Parameters parameters = parameters_of(call, type);
  const Tensor x =
      is_half(precision) ? half_quotient(call, parameters, precision) : converted(call.input(0), type);
  if (is_half(precision)) parameters.scale = Tensor::list(Floats(parameters.scale.size(), 1));
  dispatch(floats, type, [&]<class T>() { quantize<T>(call, parameters, x, call.output(0)); });
}

void dequantize_shape(ShapeCall& call) {
  const ElementType type = type_attribute(call.node(), "output_dtype").value_or(call.element_type(1));
  require(type == ElementType::undefined || is_ordinary_float(type), "cannot dequantize to ", type,
          ": set output_dtype to a floating-point type");
  set_result(call, type);
}

void dequantize_kernel(KernelCall& call) {
  Tensor& y = call.output(0);
  const Tensor& stored = call.input(0);
  const Tensor x = is_float(stored.type()) ? converted(stored, y.type()) : as_native_integers(stored);
  const Parameters parameters = parameters_of(call, y.type());
  dispatch(floats, y.type(), [&]<class T>() {
    dispatch(quantized_integers | Types<int32_t, T>{}, x.type(), [&]<class From>() {
      map_elements<T>(call, parameters, x.values<From>(), y.writable<T>(),
                      [](T level, T scale, T zero) { return (level - zero) * scale; });
    });
  });
}

void dynamic_quantize_shape(ShapeCall& call) {
  call.set_shape(0, call.type(0).shape);
  call.set_shape(1, Dims{});
  call.set_shape(2, Dims{});
}

template <class T>
DynamicQuantization dynamic_quantization(const KernelCall& call, const Tensor& x) {
  const auto extreme = [&](tuned::Reduction kind) {
    T result = 0;
    call.build().loops<T>().vectors.reduce(kind, {1, x.size(), 1}, x.values<T>().data(), &result,
                                           call.team());
    return result;
  };
  const T low = std::min(extreme(tuned::Reduction::min), T{0});
  const T high = std::max(extreme(tuned::Reduction::max), T{0});
  // The formula would divide 0 by 0 where all elements are 0. Any scale is right for them.
  const T scale = low == high ? 1 : (high - low) / 255;
  const auto zero = static_cast<uint8_t>(ToInteger<T>(ElementType::uint8)(-low, scale, 0));

  DynamicQuantization result{call.temporary(ElementType::uint8, x.shape()), Tensor::scalar(scale),
                             Tensor::scalar(zero)};
  quantize_into(call, x, result.scale, result.zero, result.levels);
  return result;
}

void dynamic_quantize_kernel(KernelCall& call) {
  const auto [levels, scale, zero] = quantized_dynamically(call, call.input(0));
  if (call.has_output(0)) call.set_output(0, levels);
  if (call.has_output(1)) call.set_output(1, scale);
  if (call.has_output(2)) call.set_output(2, zero);
}

// onnxruntime's twins of the standard operators brought 16-bit and 4-bit integers to older opsets.
void microsoft_quantize_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1}, .most_inputs = 3});
  check_floats(call, {0, 1});
  set_result(call, call.has_input(2) ? call.element_type(2) : ElementType::uint8);
}

void microsoft_dequantize_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1}, .most_inputs = 3});
  check_floats(call, {1});
  check_element_type(call, 2, call.element_type(0));
  set_result(call, call.element_type(1));
}

}  // namespace

void quantize_into(const KernelCall& call, const Tensor& x, const Tensor& scale, const Tensor& zero,
                   Tensor& y) {
  const Parameters parameters{
      {call.node(), x.shape(), {}}, converted(scale, x.type()), converted(zero, x.type())};
  dispatch(floats, x.type(), [&]<class T>() { quantize<T>(call, parameters, x, y); });
}

DynamicQuantization quantized_dynamically(const KernelCall& call, const Tensor& x) {
  DynamicQuantization result;
  dispatch(floats, x.type(), [&]<class T>() { result = dynamic_quantization<T>(call, x); });
  return result;
}

Operators quantization_operators() {
  const Operators standard{
      {"DequantizeLinear", dequantize_shape, dequantize_kernel, Trait::any_rank},
      {"DynamicQuantizeLinear", dynamic_quantize_shape, dynamic_quantize_kernel, Trait::any_rank},
      {"QuantizeLinear", quantize_shape, quantize_kernel, Trait::any_rank | Trait::handles_half},
  };
  const Operators microsoft{
      {"DequantizeLinear", microsoft_dequantize_shape, dequantize_kernel, Trait::any_rank},
      {"QuantizeLinear", microsoft_quantize_shape, quantize_kernel, Trait::any_rank | Trait::handles_half},
  };
  return joined({standard, in_microsoft_domain(microsoft)});
}

}  // namespace onnxhone
