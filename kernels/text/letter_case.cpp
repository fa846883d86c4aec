#include "kernels/text/letter_case.h"

#include <algorithm>
#include <locale>

#include "ir/error.h"

namespace onnxhone {
namespace {

using Codec = std::codecvt<wchar_t, char, std::mbstate_t>;

constexpr int max_utf8_bytes = 4;
constexpr wchar_t dotless_small_i = 0x131, dotted_capital_i = 0x130;

// The C library has Unicode's tables. Systems differ in the name under which they always offer them.
std::locale find_unicode_locale() {
  for (const char* name : {"C.UTF-8", "en_US.UTF-8"}) {
    try {
      return std::locale(name);
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  unsupported("text that is not ASCII needs the locale C.UTF-8 or en_US.UTF-8, and neither is installed");
}

const std::locale& unicode_locale() {
  static const std::locale locale = find_unicode_locale();
  return locale;
}

std::wstring decoded(std::string_view text) {
  std::wstring wide(text.size(), 0);
  std::mbstate_t state{};
  const char* read = nullptr;
  wchar_t* written = nullptr;
  const auto status = std::use_facet<Codec>(unicode_locale())
                          .in(state, text.data(), text.data() + text.size(), read, wide.data(),
                              wide.data() + wide.size(), written);
  wide.resize(written - wide.data());
  const bool complete = status == Codec::ok && std::mbsinit(&state) != 0;
  require(complete && std::ranges::all_of(wide, [](wchar_t code) { return code <= 0x10FFFF; }), "the string ",
          quote(text), " is not UTF-8");
  return wide;
}

std::string encoded(const std::wstring& wide) {
  std::string text(wide.size() * max_utf8_bytes, 0);
  std::mbstate_t state{};
  const wchar_t* read = nullptr;
  char* written = nullptr;
  std::use_facet<Codec>(unicode_locale())
      .out(state, wide.data(), wide.data() + wide.size(), read, text.data(), text.data() + text.size(),
           written);
  text.resize(written - text.data());
  return text;
}

// Turkish and Azerbaijani keep the dot of an i, or its absence, in both cases.
bool keeps_dots(std::string_view locale) {
  const std::string_view language = locale.substr(0, locale.find_first_of("_-."));
  return language == "tr" || language == "az";
}

template <class Char>
std::basic_string<Char> mapped(LetterCase wanted, std::basic_string<Char> text, const std::locale& locale) {
  const auto& letters = std::use_facet<std::ctype<Char>>(locale);
  if (wanted == LetterCase::lower) letters.tolower(text.data(), text.data() + text.size());
  if (wanted == LetterCase::upper) letters.toupper(text.data(), text.data() + text.size());
  return text;
}

}  // namespace

std::string in_case(LetterCase wanted, std::string_view text, std::string_view locale) {
  if (wanted == LetterCase::unchanged) return std::string(text);
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  if (is_ascii && !keeps_dots(locale)) return mapped(wanted, std::string(text), std::locale::classic());
  std::wstring wide = decoded(text);
  if (keeps_dots(locale)) {
    if (wanted == LetterCase::lower) std::ranges::replace(wide, L'I', dotless_small_i);
    if (wanted == LetterCase::upper) std::ranges::replace(wide, L'i', dotted_capital_i);
  }
  return encoded(mapped(wanted, std::move(wide), unicode_locale()));
}

}  // namespace onnxhone
