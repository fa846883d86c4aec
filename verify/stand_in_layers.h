// Turns the layers of two stand-ins into those of the models that they stand for.
#pragma once

#include "verify/stand_ins.h"
#include "verify/verify.h"

namespace onnxhone {

// `wrong_probes` has, by label, how each probe differs that does.
void map_layers_back(const StandIns& models, const std::map<std::string, std::string>& wrong_probes,
                     Verification& result);

}  // namespace onnxhone
