#include "ir/numpy/npy.h"

#include <array>
#include <charconv>
#include <cstring>
#include <filesystem>

#include <utf8_range.h>

#include "ir/convert.h"

namespace onnxhone {
namespace {

using enum ElementType;

// A descriptor names a type by its kind and its size in bytes, as NumPy writes it, or else by its code or
// name.
struct NumpyType {
  ElementType type;
  char kind, code;
};

constexpr std::array<NumpyType, 14> numpy_types{{
    {boolean, 'b', '?'},
    {int8, 'i', 'b'},
    {int16, 'i', 'h'},
    {int32, 'i', 'i'},
    {int64, 'i', 'q'},
    {uint8, 'u', 'B'},
    {uint16, 'u', 'H'},
    {uint32, 'u', 'I'},
    {uint64, 'u', 'Q'},
    {float16, 'f', 'e'},
    {float32, 'f', 'f'},
    {float64, 'f', 'd'},
    {complex64, 'c', 'F'},
    {complex128, 'c', 'D'},
}};

char kind_of(ElementType type) {
  const auto found = std::ranges::find(numpy_types, type, &NumpyType::type);
  return found == numpy_types.end() ? '\0' : found->kind;
}

[[noreturn]] void refuse_type(std::string_view descriptor) {
  fail("its NumPy type ", quote(descriptor), " has no counterpart here. Convert the array with astype");
}

bool numpy_lacks(ElementType type) { return (is_float(type) || is_integer(type)) && !kind_of(type); }

ElementType stand_in_for(ElementType type) {
  if (!numpy_lacks(type)) return type;
  if (is_float(type)) return float32;
  return is_signed_integer(type) ? int8 : uint8;
}

struct Header {
  std::string descriptor;
  bool big_endian = false;
  char kind = 0;
  int64_t item_size = 0;
  bool fortran_order = false;
  Shape shape;

  int64_t data_size() const { return checked_multiply(element_count(shape), item_size); }
};

// The header is a Python literal, as in {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    bool has_shape = false;
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        require(!take("["), "it holds a structured array. Save each field as an array of its own");
        set_descriptor(header, quoted());
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!header.fortran_order) expect("False");
      } else {
        check(key == "shape");
        header.shape = tuple();
        has_shape = true;
      }
      take(",");
    }
    check(header.kind && has_shape);
    return header;
  }

 private:
  static void check(bool condition) { require(condition, "its .npy header is corrupt"); }

  static void set_descriptor(Header& header, std::string_view text) {
    header.descriptor = text;
    header.big_endian = text.starts_with('>');
    if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
    check(!text.empty());
    for (const auto& [type, kind, code] : numpy_types) {
      if (text != std::string_view(&code, 1) && text != to_text(type)) continue;
      header.kind = kind;
      header.item_size = byte_size(type);
      return;
    }
    header.kind = text[0];
    require(header.kind != 'O',
            "it holds pickled Python objects. Save a plain array, as in "
            "numpy.save(path, numpy.array(data.tolist())), or a dict with numpy.savez(path, **data)");
    const std::string_view digits = text.substr(1);
    if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos)
      refuse_type(header.descriptor);
    header.item_size = checked_multiply(HeaderParser(digits).integer(), header.kind == 'U' ? 4 : 1);
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) { check(take(token)); }

  std::string_view quoted() {
    take("u");  // Python 2
    const bool single = take("'");
    if (!single) expect("\"");
    const size_t end = rest_.find(single ? '\'' : '"');
    check(end != std::string_view::npos);
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  int64_t integer() {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    check(error == std::errc() && value >= 0);
    rest_.remove_prefix(end - rest_.data());
    take("L");  // Python 2
    return value;
  }

  Shape tuple() {
    Shape shape;
    for (expect("("); !take(")"); take(",")) shape.push_back(integer());
    return shape;
  }

  std::string_view rest_;
};

// Leaves the data in `file`.
Header take_header(std::string_view& file) {
  const auto take = [&](size_t count) {
    require(file.size() >= count, "it is truncated within its .npy header");
    const std::string_view taken = file.substr(0, count);
    file.remove_prefix(count);
    return taken;
  };
  require(take(npy_magic.size()) == npy_magic, "it is not a .npy file");
  const int version = static_cast<unsigned char>(take(2)[0]);
  require(version >= 1 && version <= 3, "it has the unknown .npy version ", version);
  uint32_t length = 0;
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  require(length <= max_npy_header_size - 12, "its .npy header is corrupt");
  return HeaderParser(take(length)).parse();
}

// Copies the items into row-major order and little-endian bytes.
void copy_items(const Header& header, std::string_view data, std::span<std::byte> target) {
  if (target.empty()) return;
  const int64_t size = header.item_size;
  if (header.fortran_order) {
    // Without its axes of size 1, an array that fits in memory has a low rank.
    Shape shape = header.shape;
    shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
    Ints strides = strides_of(Shape(shape.rbegin(), shape.rend()));
    std::ranges::reverse(strides);
    Ints index(shape.size());
    for (size_t done = 0; done < target.size(); done += size, next_index(index, shape)) {
      int64_t position = 0;
      for (size_t axis = 0; axis < index.size(); ++axis) position += index[axis] * strides[axis];
      std::memcpy(&target[done], &data[position * size], size);
    }
  } else {
    std::memcpy(target.data(), data.data(), target.size());
  }
  if (!header.big_endian || header.kind == 'S') return;
  const int64_t word = header.kind == 'U' ? 4 : size / (header.kind == 'c' ? 2 : 1);
  for (size_t done = 0; done < target.size(); done += word) std::ranges::reverse(target.subspan(done, word));
}

