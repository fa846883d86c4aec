// ONNX text: our checks before libonnx's parser, and our printer.
#include "ir/load.h"
#include "ir/save.h"
#include "tests/fuzz/target.h"

namespace onnxhone::fuzz {

void try_input(std::string_view input) { print_model(parse_model(input)); }

}  // namespace onnxhone::fuzz
