// Operations on terms that work with sizes, or move elements. They allow for open sizes.
#pragma once

#include <concepts>

#include "importers/term.h"

namespace onnxhone::importers {

// A number, or an int64 term with one element.
struct Size {
  template <std::integral Integer>
  Size(Integer given) : number(given) {}
  Size(Term given) : term(given) {}

  std::optional<int64_t> known() const;

  int64_t number = 0;
  Term term;
};
using Sizes = std::vector<Size>;

// An end of a slice that lies past every axis.
inline constexpr int64_t to_the_end = INT64_MAX;

// first, ..., the last axis of x.
Ints axes_from(Term x, int64_t first);

// These are int64 terms of rank 1. `near` only tells the graph.
Term size_of(Term x, int64_t axis);
Term shape_of(Term x);
Term list_of(Term near, const Sizes& sizes);
// 0, 1, ..., count - 1.
Term count_to(Term count);

// A size of 0 copies that of x, and -1 takes the rest.
Term reshape(Term x, const Sizes& sizes);
// Makes one axis of those from `first` to `last`, both included.
Term merge_axes(Term x, int64_t first, int64_t last);
Term squeeze(Term x, const Ints& axes);
Term unsqueeze(Term x, const Ints& axes);
// Gives `operand` trailing axes, so that its first lines up with `axis` of x.
Term aligned(Term operand, Term x, int64_t axis);
Term expand(Term x, const Sizes& sizes);

Term transpose(Term x, const Ints& order);
Term swap_axes(Term x, int64_t a, int64_t b);
Term move_axis(Term x, int64_t from, int64_t to);

Term concat(const Terms& parts, int64_t axis);
Term slice(Term x, int64_t axis, const Size& start, const Size& end);
// A negative step walks backwards, and the bounds are Python's.
struct Stretch {
  int64_t axis;
  std::optional<Size> start, end;
  int64_t step = 1;
};
Term slice(Term x, const std::vector<Stretch>& stretches);
Terms split_evenly(Term x, int64_t axis, int64_t count);
// A size of -1 takes the rest.
Terms split(Term x, int64_t axis, const Ints& sizes);

// The pads are those before each axis, then those after. `fill` may be left out, for 0.
Term pad(Term x, const Ints& pads, Term fill = {}, const std::string& mode = "constant");
// The same, on the axes after batch and channels.
Term pad_spatial(Term x, const Ints& pads, Term fill = {});
// Such pads, from a list that has both of one axis, then both of the next.
Ints pads_from_pairs(const Ints& pairs);

}  // namespace onnxhone::importers
