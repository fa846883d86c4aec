// A packed datum is None, a list for a sequence, a dict of "keys" and "values" for a map, or a tuple for a
// tensor: its element type, its shape, and a flat array of its bytes or a list of its strings.
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "ir/convert.h"
#include "ir/load.h"
#include "python/core/core.h"

namespace onnxhone::python {
namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

Tensor tensor_from(nb::handle packed) {
  const ElementType type = element_type_from_code(nb::cast<int64_t>(packed[0]));
  auto shape = nb::cast<Shape>(packed[1]);
  if (type == ElementType::string) {
    Strings strings;
    for (const nb::handle item : packed[2]) strings.emplace_back(view_of(nb::cast<nb::bytes>(item)));
    return Tensor::of(std::move(shape), strings);
  }
  const auto bytes = std::make_shared<const Bytes>(nb::cast<Bytes>(packed[2]));
  if (std::cmp_not_equal(bytes->size(), memory_size(type, shape)))
    throw std::logic_error("an array's bytes do not fill its shape");
  return {type, std::move(shape), bytes->data(), bytes};
}

template <class Byte>
nb::object lend_bytes(Tensor tensor) {
  auto held = std::make_unique<Tensor>(std::move(tensor));
  const std::span<std::byte> bytes = held->writable_bytes();
  const nb::capsule owner(held.release(), [](void* owned) noexcept { delete static_cast<Tensor*>(owned); });
  return nb::ndarray<nb::numpy, Byte, nb::ndim<1>>(bytes.data(), {bytes.size()}, owner).cast();
}

nb::object elements_of(Tensor tensor, bool read_only) {
  if (tensor.type() == ElementType::string) {
    nb::list strings;
    for (const std::string& text : tensor.values<std::string>())
      strings.append(nb::bytes(text.data(), text.size()));
    return strings;
  }
  if (read_only) return lend_bytes<const uint8_t>(converted(tensor, tensor.type()));
  return lend_bytes<uint8_t>(tensor.is_sole_owner() && tensor.is_aligned() ? std::move(tensor)
                                                                           : copy_of(tensor));
}

}  // namespace

nb::str name_object(std::string_view name) {
  return nb::cast<nb::str>(nb::bytes(name.data(), name.size()).attr("decode")("utf-8", "surrogateescape"));
}

std::string name_from(nb::handle object) {
  if (!nb::isinstance<nb::str>(object))
    throw nb::type_error(text_of("a name is a str, not ", nb::repr(object).c_str()).c_str());
  return std::string(view_of(nb::cast<nb::bytes>(object.attr("encode")("utf-8", "surrogateescape"))));
}

Source::Source(nb::handle object) {
  if (nb::isinstance<nb::bytes>(object)) {
    bytes_ = view_of(nb::borrow<nb::bytes>(object));
  } else {
    path_ = path_from(object);
  }
}

Model Source::load() const { return path_.empty() ? deserialize_model(bytes_) : load_model(path_); }

std::string path_from(nb::handle object) {
  if (object.is_none()) return "";
  PyObject* encoded = nullptr;
  if (!PyUnicode_FSConverter(object.ptr(), static_cast<void*>(&encoded))) throw nb::python_error();
  std::string path(view_of(nb::steal<nb::bytes>(encoded)));
  require(!path.empty(), "the path is empty.");
  return path;
}

Datum datum_from(nb::handle packed) {
  if (packed.is_none()) return {};
  if (nb::isinstance<nb::tuple>(packed)) return tensor_from(packed);
  if (nb::isinstance<nb::dict>(packed))
    return Map{tensor_from(packed["keys"]), tensor_from(packed["values"])};
  Sequence sequence;
  for (const nb::handle item : packed) {
    const Datum& added = sequence.items.emplace_back(datum_from(item));
    const ElementType type = added.is_tensor() ? added.tensor().type() : ElementType::undefined;
    require(sequence.items.size() == 1 || type == sequence.element_type,
            "the items of a sequence must have one type, not ", sequence.element_type, " and ", type, ".");
    sequence.element_type = type;
  }
  return sequence;
}

nb::object packed_from(Datum datum, bool read_only) {
  if (datum.is_nothing()) return nb::none();
  if (datum.is_tensor()) {
    const auto type = static_cast<int>(datum.tensor().type());
    const Shape shape = datum.tensor().shape();
    return nb::make_tuple(type, shape, elements_of(std::move(datum.tensor()), read_only));
  }
  if (datum.is_map()) {
    nb::dict map;
    map["keys"] = packed_from(datum.map().keys, read_only);
    map["values"] = packed_from(datum.map().values, read_only);
    return map;
  }
  nb::list items;
  for (const Datum& item : datum.sequence().items) items.append(packed_from(item, read_only));
  return items;
}

std::vector<NamedDatum> feeds_from(const nb::dict& packed) {
  std::vector<NamedDatum> feeds;
  for (const auto& [name, datum] : packed) feeds.push_back({name_from(name), datum_from(datum)});
  return feeds;
}

}  // namespace onnxhone::python
