// The walk over a mapped model, held against protobuf's own parser.
#include "ir/load.h"
#include "ir/save.h"
#include "tests/fuzz/target.h"

namespace onnxhone::fuzz {

void try_input(std::string_view input) {
  static const Folder folder;
  const std::string walked = serialize_model(load_model(folder.write("model.onnx", input)));
  expect(walked == serialize_model(deserialize_model(input)), "the walk reads another model than protobuf");
}

}  // namespace onnxhone::fuzz
