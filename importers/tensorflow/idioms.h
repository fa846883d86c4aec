// TensorFlow spells some things with several nodes. These functions put one in their place.
#pragma once

#include "importers/network.h"

namespace onnxhone::importers::tensorflow {

// Switch and Merge on a constant condition, such as Keras's learning phase, become the branch that is taken.
// A Switch on an input gets the advice to fix that. `controls` has, for each layer, the nodes that it only
// waits for.
void take_constant_branches(Network& network, const std::vector<Strings>& controls);

// BatchToSpaceND(convolution(SpaceToBatchND(x))) becomes a dilated convolution.
void restore_dilations(Network& network);

}  // namespace onnxhone::importers::tensorflow
