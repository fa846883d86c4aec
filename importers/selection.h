#pragma once

#include "importers/framework.h"
#include "importers/request.h"

namespace onnxhone::importers {

// The part of a network that is to be translated.
struct Selection {
  // An input or output of the model, and the tensor of the network that it is.
  struct Port {
    std::string name, tensor;
    // Of an input.
    Type type;
  };

  std::vector<Port> inputs, outputs;
  // Each comes after those whose results it reads.
  std::vector<const Layer*> layers;
  Strings notes;
};

// Finds what the outputs need. Fails unless all of it can be handed to converters.
Selection select(const Network& network, const Framework& framework, const Request& request);

// Fails if --input-shape gives the input another rank than it is declared with.
void require_declared_rank(const std::string& name, const Type& declared, const Dims& shape);

// As in: layer "conv1" (Convolution)
std::string describe(const Layer& layer, const Framework& framework);

}  // namespace onnxhone::importers
