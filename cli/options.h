// Options that several commands take, and readers of their values.
#pragma once

#include <cstdint>
#include <optional>

#include "cli/command.h"

namespace onnxhone {
struct RunLimits;
struct SaveOptions;
namespace api {
struct CommonOptions;
}
}  // namespace onnxhone

namespace onnxhone::cli {

// These fail unless the whole text is a finite number within the bounds.
int64_t parse_integer(std::string_view text, int64_t low, int64_t high = INT64_MAX);
double parse_number(std::string_view text);

// The name and the sizes in NAME:SIZE,SIZE,...
std::pair<std::string, std::vector<std::string>> split_shape(const std::string& text);

// For Option::take. It refuses an empty path, as an unset shell variable gives, and "-".
std::function<void(const std::string&)> store_path(std::string& path);

Option flag(std::string names, std::string help, bool& target, bool value = true);
Option tolerance_option(std::string name, std::string help, std::optional<double>& target);
// Names with commas between them. It may be repeated.
Option list_option(std::string name, std::string help, std::vector<std::string>& target);
Option precision_option(bool& float64);
// --scale-limits, for the commands that check a model.
Option limits_option(RunLimits& limits);
Option external_data_flag(SaveOptions& options);
Option required_path(std::string names, std::string help, std::string& path);

// `own`, then the options of every command that runs a model.
std::vector<Option> with_common_options(std::vector<Option> own, api::CommonOptions& options);
// `own`, then --dim and --input-shape, for a command that runs nothing.
std::vector<Option> with_size_options(std::vector<Option> own, api::CommonOptions& options);
// `own`, then the files that those options name.
std::vector<std::string> with_input_paths(std::vector<std::string> own, const api::CommonOptions& options);
// Adds an input and, if it is a folder, all that it holds.
void add_with_contents(std::vector<std::string>& paths, const std::string& input);

}  // namespace onnxhone::cli
