// A user's command, as a test of models.
#pragma once

#include <filesystem>

#include "verify/reduce/single.h"

namespace onnxhone {

class Transaction;

struct CommandResult {
  // Nothing if it ran out of time.
  std::optional<int> status;
  // Of both streams.
  std::string output;
};

// As in: exit status 1
std::string to_text(const CommandResult& result);

// The files of a folder, other than the models.
inline constexpr const char *inputs_folder_name = "inputs", *inputs_archive_name = "inputs.npz";

class UserCommand {
 public:
  static constexpr const char* model_name = "model.onnx";

  // Fails if the command has no place for the model.
  explicit UserCommand(std::string text);

  // False if the command takes an archive, and that cannot hold the inputs.
  bool can_take(const Specimen& specimen) const;
  // Writes the files of the specimen to `folder`, and returns the size of the model.
  int64_t write(Transaction& transaction, const Specimen& specimen,
                const std::filesystem::path& folder) const;
  // The command line for those files.
  std::string line_for(const std::filesystem::path& folder) const;

  // On files that last only for the run, and have the same paths each time.
  CommandResult run(const Specimen& specimen, std::optional<double> timeout_seconds) const;

 private:
  bool takes_archive() const;

  std::string text_;
  std::filesystem::path scratch_;
};

}  // namespace onnxhone
