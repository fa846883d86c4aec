#include <nanobind/stl/string_view.h>

#include "kernels/registry.h"
#include "python/core/core.h"

namespace nb = nanobind;

NB_MODULE(_core, module) {
  using namespace onnxhone::python;
  module.attr("version") = ONNXHONE_VERSION;
  const nb::exception<onnxhone::Error> error(module, "Error");
  bind_flows(module);
  bind_sessions(module);
  bind_operators(module);
  module.attr("latest_opset") = onnxhone::latest_opset;
  module.def("is_operator", [](std::string_view name) {
    return std::ranges::count(onnxhone::all_operators(), name, &onnxhone::Operator::name) > 0;
  });
}
