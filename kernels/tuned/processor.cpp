#include "kernels/tuned/processor.h"

#include <array>
#include <cstdlib>

#include "ir/error.h"

namespace onnxhone::tuned {

extern "C" {
const Build* onnxhone_baseline_build();
const Build* onnxhone_avx2_build();
const Build* onnxhone_avx512_build();
}

std::string_view name_of(Isa isa) {
  constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};
  return names.at(static_cast<size_t>(isa));
}

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas{Isa::baseline};
#ifdef ONNXHONE_X86_BUILDS
  if (__builtin_cpu_supports("x86-64-v3")) isas.push_back(Isa::avx2);
  if (__builtin_cpu_supports("x86-64-v4")) isas.push_back(Isa::avx512);
#endif
  return isas;
}

Isa default_isa() {
  const std::vector<Isa> isas = supported_isas();
  const char* wanted = std::getenv("ONNXHONE_ISA");
  if (!wanted || !*wanted) return isas.back();
  std::vector<std::string_view> names;
  for (const Isa isa : isas) {
    if (name_of(isa) == wanted) return isa;
    names.push_back(name_of(isa));
  }
  fail("ONNXHONE_ISA is ", quote(wanted), ", but this processor runs: ", join(names, ", "), ".");
}

const Build& build_for([[maybe_unused]] Isa isa) {
#ifdef ONNXHONE_X86_BUILDS
  if (isa == Isa::avx512) return *onnxhone_avx512_build();
  if (isa == Isa::avx2) return *onnxhone_avx2_build();
#endif
  return *onnxhone_baseline_build();
}

}  // namespace onnxhone::tuned
