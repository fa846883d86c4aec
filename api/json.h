// Reports as JSON text. docs/reports.md lists the keys.
#pragma once

#include <string>

#include "api/bench.h"
#include "api/expose.h"
#include "api/extract.h"
#include "api/import.h"
#include "api/infer_shapes.h"
#include "api/inspect.h"
#include "api/ops.h"
#include "api/optimize.h"
#include "api/reduce.h"
#include "api/rename.h"
#include "api/rules.h"
#include "api/run.h"
#include "api/verify.h"

namespace onnxhone::api {

// Rises when a key goes away or changes its meaning, but not when one is added.
inline constexpr int json_format_version = 1;

std::string to_json(const OptimizeReport& report);
std::string to_json(const ImportReport& report);
std::string to_json(const Verification& verification);
std::string to_json(const ReduceReport& report);
std::string to_json(const RunReport& report);
std::string to_json(const ExposeReport& report);
std::string to_json(const RenameReport& report);
std::string to_json(const ExtractReport& report);
std::string to_json(const ShapesReport& report);
std::string to_json(const BenchReport& report);
std::string to_json(const InspectReport& report);
std::string to_json(const RuleList& list);
std::string to_json(const std::vector<SupportedOperator>& operators);
std::string to_json(const std::vector<NeededOperator>& operators);
std::string to_json(const std::vector<ImportedOperators>& lists);

}  // namespace onnxhone::api
