#include "importers/mxnet/family.h"

namespace onnxhone::importers::mxnet {

const Framework& framework() {
  static const Framework mxnet{
      .name = "MXNet",
      .noun = "node",
      .result_suffix = "_output",
      .converters =
          joined({linear_converters(), pooling_converters(), normalization_converters(),
                  elementwise_converters(), shape_converters(), image_converters(), multibox_converters()}),
      .advice = {
          {{"MakeLoss", "_contrib_MultiBoxTarget"}, "This symbol is for training. Give the deployed one."}}};
  return mxnet;
}

void require_channels_first(Call& call) { call.choice("layout", {"NCHW", "NCW", "NCDHW"}); }

}  // namespace onnxhone::importers::mxnet
