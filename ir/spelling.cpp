#include "ir/spelling.h"

#include <algorithm>
#include <numeric>

#include "ir/text.h"

namespace onnxhone {
namespace {

std::string lowered(std::string_view name) {
  std::string text(name);
  for (char& letter : text) {
    if ('A' <= letter && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

// How many insertions, deletions, changes and swaps of neighbours turn one into the other.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

const std::string* nearest_name(std::string_view name, std::span<const std::string> known) {
  constexpr size_t letters_per_error = 3;
  const std::string wanted = lowered(name);
  size_t too_far = wanted.size() / letters_per_error + 1;
  const std::string *nearest = nullptr, *holder = nullptr;
  for (const std::string& candidate : known) {
    const std::string text = lowered(candidate);
    const bool holds = !wanted.empty() && text.find(wanted) != std::string::npos;
    if (holds && (!holder || text.size() < holder->size())) holder = &candidate;
    if (std::max(text.size(), wanted.size()) - std::min(text.size(), wanted.size()) >= too_far) continue;
    if (const size_t distance = edit_distance(wanted, text); distance < too_far) {
      too_far = distance;
      nearest = &candidate;
    }
  }
  return nearest ? nearest : holder;
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
  const std::string* nearest = nearest_name(name, known);
  return nearest ? text_of(" Did you mean ", quote(*nearest), "?") : "";
}

}  // namespace onnxhone
