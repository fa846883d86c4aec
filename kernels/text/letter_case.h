#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onnxhone {

enum class LetterCase : uint8_t { unchanged, lower, upper };

// UTF-8 `text` under Unicode's simple case mapping, which takes one character to one: "ß" has no upper case.
// Of `locale`, a name such as "tr_TR", only the language counts, and it need not be installed.
// Fails if `text` is not UTF-8.
std::string in_case(LetterCase wanted, std::string_view text, std::string_view locale);

}  // namespace onnxhone
