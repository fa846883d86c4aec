#include "ir/text_file.h"

#include <array>
#include <charconv>

#include "ir/convert.h"
#include "ir/output_file.h"

namespace onnxhone {
namespace {

template <class Number>
void write_numbers(OutputFile& file, const Tensor& tensor, int per_line = 1) {
  const Tensor wide = converted(tensor, element_type_of<Number>());
  std::array<char, 32> digits{};
  int64_t count = 0;
  for (const Number number : wide.values<Number>()) {
    char* end = std::to_chars(digits.begin(), digits.end() - 1, number).ptr;
    *end++ = ++count % per_line == 0 ? '\n' : ' ';
    file.write(std::string_view(digits.data(), end));
  }
}

void write_strings(OutputFile& file, const Tensor& tensor) {
  for (const std::string& text : tensor.values<std::string>()) {
    std::string escaped;
    for (const char letter : text) escaped += letter == '\\' ? "\\x5c" : std::string(1, letter);
    file.write(text_of("\"", printable(escaped), "\"\n"));
  }
}

}  // namespace

void write_elements_as_text(OutputFile& file, const Tensor& tensor) {
  using enum ElementType;
  file.write(text_of("# ", tensor, "\n"));
  const ElementType type = tensor.type();
  if (type == string) {
    write_strings(file, tensor);
  } else if (type == complex64 || type == complex128) {
    const Tensor parts(type == complex64 ? float32 : float64, {tensor.size(), 2}, tensor.bytes().data(),
                       tensor.owner());
    write_numbers<double>(file, parts, 2);
  } else if (is_float(type)) {
    write_numbers<double>(file, tensor);
  } else if (type == uint64) {
    write_numbers<uint64_t>(file, tensor);
  } else {
    write_numbers<int64_t>(file, tensor);
  }
}

}  // namespace onnxhone
