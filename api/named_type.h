#pragma once

#include <string>

#include "ir/type.h"

namespace onnxhone::api {

// A value, as a report lists it.
struct NamedType {
  std::string name;
  Type type;
};

}  // namespace onnxhone::api
