#include <cstring>
#include <utility>

#include "ir/convert.h"
// Last, as it says.
#include "api/library/bridge.h"

namespace onnxhone::v1 {
namespace {

template <class T>
std::vector<T> elements_as(const Tensor& tensor) {
  const Tensor result = tensor.cast(static_cast<ElementType>(element_type_of<T>()));
  const std::span<const T> elements = Access::inner(result).values<T>();
  return {elements.begin(), elements.end()};
}

onnxhone::ElementType inner_type(ElementType type) {
  const onnxhone::ElementType inner = element_type_from_code(static_cast<int64_t>(type));
  require(inner != onnxhone::ElementType::undefined && inner != onnxhone::ElementType::string,
          "a Tensor holds numbers, not the type ", inner, ".");
  return inner;
}

}  // namespace

Tensor Access::outer(const onnxhone::Tensor& tensor) {
  Tensor result;
  if (tensor) {
    const onnxhone::ElementType type = inner_type(static_cast<ElementType>(tensor.type()));
    result.content_ = std::make_shared<const onnxhone::Tensor>(converted(tensor, type));
  }
  return result;
}

Tensor::Tensor() : content_(std::make_shared<const onnxhone::Tensor>()) {}

Tensor::Tensor(ElementType type, Shape shape, const void* data, std::size_t bytes) {
  publicly([&] {
    const int64_t needed = memory_size(inner_type(type), shape);
    require(std::cmp_equal(needed, bytes), "a tensor of ", inner_type(type), " and the shape ", shape,
            " takes ", needed, " bytes, not ", bytes, ".");
    onnxhone::Tensor tensor(inner_type(type), std::move(shape));
    if (bytes > 0) std::memcpy(tensor.writable_bytes().data(), data, bytes);
    content_ = std::make_shared<const onnxhone::Tensor>(std::move(tensor));
  });
}

Tensor::Tensor(Shape shape, const std::vector<float>& elements)
    : Tensor(ElementType::float32, std::move(shape), elements.data(), std::span(elements).size_bytes()) {}

Tensor::Tensor(Shape shape, const std::vector<double>& elements)
    : Tensor(ElementType::float64, std::move(shape), elements.data(), std::span(elements).size_bytes()) {}

Tensor::Tensor(Shape shape, const std::vector<std::int64_t>& elements)
    : Tensor(ElementType::int64, std::move(shape), elements.data(), std::span(elements).size_bytes()) {}

ElementType Tensor::type() const { return static_cast<ElementType>(Access::inner(*this).type()); }
const Shape& Tensor::shape() const { return Access::inner(*this).shape(); }
const void* Tensor::data() const { return Access::inner(*this).bytes().data(); }
std::size_t Tensor::bytes() const { return Access::inner(*this).bytes().size(); }

Tensor Tensor::cast(ElementType type) const {
  return publicly([&] {
    require(this->type() != ElementType::undefined, "there is no tensor to convert.");
    return Access::outer(converted(Access::inner(*this), inner_type(type)));
  });
}

std::vector<float> Tensor::to_floats() const { return elements_as<float>(*this); }
std::vector<double> Tensor::to_doubles() const { return elements_as<double>(*this); }
std::vector<std::int64_t> Tensor::to_ints() const { return elements_as<std::int64_t>(*this); }

}  // namespace onnxhone::v1
