// The module onnxhone._core. The package around it gives users their names, defaults and docstrings.
#pragma once

#include <chrono>

#include <nanobind/nanobind.h>

#include "ir/datum.h"
#include "ir/interruption.h"
#include "ir/model.h"

namespace onnxhone::python {

namespace nb = nanobind;

void bind_flows(nb::module_& module);
void bind_sessions(nb::module_& module);
void bind_operators(nb::module_& module);

// A model's bytes, or its path. It is read without the GIL, so the caller keeps `object` alive.
class Source {
 public:
  explicit Source(nb::handle object);

  // Empty for bytes.
  const std::string& path() const { return path_; }
  int64_t byte_count() const { return std::ssize(bytes_); }
  Model load() const;

 private:
  std::string path_;
  std::string_view bytes_;
};

// A path from a str or an os.PathLike, whatever its encoding. Empty for None.
std::string path_from(nb::handle object);

// Names that are not UTF-8 make the round trip, as file names do.
nb::str name_object(std::string_view name);
std::string name_from(nb::handle object);

// Takes what onnxhone._arrays.pack makes, and shares its memory.
Datum datum_from(nb::handle packed);
// Makes what onnxhone._arrays.unpack takes. Elements that nothing else holds are handed over. Others are
// copied, or with `read_only` lent.
nb::object packed_from(Datum datum, bool read_only = false);
std::vector<NamedDatum> feeds_from(const nb::dict& packed);

// Runs `work` without the GIL, and stops it if a signal handler of Python raises, as that for Ctrl-C does.
template <class Work>
auto interruptibly(const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds pause(100);
  const nb::gil_scoped_release release;
  const Interruptible scope([next = Clock::now() + pause, pause]() mutable {
    if (Clock::now() < next) return;
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next = Clock::now() + pause;
  });
  return work();
}

}  // namespace onnxhone::python
