#include "tests/ir/fixtures.h"

#include <fstream>
#include <set>

#include "ir/convert.h"
#include "ir/mapped_file.h"
#include "ir/output_file.h"

namespace onnxhone::testing {

namespace fs = std::filesystem;

Scratch::Scratch() : root_(temporary_path_beside(fs::temp_directory_path() / "test")) {
  fs::create_directory(root_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view content) const {
  fs::create_directories((root_ / name).parent_path());
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::string Scratch::read(const std::string& name) const {
  return std::string(MappedFile(path(name)).text());
}

std::string Scratch::listing() const {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_)) {
    if (!entry.is_directory()) names.insert(entry.path().lexically_relative(root_));
  }
  return join(names, " ");
}

std::string outcome(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& failure) {
    return text_of("error: ", failure.what());
  }
  return "success";
}

Tensor sample(ElementType type, const Shape& shape) {
  Tensor tensor(type, shape);
  if (type == ElementType::string) {
    for (int i = 0; std::string& text : tensor.writable<std::string>()) text = text_of("\"é\\\n", i++);
  } else if (type == ElementType::complex64 || type == ElementType::complex128) {
    const ElementType part = type == ElementType::complex64 ? ElementType::float32 : ElementType::float64;
    std::ranges::copy(sample(part, {tensor.size(), 2}).bytes(), tensor.writable_bytes().begin());
  } else {
    Ints values = count_up(tensor.size());
    for (int64_t& value : values) value = value % 7 - 2;
    convert_into(Tensor::list(values), tensor);
  }
  return tensor;
}

}  // namespace onnxhone::testing
