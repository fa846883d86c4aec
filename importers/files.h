// The entry to the importers.
#pragma once

#include "importers/formats.h"
#include "importers/translate.h"

namespace onnxhone::importers {

struct Files {
  std::string graph;
  // Empty if there is no such file.
  std::string weights;
  // Nothing to have it told from the files.
  std::optional<Source> source;
};

// Fails on files that are swapped, that do not go together, or that no importer reads.
Source source_of(const Files& files);

// `source` is what `source_of` says of the files, and not ONNX.
Translation translate_files(const Files& files, Source source, const Request& request);

const Framework& framework_of(Source source);

}  // namespace onnxhone::importers
