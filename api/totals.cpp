#include "api/totals.h"

#include "ir/mapped_file.h"

namespace onnxhone::api {

OpCounts ops_of(const Model& model) {
  OpCounts counts;
  count_ops(*model.graph, counts);
  for (const Function& function : model.functions) count_ops(*function.body, counts);
  return counts;
}

int64_t file_bytes(const Model& model) {
  int64_t bytes = 0;
  for (const auto& file : model.files) bytes += std::ssize(file->bytes());
  return bytes;
}

}  // namespace onnxhone::api
