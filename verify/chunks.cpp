#include "verify/chunks.h"

#include <cstring>

namespace onnxhone {

void read_doubles(const Tensor& tensor, int64_t first, std::span<double> chunk) {
  if (tensor.type() == ElementType::float32 && std::ssize(chunk) == chunk_size) {
    // The compiler vectorizes a loop of a known length over memory that nothing else can name.
    std::array<float, chunk_size> floats;
    std::memcpy(floats.data(), tensor.bytes().data() + first * sizeof(float), sizeof(floats));
    for (int64_t i = 0; i < chunk_size; ++i) chunk[i] = floats[i];
    return;
  }
  Tensor target(ElementType::float64, {std::ssize(chunk)}, chunk.data(), nullptr);
  convert_into(tensor.part(first, target.shape()), target);
}

}  // namespace onnxhone
