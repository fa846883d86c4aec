#include "verify/layers/report.h"

#include <array>

namespace onnxhone {

std::string to_text(Pairing pairing) {
  constexpr std::array names{"output", "name", "rewrite", "content", "structure"};
  return names.at(static_cast<size_t>(pairing));
}

std::string to_text(Layer::Status status) {
  constexpr std::array names{"agrees", "differs", "unchecked"};
  return names.at(static_cast<size_t>(status));
}

}  // namespace onnxhone
