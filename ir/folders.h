// What is in a folder.
#pragma once

#include <filesystem>

namespace onnxhone {

// A link counts even if it leads nowhere.
inline bool is_present(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(std::filesystem::symlink_status(path, unreadable));
}

}  // namespace onnxhone
