// What is in a folder, and making one.
#pragma once

#include <filesystem>

#include "ir/error.h"

namespace onnxhone {

// A link counts even if it leads nowhere.
inline bool is_present(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(std::filesystem::symlink_status(path, unreadable));
}

// With those of its parents that are missing.
inline void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  require(!error, "cannot make the folder ", printable(path), ": ", error.message(), ".");
}

}  // namespace onnxhone
