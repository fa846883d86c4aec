// Figures and tables for people to read.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/datum.h"
#include "ir/save.h"

namespace onnxhone::api {

// To three digits, as in 1.23 MB, 4.09 G, 45.6 ms and 7.89e-07.
std::string format_bytes(int64_t bytes);
std::string format_count(int64_t count);
std::string format_duration(double milliseconds);
std::string format_number(double number);

// As in "1 run" and "2 runs".
std::string counted(int64_t count, std::string_view noun);

// A line for each, as in: note: Converted the input
std::string note_lines(std::span<const std::string> notes);

// As in: wrote out.onnx and out.onnx.data
std::string wrote(const std::string& path, const SavedModel& saved);

// Aligns its columns. Cells may hold names from a model.
class Table {
 public:
  // A letter per column: 'l' to align it left, 'r' to align it right.
  explicit Table(std::string alignments) : alignments_(std::move(alignments)) {}

  void add(std::vector<std::string> cells);
  std::string text() const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

// Adds a row of three cells for each datum: `role`, its name, and its type and shape.
void add_data(Table& table, const std::string& role, std::span<const NamedDatum> data);

}  // namespace onnxhone::api
