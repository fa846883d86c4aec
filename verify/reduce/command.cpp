#include "verify/reduce/command.h"

#include <sys/stat.h>
#include <unistd.h>

#include "ir/mapped_file.h"
#include "ir/numpy/npz.h"
#include "ir/save_within.h"
#include "ir/tensor_files.h"
#include "verify/reduce/shell.h"

namespace onnxhone {
namespace {

namespace fs = std::filesystem;

constexpr const char* no_scratch = "cannot make a temporary folder. Check TMPDIR.";

// A folder that goes with all its content, even on a request to stop.
class ScratchFolder {
 public:
  explicit ScratchFolder(fs::path path) : path_(std::move(path)) {
    if (mkdir(path_.c_str(), S_IRWXU) == 0) return;
    // A command may have left something in it that we could not remove.
    struct stat status{};
    require(lstat(path_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid(),
            no_scratch);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

 private:
  SignalHold hold_;
  fs::path path_;
};

}  // namespace

std::string to_text(const CommandResult& result) {
  return result.status ? text_of("exit status ", *result.status) : "a timeout";
}

UserCommand::UserCommand(std::string text) : text_(std::move(text)) {
  require(text_.find("{}") != std::string::npos,
          "--command has no {} for the path of the model, as in --command 'python check.py {}'.");
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  require(!error, no_scratch);
  scratch_ = temporary_path_beside(fs::absolute(parent) / "");
}

bool UserCommand::takes_archive() const { return text_.find("{npz}") != std::string::npos; }

bool UserCommand::can_take(const Specimen& specimen) const {
  return !takes_archive() || std::ranges::all_of(specimen.inputs, &Datum::is_tensor, &NamedDatum::datum);
}

int64_t UserCommand::write(Transaction& transaction, const Specimen& specimen, const fs::path& folder) const {
  // The model goes first and comes last, so that it never stands beside another's inputs.
  transaction.remove(folder / model_name);
  if (takes_archive()) transaction.remove(folder / inputs_archive_name);
  write_test_data(transaction, folder / inputs_folder_name, *specimen.model.graph, specimen.inputs);
  if (takes_archive())
    transaction.write(folder / inputs_archive_name,
                      [&](OutputFile& file) { encode_npz(specimen.inputs, file); });
  return save_model_within(transaction, specimen.model, folder / model_name).bytes;
}

std::string UserCommand::line_for(const fs::path& folder) const {
  return fill_in(text_, {{"{}", folder / model_name},
                         {"{inputs}", folder / inputs_folder_name},
                         {"{npz}", folder / inputs_archive_name}});
}

CommandResult UserCommand::run(const Specimen& specimen, std::optional<double> timeout_seconds) const {
  // What one run leaves beside the model, such as a cache, must not steer the next.
  const ScratchFolder scratch(scratch_);
  const fs::path folder = scratch_ / "trial", log = scratch_ / "output.txt";
  {
    Transaction transaction;
    write(transaction, specimen, folder);
    transaction.commit();
  }
  const std::optional<int> status = run_shell(line_for(folder), log, timeout_seconds);
  return {status, std::string(MappedFile(log).text())};
}

}  // namespace onnxhone
