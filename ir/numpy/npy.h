// NumPy's format for one array. ir/tensor_files.h says what becomes of the types that NumPy lacks.
#pragma once

#include <string>
#include <string_view>

#include "ir/tensor.h"

namespace onnxhone {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// The elements are copied. `expected` may be undefined.
Tensor decode_npy(std::string_view file, ElementType expected);

// A file is the header and then the bytes of `data`.
struct NpyFile {
  std::string header;
  Tensor data;
};
NpyFile encode_npy(const Tensor& tensor);

}  // namespace onnxhone
