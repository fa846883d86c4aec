#include "tests/fuzz/target.h"

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "ir/error.h"

namespace onnxhone::fuzz {

bool accepts(std::string_view input) {
  try {
    try_input(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void expect(bool condition, std::string_view what) {
  if (!condition) throw std::logic_error(std::string(what));
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "onnxhone-fuzz-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view content) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  expect(static_cast<bool>(stream << content << std::flush), "cannot write to the temporary folder");
  return file;
}

}  // namespace onnxhone::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxhone::fuzz::accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
