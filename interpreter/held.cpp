#include "interpreter/held.h"

#include "ir/convert.h"

namespace onnxhone {

Datum with_items_as_held(const Engine& engine, const Datum& datum) {
  const auto as_held = [&](const Tensor& tensor) { return converted(tensor, engine.held_as(tensor.type())); };
  if (datum.is_map()) return Map{datum.map().keys, as_held(datum.map().values)};
  if (!datum.is_sequence()) return datum;
  Sequence sequence = datum.sequence();
  sequence.element_type = engine.held_as(sequence.element_type);
  for (Datum& item : sequence.items)
    item = item.is_tensor() ? as_held(item.tensor()) : with_items_as_held(engine, item);
  return sequence;
}

}  // namespace onnxhone
