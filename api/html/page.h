// Reports as one HTML page that loads nothing. Its script, in assets/, draws it from JSON within the page.
#pragma once

#include <string>

#include "api/optimize.h"

namespace onnxhone::api {

// What the page calls the two sides, such as their paths.
struct PageLabels {
  std::string original, candidate;
};

// `candidate` is null if the original was held against a recording.
std::string to_html(const Verification& verification, const Model& original, const Model* candidate,
                    const PageLabels& labels);
std::string to_html(const OptimizeReport& report, const PageLabels& labels);

// Whether the file begins as a page of ours does.
bool is_html_file(const std::string& path);

}  // namespace onnxhone::api
