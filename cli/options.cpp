#include "cli/options.h"

#include <charconv>
#include <cmath>
#include <filesystem>

#include "api/options.h"
#include "ir/save.h"
#include "verify/limits.h"

namespace onnxhone::cli {
namespace {

template <class Number>
std::optional<Number> read_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// The parts between commas, empty ones too.
std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == ',') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

// The parts before and after the separator at `position`, which must both be there.
std::pair<std::string, std::string> split(const std::string& text, size_t position, std::string_view form) {
  require(position != std::string::npos && position > 0 && position + 1 < text.size(), "expected ", form,
          ", not ", quote(text), ".");
  return {text.substr(0, position), text.substr(position + 1)};
}

template <class Entry>
void add_once(std::map<std::string, Entry>& entries, const std::string& name, Entry entry) {
  require(entries.emplace(name, std::move(entry)).second, quote(name), " is given twice.");
}

// A path is likelier to hold an equals sign than a name is; a number never does.
void add_file(api::InputOptions& inputs, const std::string& text) {
  const auto [name, path] = split(text, text.find('='), "NAME=FILE");
  add_once(inputs.files, name, path);
}

void add_size(api::InputOptions& inputs, const std::string& text) {
  const auto [name, size] = split(text, text.rfind('='), "NAME=SIZE");
  add_once(inputs.sizes, name, parse_integer(size, 0, max_symbolic_size));
}

void add_shape(api::InputOptions& inputs, const std::string& text) {
  const auto [name, sizes] = split_shape(text);
  Shape shape;
  for (const std::string& size : sizes) shape.push_back(parse_integer(size, 0, max_symbolic_size));
  add_once(inputs.shapes, name, std::move(shape));
}

void add_range(api::InputOptions& inputs, const std::string& text) {
  const auto [name, range] = split(text, text.rfind('='), "NAME=LOW:HIGH");
  const auto [low, high] = split(range, range.find(':'), "LOW:HIGH");
  add_once(inputs.ranges, name, Interval{parse_number(low), parse_number(high)});
}

std::vector<Option> input_options(api::InputOptions& inputs) {
  using enum Option::Count;
  return {
      {"--inputs", "FILE.npz|FOLDER", "Arrays by input name, or a folder with input_0.pb, ...",
       store_path(inputs.bundle)},
      {"--input", "NAME=FILE", "One input, from a .npy or .pb file; may be repeated",
       std::bind_front(add_file, std::ref(inputs)), repeated},
      {"--dim", "NAME=SIZE", "The size of a symbolic dimension; may be repeated",
       std::bind_front(add_size, std::ref(inputs)), repeated},
      {"--input-shape", "NAME:SIZES", "The shape of an input, as in x:1,3,224,224; may be repeated",
       std::bind_front(add_shape, std::ref(inputs)), repeated},
      {"--range", "NAME=LOW:HIGH", "The values of a generated input; may be repeated",
       std::bind_front(add_range, std::ref(inputs)), repeated},
      {"--seed", "N", "For generated inputs and random operators (0)",
       [&](const std::string& text) { inputs.seed = parse_integer(text, 0); }},
  };
}

}  // namespace

int64_t parse_integer(std::string_view text, int64_t low, int64_t high) {
  const std::optional<int64_t> number = read_whole<int64_t>(text);
  require(number && low <= *number && *number <= high, "expected a whole number ",
          high == INT64_MAX ? text_of("of ", low, " or more") : text_of("from ", low, " to ", high), ", not ",
          quote(text), ".");
  return *number;
}

double parse_number(std::string_view text) {
  const std::optional<double> number = read_whole<double>(text);
  require(number && std::isfinite(*number), "expected a finite number, not ", quote(text), ".");
  return *number;
}

// A name may hold colons, as TensorFlow's do. A scalar has no sizes.
std::pair<std::string, std::vector<std::string>> split_shape(const std::string& text) {
  const size_t colon = text.rfind(':');
  require(colon != std::string::npos && colon > 0, "expected NAME:SIZE,SIZE,..., not ", quote(text), ".");
  return {text.substr(0, colon), colon + 1 < text.size() ? split_list(text.substr(colon + 1)) : Strings()};
}

std::function<void(const std::string&)> store_path(std::string& path) {
  return [&path](const std::string& text) {
    require(!text.empty(), "the path is empty.");
    require(text != "-", "expected a path. Only --json takes -.");
    path = text;
  };
}

Option flag(std::string names, std::string help, bool& target, bool value) {
  return {std::move(names), "", std::move(help), [&target, value](const std::string&) { target = value; }};
}

Option tolerance_option(std::string name, std::string help, std::optional<double>& target) {
  return {std::move(name), "X", std::move(help), [&target](const std::string& text) {
            target = parse_number(text);
            require(*target >= 0, "expected 0 or more, not ", quote(text), ".");
          }};
}

Option list_option(std::string name, std::string help, std::vector<std::string>& target) {
  const auto append = [&target](const std::string& text) {
    std::ranges::move(split_list(text), std::back_inserter(target));
  };
  return {std::move(name), "NAME,...", std::move(help), append, Option::Count::repeated};
}

Option precision_option(bool& float64) {
  return {"--precision", "model|float64", "With float64, compute and keep every float in it (model)",
          [&float64](const std::string& text) {
            require(text == "model" || text == "float64", "expected model or float64, not ", quote(text),
                    ".");
            float64 = text == "float64";
          }};
}

Option limits_option(RunLimits& limits) {
  return {"--scale-limits", "N", "Allow each run of the check N times the work, loop trips and memory (1)",
          [&limits](const std::string& text) {
            const double factor = parse_number(text);
            require(factor > 0, "expected a number above 0, not ", quote(text), ".");
            limits = scaled(limits, factor);
          }};
}

Option external_data_flag(SaveOptions& options) {
  return flag("--external-data", "Write large weights to a .data file beside the result",
              options.external_data);
}

Option required_path(std::string names, std::string help, std::string& path) {
  return {std::move(names), "PATH", std::move(help), store_path(path), Option::Count::required};
}

std::vector<Option> with_common_options(std::vector<Option> own, api::CommonOptions& options) {
  own.push_back(
      {"--threads", "N", "How many threads to use (all usable cores)",
       [&](const std::string& text) { options.threads = parse_integer(text, 1, api::max_threads); }});
  for (Option& option : input_options(options.inputs)) {
    option.group = "Inputs (those not given are generated)";
    own.push_back(std::move(option));
  }
  return own;
}

std::vector<Option> with_size_options(std::vector<Option> own, api::CommonOptions& options) {
  for (Option& option : input_options(options.inputs)) {
    option.group = "Sizes";
    if (option.names == "--dim" || option.names == "--input-shape") own.push_back(std::move(option));
  }
  return own;
}

void add_with_contents(std::vector<std::string>& paths, const std::string& input) {
  paths.push_back(input);
  std::error_code not_a_folder;
  for (const auto& entry : std::filesystem::directory_iterator(input, not_a_folder))
    paths.push_back(entry.path());
}

std::vector<std::string> with_input_paths(std::vector<std::string> own, const api::CommonOptions& options) {
  if (!options.inputs.bundle.empty()) add_with_contents(own, options.inputs.bundle);
  for (const auto& [name, path] : options.inputs.files) own.push_back(path);
  return own;
}

}  // namespace onnxhone::cli
