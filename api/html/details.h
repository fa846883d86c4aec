// The attributes and constant operands of a node, held against those of its counterpart in another graph.
#pragma once

#include "api/html/neighbourhood.h"

namespace onnxhone::api {

// The tensor of a constant or of an input's default, else null.
const Tensor* weight_of(const Value& value);

// With a null `counterpart`, none differs. A default is listed only if the counterpart sets another value.
std::vector<Detail> details_of(const Node& node, const Node* counterpart);

}  // namespace onnxhone::api
