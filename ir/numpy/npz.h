// NumPy's archive of arrays: a zip file with an entry <name>.npy for each.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ir/datum.h"
#include "ir/function_ref.h"

namespace onnxhone {

class OutputFile;

std::vector<NamedDatum> decode_npz(std::string_view file,
                                   FunctionRef<ElementType(std::string_view name)> expected);

void encode_npz(std::span<const NamedDatum> data, OutputFile& file);

}  // namespace onnxhone
