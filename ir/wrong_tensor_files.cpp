#include "ir/wrong_tensor_files.h"

#include "ir/error.h"
#include "ir/mapped_file.h"

namespace onnxhone {

void refuse_other_tensor_formats(const MappedFile& file) {
  const std::string_view head = file.text().substr(0, 4096);
  const auto refuse_if = [&](bool matches, std::string_view format, std::string_view array) {
    require(!matches, printable(file.path()), " is ", format, ". Save one input with numpy.save(path, ",
            array, "), or several with numpy.savez(path, name=", array, ", ...).");
  };
  refuse_if(head.starts_with("PK\3\4") && head.find("/data.pkl") != std::string_view::npos, "a PyTorch file",
            "tensor.numpy()");
  // Protocols 2 to 5.
  refuse_if(head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5, "a Python pickle", "array");
  refuse_if(head.starts_with("\x89HDF"), "an HDF5 file", "array");
  refuse_if(head.size() > 8 && head.substr(8).starts_with("{\""), "a safetensors file", "array");
  require(!head.starts_with("\x1f\x8b"), printable(file.path()), " is a gzip archive. Unpack it first.");
}

}  // namespace onnxhone
