#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace indicators {
class ProgressBar;
}

namespace onnxhone::cli {

// A progress bar on standard error, which must be a terminal. Destroying it wipes the line.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();

  // Cheap if neither the activity nor the whole percentage has changed.
  void show(std::string_view activity, double share_done);

 private:
  std::unique_ptr<indicators::ProgressBar> bar_;
  std::string activity_;
  int percent_ = -1;
};

}  // namespace onnxhone::cli
