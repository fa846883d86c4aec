// The values that another runtime made of a model, in an .npz file or a folder of ONNX test data.
#pragma once

#include <functional>
#include <map>

#include "api/options.h"

namespace onnxhone::api {

// Only names are read at first, and each value when it is asked for.
class RecordedRun {
 public:
  // Fails unless it holds a result of the model. Names that the model lacks get an entry in `notes`.
  // In an archive, `name_suffix` may follow a name.
  RecordedRun(const Model& model, const std::string& path, std::string_view name_suffix, Strings& notes);

  bool has(const std::string& name) const { return readers_.contains(name); }
  // Nothing if there is no record of that value of the main graph.
  std::optional<Datum> read(const std::string& name) const;

  // The inputs that `options` gives, and the recorded ones for the rest. Fails if one is in neither.
  InputSpec inputs(const InputOptions& options, Strings& notes) const;

 private:
  void list_archive(std::string_view name_suffix);
  std::string name_in_model(const std::string& name, std::string_view suffix) const;
  void list_folder();
  void list_file(const std::string& path, const std::string& name);
  void check_names(Strings& notes) const;

  const Model& model_;
  std::string path_;
  // Of all values of the main graph. A file alone does not say whether it holds a tensor or a sequence.
  std::map<std::string, Type> types_;
  std::map<std::string, std::function<Datum(const Type& expected)>> readers_;
};

}  // namespace onnxhone::api
