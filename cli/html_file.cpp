#include "cli/html_file.h"

#include <filesystem>

#include "api/html/page.h"
#include "api/output_paths.h"
#include "cli/console.h"
#include "cli/options.h"
#include "ir/output_file.h"

namespace onnxhone::cli {
namespace {

// A command also reads files that it does not name, such as external data and the tensors in a folder.
bool holds_other_data(const std::filesystem::path& path) {
  std::error_code error;
  const bool is_empty = std::filesystem::file_size(path, error) == 0 || error;
  return !is_empty && path.extension() != ".html" && !api::is_html_file(path);
}

}  // namespace

Option HtmlFile::option() {
  return {"--html", "FILE", "Write the report as one web page, with every layer compared", store_path(path_)};
}

std::vector<std::string> HtmlFile::added_to(std::vector<std::string> paths) const {
  if (*this) paths.push_back(path_);
  return paths;
}

void HtmlFile::check(std::span<const std::string> paths) const {
  if (!*this || path_ == standard_output) return;
  const auto claims =
      std::ranges::count_if(paths, [&](const std::string& path) { return api::is_same_file(path_, path); });
  require(claims <= 1 && !holds_other_data(path_), "--html would overwrite ", printable(path_),
          ". Name another file.");
  api::check_output_file(path_);
}

void HtmlFile::write(std::string_view page, Console& console) const {
  write_file(path_, page);
  if (path_ != standard_output) console.print(text_of("wrote ", printable(path_), "\n"));
}

}  // namespace onnxhone::cli
