#pragma once

#include "importers/framework.h"

namespace onnxhone::importers::mxnet {

const Framework& framework();

Converters linear_converters();
Converters pooling_converters();
Converters normalization_converters();
Converters elementwise_converters();
Converters shape_converters();
Converters image_converters();
Converters multibox_converters();

// Fails if `layout` does not have the channels first.
void require_channels_first(Call& call);

}  // namespace onnxhone::importers::mxnet
