// What the fuzz targets share. docs/correctness.md says how to run them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace onnxhone::fuzz {

// Each target defines this. An Error is the right answer to bad input; any other exception is a finding.
void try_input(std::string_view input);

// Runs `try_input`, and returns false if that refused the input.
bool accepts(std::string_view input);

// A finding, unless the condition holds.
void expect(bool condition, std::string_view what);

// A temporary folder, which goes with all that it holds.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }
  // Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace onnxhone::fuzz
