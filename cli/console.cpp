#include "cli/console.h"

#include <filesystem>
#include <fstream>

#include <unistd.h>

#include "api/output_paths.h"
#include "api/text/format.h"
#include "cli/command.h"
#include "cli/progress_line.h"
#include "ir/output_file.h"

namespace onnxhone::cli {
namespace {

bool is_standard_output(const std::string& path) { return path == standard_output; }

// A command also reads files that it does not name, such as external data.
bool holds_other_data(const std::filesystem::path& path) {
  std::error_code error;
  const bool is_empty = std::filesystem::file_size(path, error) == 0 || error;
  if (is_empty || path.extension() == ".json") return false;
  std::string start(2, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start != "{\n";
}

std::string printable_lines(std::string_view text) {
  std::string result;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    result += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return result + printable(text);
}

}  // namespace

Console::Console(std::string json_path, std::span<const std::string> paths)
    : json_path_(std::move(json_path)) {
  const auto claims = std::ranges::count_if(paths, is_standard_output) + is_standard_output(json_path_);
  require(claims <= 1, "standard output cannot hold both the result and the JSON report.");
  if (claims > 0) summary_stream_ = stderr;
  if (json_path_.empty() || is_standard_output(json_path_)) return;
  for (const std::string& path : paths) {
    require(!api::is_same_file(json_path_, path), "--json would overwrite ", printable(path),
            ". Name another file.");
  }
  require(!holds_other_data(json_path_), "--json would overwrite ", printable(json_path_),
          ". Name another file.");
  api::check_output_file(json_path_);
}

Console::~Console() = default;

api::Progress Console::progress() {
  if (!isatty(STDERR_FILENO)) return {};
  return [this](std::string_view activity, double share_done) {
    if (!progress_line_) progress_line_ = std::make_unique<ProgressLine>();
    progress_line_->show(activity, share_done);
  };
}

void Console::print(std::string_view text) { write(summary_stream_, text); }

void Console::notes(std::span<const std::string> lines) {
  if (!lines.empty()) write(stderr, api::note_lines(lines));
}

void Console::warning(std::string_view message) { write(stderr, text_of("warning: ", message, "\n")); }

void Console::error(std::string_view message) { write(stderr, text_of("error: ", message, "\n")); }

void Console::report(std::string_view json) {
  if (is_standard_output(json_path_)) {
    write(stdout, json);
    require(!std::ferror(stdout), "cannot write the report to standard output.");
  } else if (!json_path_.empty()) {
    write_file(json_path_, json);
  }
}

void Console::write(std::FILE* stream, std::string_view text) {
  progress_line_.reset();
  std::fputs(printable_lines(text).c_str(), stream);
  // Keeps the two streams in order where they go to one place.
  std::fflush(stream);
}

}  // namespace onnxhone::cli
