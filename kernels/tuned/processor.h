// Chooses among the builds of the tuned loops.
#pragma once

#include <string_view>
#include <vector>

namespace onnxhone::tuned {

struct Build;

enum class Isa { baseline, avx2, avx512 };

std::string_view name_of(Isa isa);

// Those that this processor runs, from baseline to the fastest.
std::vector<Isa> supported_isas();

// The one that ONNXHONE_ISA names, else the fastest.
Isa default_isa();

// `isa` must be supported.
const Build& build_for(Isa isa);

}  // namespace onnxhone::tuned
