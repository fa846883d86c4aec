#include "api/dump.h"

#include <filesystem>
#include <set>

#include <nlohmann/json.hpp>

#include "api/output_paths.h"
#include "ir/folders.h"
#include "ir/mapped_file.h"
#include "ir/tensor_files.h"
#include "ir/text_file.h"
#include "ir/transaction.h"

namespace onnxhone::api {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// The key that marks an index as ours. Its value is the version of the layout.
constexpr const char* marker = "onnxhone_dump";
constexpr size_t longest_label = 80, number_width = 5;

bool is_safe(char letter) {
  return letter == '-' || letter == '_' || ('0' <= letter && letter <= '9') ||
         ('a' <= letter && letter <= 'z') || ('A' <= letter && letter <= 'Z');
}

// The number alone makes it distinct, on any file system. Exporters put what tells names apart at their end.
std::string file_stem(size_t number, std::string_view name) {
  std::string digits = to_text(number);
  digits.insert(0, number_width - std::min(number_width, digits.size()), '0');
  std::string label(name.substr(name.size() - std::min(name.size(), longest_label)));
  std::ranges::replace_if(label, std::not_fn(is_safe), '_');
  return text_of(digits, label.starts_with('_') ? "" : "_", label);
}

// Whether `file` has the form that we give to the files of `side`. An index may have been edited.
bool is_ours(std::string_view file, std::string_view side) {
  const size_t dot = std::min(file.find('.'), file.size());
  const std::string_view ending = file.substr(dot);
  return std::ranges::all_of(file.substr(0, dot), is_safe) &&
         (ending == text_of(".", side, ".npy") || ending == text_of(".", side, ".txt"));
}

std::set<std::string> listed_files(const std::string& index_path) {
  if (!is_present(index_path)) return {};
  const Json index = Json::parse(MappedFile(index_path).text(), nullptr, /*allow_exceptions=*/false);
  require(index.contains(marker) && index.contains("layers"), printable(index_path),
          " is not the index of a dump, and --dump would overwrite it. Name another folder.");
  std::set<std::string> files;
  for (const Json& layer : index["layers"]) {
    for (const char* side : {"original", "candidate"}) {
      const auto* file = layer.contains(side) ? layer[side].get_ptr<const std::string*>() : nullptr;
      if (file && is_ours(*file, side)) files.insert(*file);
    }
  }
  return files;
}

// The values of all layers seldom fit in memory together, and a file with no name needs no cleaning up.
Tensor set_aside(const Tensor& tensor) {
  constexpr size_t worth_a_file = 16 << 10;
  if (tensor.type() == ElementType::string || tensor.bytes().size() < worth_a_file) return tensor;
  return copy_in_temporary_file(tensor).value_or(tensor);
}

}  // namespace

std::string dump_index_path(const std::string& folder) { return fs::path(folder) / "index.json"; }

Dump::Dump(std::string folder, DumpFormat format) : folder_(std::move(folder)), format_(format) {
  check_output_folder(folder_);
  listed_files(dump_index_path(folder_));
}

void Dump::add(const Layer& layer, const Tensor& original, const Tensor& candidate) {
  const bool is_text = format_ == DumpFormat::text;
  const std::string stem = file_stem(files_.size(), layer.value), extension = is_text ? ".txt" : ".npy";
  const Files fresh{text_of(stem, ".original", extension), text_of(stem, ".candidate", extension)};
  Files& files = files_.try_emplace({layer.value, layer.candidate_value}, fresh).first->second;
  files.original_content = set_aside(original);
  files.candidate_content = set_aside(candidate);
}

void Dump::commit(const Verification& verification) {
  const fs::path folder = folder_;
  const std::string index_path = dump_index_path(folder_);
  Transaction transaction;
  transaction.make_folder(folder_);
  transaction.lock(index_path);
  // In this order the index lists all our files at every moment, and none of them is stale.
  const std::set<std::string> earlier_files = listed_files(index_path);
  for (const std::string& name : earlier_files) transaction.remove(folder / name);
  transaction.write(index_path, index_text(verification));
  const auto encode = format_ == DumpFormat::text ? write_elements_as_text : write_npy;
  const auto write = [&](const std::string& name, const Tensor& tensor) {
    require(!is_present(folder / name) || earlier_files.contains(name), "--dump would overwrite ",
            printable((folder / name).native()), ", which no index lists. Name another folder.");
    transaction.write(folder / name, [&](OutputFile& file) { encode(file, tensor); });
    release_pages(tensor);
  };
  for (const auto& [layer, files] : entries(verification)) {
    write(files.original, files.original_content);
    write(files.candidate, files.candidate_content);
  }
  transaction.commit();
}

std::vector<Dump::Entry> Dump::entries(const Verification& verification) const {
  if (!verification.layers) return {};
  std::vector<Entry> list;
  for (const Layer& layer : verification.layers->layers) {
    const auto found = files_.find({layer.value, layer.candidate_value});
    if (found != files_.end()) list.push_back({layer, found->second});
  }
  return list;
}

std::string Dump::index_text(const Verification& verification) const {
  Json layers = Json::array();
  for (const auto& [layer, files] : entries(verification)) {
    layers.push_back({{"value", layer.value},
                      {"candidate_value", layer.candidate_value},
                      {"op_type", layer.op_type},
                      {"type", layer.type},
                      {"status", to_text(layer.status)},
                      {"original", files.original},
                      {"candidate", files.candidate}});
  }
  const Json index{{marker, 1}, {"verdict", to_text(verification.verdict)}, {"layers", layers}};
  return index.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace onnxhone::api
