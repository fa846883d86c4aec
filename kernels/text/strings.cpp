// The operators that treat each string on its own: StringConcat, StringSplit and RegexFullMatch.
#include <re2/re2.h>

#include "kernels/movement/copy.h"
#include "kernels/text/family.h"
#include "kernels/text/operands.h"

namespace onnxhone {
namespace {

using Pieces = std::vector<std::string_view>;

void concat_shape(ShapeCall& call) {
  require_strings(call);
  call.set_shape(0, broadcast_shapes(call.shape(0), call.shape(1)));
}

void concat_kernel(KernelCall& call) {
  Tensor& z = call.output(0);
  const Tensor x = expanded(call, call.input(0), z.shape());
  const Tensor y = expanded(call, call.input(1), z.shape());
  std::ranges::transform(x.values<std::string>(), y.values<std::string>(), z.writable<std::string>().begin(),
                         std::plus());
}

// Runs of whitespace separate the pieces, and none is left at either end.
Pieces split_at_whitespace(std::string_view text, int64_t max_splits) {
  constexpr std::string_view whitespace = " \t\n\v\f\r";
  text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  Pieces pieces;
  for (size_t start = text.find_first_not_of(whitespace); start != std::string_view::npos;) {
    const size_t end = std::ssize(pieces) == max_splits ? text.size() : text.find_first_of(whitespace, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(whitespace, end);
  }
  return pieces;
}

// The specification is silent on the empty string. It has no pieces, as in onnxruntime.
Pieces split_at_delimiter(std::string_view text, std::string_view delimiter, int64_t max_splits) {
  if (text.empty()) return {};
  Pieces pieces;
  while (std::ssize(pieces) != max_splits) {
    const size_t end = text.find(delimiter);
    if (end == std::string_view::npos) break;
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + delimiter.size());
  }
  pieces.push_back(text);
  return pieces;
}

void split_shape(ShapeCall& call) {
  require_strings(call);
  Dims shape = call.shape(0);
  call.set_shape(1, shape);
  shape.push_back(Dim::unknown());
  call.set_shape(0, std::move(shape));
}

void split_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const auto delimiter = call.node().get<std::string>("delimiter", "");
  const auto max_splits = call.node().get<int64_t>("maxsplit", -1);
  std::vector<Pieces> rows;
  int64_t width = 0;
  for (const std::string& text : x.values<std::string>()) {
    rows.push_back(delimiter.empty() ? split_at_whitespace(text, max_splits)
                                     : split_at_delimiter(text, delimiter, max_splits));
    width = std::max<int64_t>(width, std::ssize(rows.back()));
  }
  Shape shape = x.shape();
  shape.push_back(width);
  const auto pieces = call.output(0, std::move(shape)).writable<std::string>();
  const auto counts = call.output(1).writable<int64_t>();
  for (int64_t i = 0; i < x.size(); ++i) {
    std::ranges::copy(rows[i], pieces.begin() + i * width);
    counts[i] = std::ssize(rows[i]);
  }
}

void match_shape(ShapeCall& call) {
  require_strings(call);
  same_shape(call);
}

// At worst RE2 follows each instruction of the pattern for each character.
Dim match_work(const ShapeCall& call) {
  const Tensor* texts = call.constant(0);
  if (!texts) return Dim::unknown();
  int64_t characters = 0;
  for (const std::string& text : texts->values<std::string>()) characters += std::ssize(text);
  const RE2 pattern(call.node().get<std::string>("pattern"), RE2::Quiet);
  return Dim(characters) * (500 * std::max(pattern.ProgramSize(), 1));
}

void match_kernel(KernelCall& call) {
  const auto& source = call.node().get<std::string>("pattern");
  const RE2 pattern(source, RE2::Quiet);
  require(pattern.ok(), "the pattern ", quote(source),
          " is not valid RE2 syntax: ", printable(pattern.error()));
  std::ranges::transform(call.input(0).values<std::string>(), call.output(0).writable<bool>().begin(),
                         [&](const std::string& text) { return RE2::FullMatch(text, pattern); });
}

}  // namespace

Operators string_operators() {
  return {
      {"StringConcat", concat_shape, concat_kernel},
      {"StringSplit", split_shape, split_kernel},
      {.name = "RegexFullMatch", .shape = match_shape, .kernel = match_kernel, .multiply_adds = match_work},
  };
}

}  // namespace onnxhone
