// What `onnxhone ops` prints.
#pragma once

#include <span>
#include <string>

#include "api/ops.h"

namespace onnxhone::cli {

std::string operator_table(std::span<const api::SupportedOperator> operators);
// The same table, as the whole of docs/operators.md.
std::string operator_page(std::span<const api::SupportedOperator> operators);

std::string needs_table(std::span<const api::NeededOperator> operators);

}  // namespace onnxhone::cli
