// The types of what sequences and optionals hold.
//
// The item type of a sequence holds for each of its items. So a size that may vary from item to item is
// unknown there, and never a symbol.
#pragma once

#include "ir/type.h"

namespace onnxhone {

// Fails if `sequence` is shown to be something else.
Type items_of(const Type& sequence);
// Also fails if its items are shown not to be tensors.
Type tensors_of(const Type& sequence);

// Whether it may be an int32 or int64 tensor.
bool may_hold_indices(const Type& type);

}  // namespace onnxhone
