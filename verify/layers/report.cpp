#include "verify/layers/report.h"

#include <array>

namespace onnxhone {

std::string to_text(const Layer& layer) {
  const std::string maker = layer.op_type.empty() ? "" : text_of(" (", printable(layer.op_type), ")");
  return text_of("the value ", quote(layer.value), maker, " differs: ", layer.cause,
                 layer.cause.ends_with('.') ? "" : ".");
}

std::string to_text(Pairing pairing) {
  constexpr std::array names{"output", "name", "rewrite", "content", "structure"};
  return names.at(static_cast<size_t>(pairing));
}

std::string to_text(Layer::Status status) {
  constexpr std::array names{"agrees", "differs", "unchecked"};
  return names.at(static_cast<size_t>(status));
}

}  // namespace onnxhone
