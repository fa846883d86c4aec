// A folder with both sides of each layer, and an index. docs/command-line.md gives its layout.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "verify/verify.h"

namespace onnxhone::api {

enum class DumpFormat { npy, text };

std::string dump_index_path(const std::string& folder);

// The files are gathered in a hidden folder, and replace an earlier dump only in `commit`. No file that an
// earlier dump does not list is changed.
class Dump {
 public:
  // Fails if the folder cannot be written, or has an index that is not a dump's.
  Dump(std::string folder, DumpFormat format);
  Dump(const Dump&) = delete;
  Dump& operator=(const Dump&) = delete;
  ~Dump();

  void add(const Layer& layer, const Tensor& original, const Tensor& candidate);
  void commit(const Verification& verification);

 private:
  struct Files {
    std::string original, candidate;
  };

  struct Entry {
    const Layer& layer;
    const Files& files;
  };

  // The layers of the report that were added.
  std::vector<Entry> entries(const Verification& verification) const;
  std::string index_text(const Verification& verification) const;

  std::string folder_, staging_;
  DumpFormat format_;
  // The folders that did not exist before, innermost first.
  Strings made_;
  std::set<std::string> earlier_files_;
  // By the names of the two values.
  std::map<std::pair<std::string, std::string>, Files> files_;
};

}  // namespace onnxhone::api
