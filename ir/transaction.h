#pragma once

#include <string>
#include <vector>

#include "ir/output_file.h"
#include "ir/signals.h"

namespace onnxhone {

// Changes to several files that are made together or not at all.
//
// New files are written as drafts, under hidden names. `commit` then takes the planned steps, each a single
// rename, and if one fails it takes the others back in reverse. After an error or a request to stop, all is
// as it was. Only a kill can stop between two steps, so plan them in an order in which each state makes
// sense.
class Transaction {
 public:
  Transaction() = default;
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  // Waits for any other transaction that has locked `path`, and makes later ones wait for this. It holds one
  // lock at most, the first.
  void lock(const std::string& path);
  // At once, with those of its parents that are missing.
  void make_folder(const std::string& path);

  // Writes the draft of the file `path`, and returns its hidden name.
  std::string draft(const std::string& path, FileContent content);
  // A second draft with the same content.
  std::string duplicate(const std::string& draft, const std::string& path);

  // These plan a step. A file that is to be removed need not exist.
  void put(const std::string& draft, const std::string& path);
  void write(const std::string& path, FileContent content) { put(draft(path, content), path); }
  void write(const std::string& path, std::string_view content);
  void remove(const std::string& path);

  void commit();

 private:
  struct Step {
    std::string path;
    // Empty for a removal.
    std::string draft;
    // The hidden name of what the step displaces. Empty if it needs none.
    std::string older;

    void take(bool is_last);
    bool take_back() const;
  };

  // First, so that it ends last.
  SignalHold hold_;
  std::string lock_path_;
  int lock_descriptor_ = -1;
  std::vector<std::string> folders_, drafts_;
  std::vector<Step> steps_;
  // How many steps there are to take back.
  size_t taken_ = 0;
};

}  // namespace onnxhone
