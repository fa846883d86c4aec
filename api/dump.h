// A folder with both sides of each layer, and an index. docs/command-line.md gives its layout.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "verify/verify.h"

namespace onnxhone::api {

enum class DumpFormat { npy, text };

std::string dump_index_path(const std::string& folder);

// The folder is not touched before `commit`, which replaces an earlier dump. No file that an earlier dump
// does not list is changed.
class Dump {
 public:
  // Fails if the folder cannot be written, or has an index that is not a dump's.
  Dump(std::string folder, DumpFormat format);

  void add(const Layer& layer, const Tensor& original, const Tensor& candidate);
  void commit(const Verification& verification);

 private:
  struct Files {
    std::string original, candidate;
    Tensor original_content, candidate_content;
  };

  struct Entry {
    const Layer& layer;
    const Files& files;
  };

  // The layers of the report that were added.
  std::vector<Entry> entries(const Verification& verification) const;
  std::string index_text(const Verification& verification) const;

  std::string folder_;
  DumpFormat format_;
  // By the names of the two values.
  std::map<std::pair<std::string, std::string>, Files> files_;
};

}  // namespace onnxhone::api