// Paths are the standard library's only way between UTF-8 and UTF-32 that is not deprecated.
std::string to_utf8(std::u32string_view text) {
  const auto is_valid = [](char32_t code) { return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff); };
  require(std::ranges::all_of(text, is_valid), "it holds a string that is not valid Unicode");
  return std::filesystem::path(text).native();
}

std::u32string to_utf32(const std::string& text) {
  return std::filesystem::path(std::u8string(text.begin(), text.end())).u32string();
}

// Strings are padded with zeros to one width.
template <class Character>
std::basic_string_view<Character> unpadded(const std::byte* item, int64_t item_size) {
  const std::basic_string_view<Character> text(reinterpret_cast<const Character*>(item),
                                               item_size / sizeof(Character));
  return text.substr(0, text.find_last_not_of(Character{}) + 1);
}

Tensor decode_strings(const Header& header, std::string_view data) {
  std::vector<std::byte> items(data.size());
  copy_items(header, data, items);
  Tensor tensor(string, header.shape);
  const std::byte* item = items.data();
  for (std::string& text : tensor.writable<std::string>()) {
    text = header.kind == 'U' ? to_utf8(unpadded<char32_t>(item, header.item_size))
                              : std::string(unpadded<char>(item, header.item_size));
    item += header.item_size;
  }
  return tensor;
}

ElementType element_type(const Header& header, ElementType expected) {
  for (const auto& [type, kind, code] : numpy_types) {
    if (kind == header.kind && byte_size(type) == header.item_size) return type;
  }
  const bool is_untyped = header.kind == 'V' || (header.kind == 'f' && header.item_size == 1);
  if (!is_untyped || !numpy_lacks(expected) || byte_size(expected) != header.item_size)
    refuse_type(header.descriptor);
  return expected;
}

Tensor decode_numbers(const Header& header, std::string_view data, ElementType expected) {
  const ElementType type = element_type(header, expected);
  // Conversion brings each byte into the form that the type has in memory.
  const bool from_bytes = type == boolean || (is_integer(type) && stored_bits(type) < 8);
  Tensor tensor(from_bytes ? uint8 : type, header.shape);
  copy_items(header, data, tensor.writable_bytes());
  tensor = converted(tensor, type);
  if (!numpy_lacks(expected) || type != stand_in_for(expected)) return tensor;
  Tensor narrowed(expected, tensor.shape());
  convert_into(tensor, narrowed, {.saturate = false});
  return identical(converted(narrowed, type), tensor) ? narrowed : tensor;
}

std::string encode_header(const std::string& descriptor, const Shape& shape) {
  std::string text = text_of("{'descr': '", descriptor, "', 'fortran_order': False, 'shape': (",
                             join(shape, ", "), shape.size() == 1 ? "," : "", "), }");
  // The data starts at a multiple of 64. Version 2 has four bytes for the length, where version 1 has two.
  const char version = text.size() < 65'000 ? 1 : 2;
  const size_t length_size = 2 * version;
  text.append(63 - (npy_magic.size() + 2 + length_size + text.size()) % 64, ' ') += '\n';
  const auto length = static_cast<uint32_t>(text.size());
  std::string header = std::string(npy_magic) + version + '\0';
  return header.append(reinterpret_cast<const char*>(&length), length_size) + text;
}

template <class Text>
NpyFile encode_strings(std::span<const Text> texts, std::string_view kind, const Shape& shape) {
  size_t width = 1;
  for (const Text& text : texts) width = std::max(width, text.size());
  const auto item_size = static_cast<int64_t>(width * sizeof(typename Text::value_type));
  Tensor data = Tensor::zeros(uint8, {std::ssize(texts), item_size});
  for (size_t i = 0; i < texts.size(); ++i)
    std::ranges::copy(std::as_bytes(std::span(texts[i])), &data.writable_bytes()[i * item_size]);
  return {encode_header(text_of(kind, width), shape), data};
}

NpyFile encode_strings(const Tensor& tensor) {
  std::vector<std::u32string> unicode;
  for (const std::string& text : tensor.values<std::string>()) {
    if (!utf8_range_IsValid(text.data(), text.size()))
      return encode_strings(tensor.values<std::string>(), "|S", tensor.shape());
    unicode.push_back(to_utf32(text));
  }
  return encode_strings<std::u32string>(unicode, "<U", tensor.shape());
}

}  // namespace

int64_t npy_file_size(std::string_view start) {
  std::string_view rest = start;
  const Header header = take_header(rest);
  return checked_add(std::ssize(start) - std::ssize(rest), header.data_size());
}

Tensor decode_npy(std::string_view file, ElementType expected) {
  const Header header = take_header(file);
  require(header.item_size > 0 || element_count(header.shape) == 0, "its elements have a size of 0");
  const int64_t size = header.data_size();
  require(std::ssize(file) >= size, "it is truncated: an array of the shape ", header.shape, " takes ", size,
          " bytes, and it has ", file.size());
  const std::string_view data = file.substr(0, size);
  const bool is_text = header.kind == 'U' || header.kind == 'S';
  return is_text ? decode_strings(header, data) : decode_numbers(header, data, expected);
}

NpyFile encode_npy(const Tensor& tensor) {
  if (tensor.type() == string) return encode_strings(tensor);
  const ElementType type = stand_in_for(tensor.type());
  const std::string descriptor =
      (byte_size(type) == 1 ? "|" : "<") + (kind_of(type) + to_text(byte_size(type)));
  return {encode_header(descriptor, tensor.shape()),
          type == tensor.type() ? tensor : converted(tensor, type)};
}

}  // namespace onnxhone
