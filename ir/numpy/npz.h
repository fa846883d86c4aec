// NumPy's archive of arrays: a zip file with an entry <name>.npy for each.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/mapped_file.h"
#include "ir/type.h"

struct zip;

namespace onnxhone {

class OutputFile;

// Reads each array when it is asked for. An error names the file.
class NpzFile {
 public:
  explicit NpzFile(const std::string& path);

  // In the order of the archive. Entries that are no arrays are passed over, and of two with one name the
  // later counts, as in NumPy.
  const std::vector<std::string>& names() const { return names_; }
  // ir/tensor_files.h says what `expected` is for.
  Tensor read(size_t index, const Type& expected) const;

 private:
  void list_arrays();

  MappedFile file_;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
  // The position of each in the archive.
  std::vector<uint64_t> entries_;
};

void encode_npz(std::span<const NamedDatum> data, OutputFile& file);

}  // namespace onnxhone
