// An .npz file.
#include "ir/tensor_files.h"
#include "tests/fuzz/target.h"

namespace onnxhone::fuzz {

void try_input(std::string_view input) {
  static const Folder folder;
  read_npz(folder.write("arrays.npz", input));
}

}  // namespace onnxhone::fuzz
