#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "ir/tensor.h"

namespace onnxhone {

class Datum;

struct Sequence {
  // Of the tensors in it, so that an empty sequence has a type too. Undefined if it holds maps.
  ElementType element_type = ElementType::undefined;
  std::vector<Datum> items;
};

// Two lists of equal length.
struct Map {
  Tensor keys, values;
};

// What a value of a graph holds while the graph runs. Cheap to copy.
// An optional is its content, or nothing.
class Datum {
 public:
  Datum() = default;
  Datum(Tensor tensor);
  Datum(Sequence sequence);
  Datum(Map map);

  bool is_nothing() const { return content_.index() == 0; }
  bool is_tensor() const { return std::holds_alternative<Tensor>(content_); }
  bool is_sequence() const { return std::holds_alternative<std::shared_ptr<const Sequence>>(content_); }
  bool is_map() const { return std::holds_alternative<std::shared_ptr<const Map>>(content_); }

  // These fail on another kind of content.
  const Tensor& tensor() const;
  Tensor& tensor();
  const Sequence& sequence() const;
  const Map& map() const;

 private:
  std::variant<std::monostate, Tensor, std::shared_ptr<const Sequence>, std::shared_ptr<const Map>> content_;
};

std::string to_text(const Datum& datum);

struct NamedDatum {
  std::string name;
  Datum datum;
};

}  // namespace onnxhone
