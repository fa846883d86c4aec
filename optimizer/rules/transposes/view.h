// One algebra for transposing a tensor, and for adding and dropping axes of size 1.
#pragma once

#include <optional>

#include "optimizer/patch.h"

namespace onnxhone {

// Axis i of a view is axis view[i] of the tensor, or a `unit_axis`. Only axes of size 1 may be left out.
using View = Ints;
inline constexpr int64_t unit_axis = -1;

// A view that only permutes the axes, like the "perm" of a Transpose.
using Order = View;

bool is_order(const View& view, int64_t rank);
// The view `second` of the view `first`.
View composed(const View& first, const View& second);

// With `unit_axis` for each axis of size 1, so that views with the same shape and contents are equal.
View canonical(View view, const Dims& shape);
Dims shape_in(const View& view, const Dims& shape);
// Whether the axes of `to` come in another order in `from`, so that elements have to move.
bool reorders(const View& from, const View& to);

// For a Transpose, and for a Reshape that only adds, drops or moves axes of size 1.
std::optional<View> view_made_by(const Node& node);

// Turns `x`, the view `from` of a tensor of this shape, into the view `to`. Both are canonical.
const Value& change_view(Patch& patch, const Value& x, View from, const View& to, const Dims& shape);

// Whether runtimes can be relied on to transpose and reshape this type.
bool is_freely_moved(ElementType type);

}  // namespace onnxhone
