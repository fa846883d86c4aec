// Builds messages from their parts. <format> would cost each source file seconds of compile time.
#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace onnxhone {

inline std::string to_text(std::string_view text) { return std::string(text); }
std::string to_text(double number);

template <std::integral T>
std::string to_text(T number) {
  return std::to_string(number);
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += to_text(item);
    first = false;
  }
  return text;
}

template <class T>
std::string to_text(std::span<T> items) {
  return '[' + join(items, ",") + ']';
}

template <class T>
std::string to_text(const std::vector<T>& items) {
  return to_text(std::span(items));
}

// The parts in a row. Any type with a `to_text` overload can be one.
template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::string text;
  (text.append(to_text(parts)), ...);
  return text;
}

// A name from a model, with control characters and bytes that are not UTF-8 written as \xNN.
std::string printable(std::string_view name);

// `printable(name)` in double quotes, with the middle of a very long name left out.
std::string quote(std::string_view name);

}  // namespace onnxhone
