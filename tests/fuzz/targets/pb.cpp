// The first byte chooses the expected kind of value, and the rest is a .pb file.
#include <array>

#include "ir/tensor_files.h"
#include "tests/fuzz/target.h"

namespace onnxhone::fuzz {

void try_input(std::string_view input) {
  static const Folder folder;
  require(!input.empty(), "there is no kind");
  const Type tensor = Type::tensor(ElementType::float32);
  const std::array kinds{Type{}, Type::sequence(tensor), Type::optional(tensor),
                         Type::map(ElementType::int64, tensor)};
  read_datum(folder.write("input_0.pb", input.substr(1)),
             kinds[static_cast<uint8_t>(input[0]) % kinds.size()]);
}

}  // namespace onnxhone::fuzz
