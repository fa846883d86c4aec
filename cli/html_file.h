#pragma once

#include <span>

#include "cli/command.h"

namespace onnxhone::cli {

// The file that --html names.
class HtmlFile {
 public:
  Option option();
  explicit operator bool() const { return !path_.empty(); }

  // `paths` and this one, if it is given.
  std::vector<std::string> added_to(std::vector<std::string> paths) const;
  // Fails if the page cannot be written, or would replace another file of the command. `paths` are all of
  // those, with this one.
  void check(std::span<const std::string> paths) const;
  void write(std::string_view page, Console& console) const;

 private:
  std::string path_;
};

}  // namespace onnxhone::cli
