// Refuses a path that cannot be written, before the work whose result is to go there. Nothing is left behind.
#pragma once

#include <string>

namespace onnxhone::api {

void check_output_file(const std::string& path);
// The folder need not exist yet.
void check_output_folder(const std::string& path);

// Neither needs to exist.
bool is_same_file(const std::string& a, const std::string& b);

}  // namespace onnxhone::api
