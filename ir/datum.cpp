#include "ir/datum.h"

#include <utility>

namespace onnxhone {

Datum::Datum(Tensor tensor) {
  if (tensor) content_ = std::move(tensor);
}

Datum::Datum(Sequence sequence) : content_(std::make_shared<const Sequence>(std::move(sequence))) {}

Datum::Datum(Map map) : content_(std::make_shared<const Map>(std::move(map))) {}

const Tensor& Datum::tensor() const {
  require(is_tensor(), "expected a tensor, not ", *this);
  return std::get<Tensor>(content_);
}

Tensor& Datum::tensor() { return const_cast<Tensor&>(std::as_const(*this).tensor()); }

const Sequence& Datum::sequence() const {
  require(is_sequence(), "expected a sequence, not ", *this);
  return *std::get<std::shared_ptr<const Sequence>>(content_);
}

const Map& Datum::map() const {
  require(is_map(), "expected a map, not ", *this);
  return *std::get<std::shared_ptr<const Map>>(content_);
}

std::string to_text(const Datum& datum) {
  if (datum.is_tensor()) return to_text(datum.tensor());
  if (datum.is_sequence()) return text_of("a sequence of length ", datum.sequence().items.size());
  if (datum.is_map()) return text_of("a map of size ", datum.map().keys.size());
  return "an empty optional";
}

}  // namespace onnxhone
