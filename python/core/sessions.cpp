#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "api/options.h"
#include "api/session.h"
#include "python/core/core.h"

namespace onnxhone::python {
namespace {

// In ONNX's notation, as in seq(tensor(float)).
std::string type_string(const Type& type) {
  const std::string element = type.element == ElementType::float32   ? "float"
                              : type.element == ElementType::float64 ? "double"
                                                                     : to_text(type.element);
  switch (type.kind) {
    case Type::Kind::tensor: return text_of("tensor(", element, ")");
    case Type::Kind::sequence: return text_of("seq(", type_string(*type.content), ")");
    case Type::Kind::optional: return text_of("optional(", type_string(*type.content), ")");
    case Type::Kind::map: return text_of("map(", element, ",", type_string(*type.content), ")");
    case Type::Kind::unknown: break;
  }
  return "";
}

nb::object size_object(const Dim& size) {
  if (size.is_constant()) return nb::cast(*size.constant());
  return size.is_nameable() ? nb::object(name_object(to_text(size))) : nb::none();
}

// The name, type and shape of each.
nb::list ports_of(const Values& values) {
  nb::list ports;
  for (const Value* value : values) {
    const Type type = value->stored.type.value_or(Type{});
    nb::list shape;
    for (const Dim& size : type.shape.value_or(Dims())) shape.append(size_object(size));
    ports.append(nb::make_tuple(name_object(value->name), type_string(type), shape));
  }
  return ports;
}

std::unique_ptr<api::Session> open_session(nb::handle model, int threads) {
  const Source source(model);
  return interruptibly(
      [&] { return std::make_unique<api::Session>(source.load(), api::checked_threads(threads)); });
}

nb::list run(api::Session& session, const nb::list& wanted, const nb::dict& packed) {
  Strings output_names;
  for (const nb::handle name : wanted) output_names.push_back(name_from(name));
  const std::vector<NamedDatum> feeds = feeds_from(packed);
  nb::list outputs;
  // `feeds` outlives this, so that an output that is an input is seen to be shared.
  for (Datum& output : interruptibly([&] { return session.run(output_names, feeds); }))
    outputs.append(packed_from(std::move(output)));
  return outputs;
}

}  // namespace

void bind_sessions(nb::module_& module) {
  nb::class_<api::Session>(module, "Session")
      .def("run", run)
      .def("inputs", [](const api::Session& self) { return ports_of(self.graph().required_inputs()); })
      .def("outputs", [](const api::Session& self) { return ports_of(self.graph().outputs()); });
  module.def("open_session", open_session);
}

}  // namespace onnxhone::python
