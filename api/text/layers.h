#pragma once

#include <string>

#include "verify/verify.h"

namespace onnxhone::api {

// A row for each layer, then the first wrong one, then an empty line. Empty if no layers were compared.
std::string layer_table(const Verification& verification);

}  // namespace onnxhone::api
