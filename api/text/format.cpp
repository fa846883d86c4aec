#include "api/text/format.h"

#include <array>
#include <charconv>

namespace onnxhone::api {
namespace {

// The least number that three digits round to 1000.
constexpr double nearly_thousand = 999.5;

// Each of `units` is a thousand times the one before.
std::string format_in(std::span<const char* const> units, int64_t amount) {
  auto scaled = static_cast<double>(amount);
  size_t unit = 0;
  for (; scaled >= nearly_thousand && unit + 1 < units.size(); ++unit) scaled /= 1000;
  return format_number(scaled) + units[unit];
}

// In characters: the continuation bytes of UTF-8 take no room.
size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string format_bytes(int64_t bytes) {
  return format_in(std::array{" B", " kB", " MB", " GB", " TB"}, bytes);
}

std::string format_count(int64_t count) {
  return format_in(std::array{"", " k", " M", " G", " T", " P", " E"}, count);
}

std::string format_duration(double milliseconds) {
  if (milliseconds < nearly_thousand) return format_number(milliseconds) + " ms";
  const double seconds = milliseconds / 1000;
  return (seconds < nearly_thousand ? format_number(seconds) : to_text(static_cast<int64_t>(seconds))) + " s";
}

std::string format_number(double number) {
  std::array<char, 16> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 3).ptr};
}

std::string counted(int64_t count, std::string_view noun) {
  return text_of(count, " ", noun, count == 1 ? "" : "s");
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(alignments_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<size_t> widths(alignments_.size());
  for (const auto& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      line += alignments_[column] == 'l' ? text_of(row[column], padding, "  ")
                                         : text_of(padding, row[column], "  ");
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

void add_data(Table& table, const std::string& role, std::span<const NamedDatum> data) {
  for (const auto& [name, datum] : data) table.add({role, name, to_text(datum)});
}

std::string wrote(const std::string& path, const SavedModel& saved) {
  return text_of("wrote ", printable(path),
                 saved.data_path.empty() ? "" : " and " + printable(saved.data_path));
}

std::string note_lines(std::span<const std::string> notes) {
  std::string text;
  for (const std::string& note : notes) text += text_of("note: ", note, "\n");
  return text;
}

}  // namespace onnxhone::api
