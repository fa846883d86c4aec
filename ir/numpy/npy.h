// NumPy's format for one array. ir/tensor_files.h says what becomes of the types that NumPy lacks.
#pragma once

#include <string>
#include <string_view>

#include "ir/type.h"

namespace onnxhone {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// The type that the array of a tensor, or of an optional one, is expected to have.
inline ElementType element_type_within(const Type& type) {
  return type.kind == Type::Kind::optional ? type.content->element : type.element;
}

// A header lies within the first bytes of its file. NumPy itself reads none of over 10,000.
inline constexpr size_t max_npy_header_size = 1 << 20;

// The size of the file that begins with `start`, by its header.
int64_t npy_file_size(std::string_view start);

// The elements are copied. `expected` may be undefined.
Tensor decode_npy(std::string_view file, ElementType expected);

// A file is the header and then the bytes of `data`.
struct NpyFile {
  std::string header;
  Tensor data;
};
NpyFile encode_npy(const Tensor& tensor);

}  // namespace onnxhone
