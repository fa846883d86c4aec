// Cuts a fault down to the smallest graph that shows it, and writes that to a folder. See
// docs/bug-reports.md.
#pragma once

#include "api/verify.h"

namespace onnxhone::api {

struct ReduceOptions : VerifyOptions {
  // For /bin/sh. {} stands for a model, {inputs} for a folder of its test data, {npz} for an archive of that.
  std::string command;
  // What the output of the command must hold for a failure to count.
  std::string match;
  // For each run of the command. By default the first has no limit, and the others one that follows from it.
  std::optional<double> timeout_seconds;
};

struct ReducedModel {
  std::string path;
  // In the main graph.
  int64_t nodes_before = 0, nodes_after = 0;
  // The operators that are left there, in order.
  Strings operators;
  int64_t bytes = 0;
};

struct ReduceReport {
  // The one that the command fails on, or the original and the candidate.
  std::vector<ReducedModel> models;
  std::vector<NamedDatum> inputs;
  // How the command ends on the result, or why the reduced pair is different.
  std::string fault;
  // A command line that shows the fault on the files that were written.
  std::string reproduce;
  // How many smaller models or pairs were tried.
  int64_t tries = 0;
  Strings notes;
};

// Keeps the pair different. Fails if it is not.
ReduceReport reduce_files(const std::string& original_path, const std::string& candidate_path,
                          const std::string& folder, const ReduceOptions& options);

// Keeps `options.command` failing in the same way. Fails if it does not fail on the whole model. The folder
// is written anew after each step, so the work may be stopped at any time.
ReduceReport reduce_file(const std::string& model_path, const std::string& folder,
                         const ReduceOptions& options);

}  // namespace onnxhone::api
