#include "ir/text.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <utf8_range.h>

namespace onnxhone {
namespace {

void append_escaped(std::string& text, unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  text += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
}

// The length of the control character that starts `text`, or 0. Terminals obey U+0080 to U+009F too.
size_t control_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x20 || first == 0x7f) return 1;
  return first == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0 ? 2 : 0;
}

}  // namespace

std::string to_text(double number) {
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 6).ptr};
}

std::string printable(std::string_view name) {
  if (std::ranges::all_of(name, [](char byte) { return byte >= ' ' && byte <= '~'; }))
    return std::string(name);
  std::string text;
  size_t valid = 0;
  while (!name.empty()) {
    if (valid == 0) valid = utf8_range_ValidPrefix(name.data(), name.size());
    const size_t escaped = valid == 0 ? 1 : control_length(name);
    for (const char byte : name.substr(0, escaped)) append_escaped(text, byte);
    if (escaped == 0) text += name[0];
    const size_t step = escaped == 0 ? 1 : escaped;
    name.remove_prefix(step);
    if (valid > 0) valid -= step;
  }
  return text;
}

std::string quote(std::string_view name) {
  constexpr size_t kept = 80;
  if (name.size() <= 2 * kept) return '"' + printable(name) + '"';
  return '"' + printable(name.substr(0, kept)) + "..." + printable(name.substr(name.size() - kept)) + '"';
}

}  // namespace onnxhone
