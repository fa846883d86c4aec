#include "verify/reduce/command.h"

#include <cstdlib>

#include "ir/mapped_file.h"
#include "ir/save.h"
#include "ir/tensor_files.h"
#include "verify/reduce/shell.h"

namespace onnxhone {

namespace fs = std::filesystem;

std::string to_text(const CommandResult& result) {
  return result.status ? text_of("exit status ", *result.status) : "a timeout";
}

void write_inputs(const fs::path& folder, const Model& model, std::span<const NamedDatum> inputs) {
  write_test_data(folder / inputs_folder_name, TestData::input, inputs, model.graph->required_inputs());
}

UserCommand::UserCommand(std::string text) : text_(std::move(text)) {
  require(text_.find("{}") != std::string::npos,
          "--command has no {} for the path of the model, as in --command 'python check.py {}'.");
  std::error_code error;
  std::string pattern = fs::temp_directory_path(error) / "onnxhone-XXXXXX";
  require(!error && mkdtemp(pattern.data()), "cannot make a temporary folder. Check TMPDIR.");
  scratch_ = fs::absolute(pattern);
}

UserCommand::~UserCommand() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

bool UserCommand::takes_archive() const { return text_.find("{npz}") != std::string::npos; }

bool UserCommand::can_take(const Specimen& specimen) const {
  return !takes_archive() || std::ranges::all_of(specimen.inputs, &Datum::is_tensor, &NamedDatum::datum);
}

int64_t UserCommand::write(const Specimen& specimen, const fs::path& folder) const {
  write_inputs(folder, specimen.model, specimen.inputs);
  if (takes_archive()) write_npz(folder / inputs_archive_name, specimen.inputs);
  const SavedModel saved = save_model(specimen.model, folder / model_name);
  // That of a larger model before it.
  std::error_code ignored;
  if (saved.data_path.empty()) fs::remove(folder / text_of(model_name, ".data"), ignored);
  return saved.bytes;
}

std::string UserCommand::line_for(const fs::path& folder) const {
  return fill_in(text_, {{"{}", folder / model_name},
                         {"{inputs}", folder / inputs_folder_name},
                         {"{npz}", folder / inputs_archive_name}});
}

CommandResult UserCommand::run(const Specimen& specimen, std::optional<double> timeout_seconds) const {
  // What one run leaves beside the model, such as a cache, must not steer the next.
  const fs::path folder = scratch_ / "trial", log = scratch_ / "output.txt";
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  fs::remove(log, ignored);
  write(specimen, folder);
  const std::optional<int> status = run_shell(line_for(folder), log, timeout_seconds);
  return {status, std::string(MappedFile(log).text())};
}

}  // namespace onnxhone
