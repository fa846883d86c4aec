#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "api/options.h"

namespace onnxhone::cli {

class ProgressLine;

// All that a command shows. Control characters other than line ends are escaped, wherever they come from.
class Console {
 public:
  // The report goes to `json_path`, or nowhere if that is empty.
  // `paths` are the command's own files. Fails if the report cannot be written, or would replace one.
  explicit Console(std::string json_path = "", std::span<const std::string> paths = {});
  ~Console();

  // Draws on standard error until something else is shown. Empty unless that is a terminal.
  api::Progress progress();

  // On standard output or, where that holds a file, on standard error.
  void print(std::string_view text);
  // These are on standard error.
  void notes(std::span<const std::string> lines);
  void warning(std::string_view message);
  void error(std::string_view message);

  void report(std::string_view json);

 private:
  void write(std::FILE* stream, std::string_view text);

  std::string json_path_;
  std::FILE* summary_stream_ = stdout;
  std::unique_ptr<ProgressLine> progress_line_;
};

}  // namespace onnxhone::cli
