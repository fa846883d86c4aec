// The first byte is the code of the expected element type, and the rest a .npy file.
#include "ir/numpy/npy.h"

#include "tests/fuzz/target.h"

namespace onnxhone::fuzz {

void try_input(std::string_view input) {
  require(!input.empty(), "there is no element type");
  const Tensor tensor = decode_npy(input.substr(1), element_type_from_code(input[0]));
  // This reads every element.
  encode_npy(tensor);
}

}  // namespace onnxhone::fuzz
