#include <omp.h>
#include <pthread.h>

#include "python/core/core.h"

namespace nb = nanobind;

NB_MODULE(_core, module) {
  using namespace onnxhone::python;
  module.attr("version") = ONNXHONE_VERSION;
  const nb::exception<onnxhone::Error> error(module, "Error");
  bind_flows(module);
  bind_sessions(module);
  bind_operators(module);
  // The child of a fork would wait forever for OpenMP's threads, which it does not have.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}
