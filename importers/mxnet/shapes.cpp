// Operators that move elements.
#include "importers/mxnet/family.h"
#include "importers/mxnet/reader.h"

namespace onnxhone::importers::mxnet {
namespace {

// 0 copies a size, -1 is inferred, -2 copies the rest, -3 merges two, and -4 splits one into the two that
// follow.
Sizes apply_codes(const Terms& given, const Ints& codes) {
  Sizes sizes;
  size_t next = 0;
  const auto take = [&] {
    require(next < given.size(), "the shape ", codes, " needs more axes than the input has");
    return given[next++];
  };
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] == 0) {
      sizes.emplace_back(take());
    } else if (codes[i] == -2) {
      while (next < given.size()) sizes.emplace_back(take());
    } else if (codes[i] == -3) {
      const Term first = take();
      sizes.emplace_back(first * take());
    } else if (codes[i] == -4) {
      require(i + 2 < codes.size() && std::max(codes[i + 1], codes[i + 2]) > 0, "the shape ", codes,
              " is not valid");
      const Term whole = take();
      const int64_t a = codes[++i], b = codes[++i];
      sizes.push_back(a == -1 ? Size(whole / whole.ints({b})) : a);
      sizes.push_back(b == -1 ? Size(whole / whole.ints({a})) : b);
    } else {
      sizes.emplace_back(codes[i]);
      ++next;
    }
  }
  return sizes;
}

Results reshape_by_codes(Call& call) {
  const Term x = call.input(0);
  Ints codes = call.ints("shape", Ints{}), older = call.ints("target_shape", Ints{});
  const bool keeps_first = call.flag("keep_highest"), is_reversed = call.flag("reverse");
  if (codes.empty()) {
    require(!older.empty(), "it has no shape");
    std::ranges::replace(older, 0, -1);
    if (keeps_first) older[0] = 0;
    return reshape(x, {older.begin(), older.end()});
  }
  Terms given;
  for (const int64_t axis : count_up(x.rank())) given.push_back(size_of(x, axis));
  if (is_reversed) {
    std::ranges::reverse(given);
    std::ranges::reverse(codes);
  }
  Sizes sizes = apply_codes(given, codes);
  if (is_reversed) std::ranges::reverse(sizes);
  return reshape(x, sizes);
}

Results permute(Call& call) {
  const Term x = call.input(0);
  const Ints order = call.ints("axes", Ints{}), natural = count_up(x.rank());
  return transpose(x, order.empty() ? Ints(natural.rbegin(), natural.rend()) : order);
}

Results swap(Call& call) {
  return swap_axes(call.input(0), call.integer("dim1", 0), call.integer("dim2", 0));
}

Results expand_dims(Call& call) { return unsqueeze(call.input(0), {call.integer("axis")}); }

Results squeeze_axes(Call& call) {
  const Term x = call.input(0);
  Ints axes = call.ints("axis", Ints{});
  for (int64_t axis = 0; axis < x.rank() && !call.has("axis"); ++axis) {
    if (x.fixed_size(axis) == 1) axes.push_back(axis);
  }
  // MXNet has no scalars.
  return std::ssize(axes) == x.rank() ? reshape(x, {1}) : squeeze(x, axes);
}

Results concat_inputs(Call& call) { return concat(call.inputs(), call.integer("dim", 1)); }

Results split_channels(Call& call) {
  require(call.integer("num_outputs") == call.output_count(), "a result past num_outputs is read");
  const int64_t axis = call.integer("axis", 1);
  Terms parts = split_evenly(call.input(0), axis, call.output_count());
  if (call.flag("squeeze_axis")) {
    for (Term& part : parts) part = squeeze(part, {axis});
  }
  return parts;
}

// A list in which None may stand for a number.
std::vector<std::optional<int64_t>> bounds(Call& call, std::string_view name) {
  if (!find_setting<Strings>(call.layer().settings, name)) {
    const Ints numbers = call.ints(name, Ints{});
    return {numbers.begin(), numbers.end()};
  }
  std::vector<std::optional<int64_t>> numbers;
  for (const std::string& item : call.texts(name)) {
    const std::optional<Setting> parsed = parse_setting(item);
    const Ints* number = parsed ? std::get_if<Ints>(&*parsed) : nullptr;
    require(!parsed || (number && number->size() == 1), "the attribute ", quote(name), " holds ",
            quote(item));
    numbers.push_back(number ? std::optional(number->front()) : std::nullopt);
  }
  return numbers;
}

Results slice_ranges(Call& call) {
  const auto begin = bounds(call, "begin"), end = bounds(call, "end");
  auto steps = bounds(call, "step");
  require(begin.size() == end.size(), "its begin and end differ in length");
  steps.resize(begin.size());
  std::vector<Stretch> stretches;
  for (int64_t axis = 0; axis < std::ssize(begin); ++axis)
    stretches.push_back({axis, begin[axis], end[axis], steps[axis].value_or(1)});
  return slice(call.input(0), stretches);
}

Results slice_axis(Call& call) {
  return slice(call.input(0), call.integer("axis"), call.integer("begin"), call.integer("end", to_the_end));
}

Results slice_like(Call& call) {
  const Term x = call.input(0), reference = call.input(1);
  const Ints axes = call.ints("axes", Ints{});
  std::vector<Stretch> stretches;
  for (const int64_t axis : axes.empty() ? count_up(x.rank()) : resolve_axes(axes, x.rank()))
    stretches.push_back({axis, 0, size_of(reference, axis)});
  return slice(x, stretches);
}

// To the size of a second input, or to h_w.
Results crop(Call& call) {
  const Term x = call.input(0);
  const Ints offsets = call.per_axis("offset", 2, 0), fixed = call.per_axis("h_w", 2, 0);
  std::vector<Stretch> stretches;
  for (const int64_t axis : {2, 3}) {
    const Term size = call.input_count() > 1 ? size_of(call.input(1), axis) : x.ints({fixed[axis - 2]});
    const Term start = call.flag("center_crop") ? (size_of(x, axis) - size) / 2 : x.ints({offsets[axis - 2]});
    const Term end = start + size;
    require(!below(x.dim(axis), Size(end).known().value_or(0)), "the crop does not fit into axis ", axis);
    stretches.push_back({axis, start, end});
  }
  return slice(x, stretches);
}

Results pad_by_pairs(Call& call) {
  const Term x = call.input(0);
  const Ints pads = pads_from_pairs(call.ints("pad_width"));
  const std::string mode = call.choice("mode", {"constant", "edge", "reflect"});
  const Term fill = x.like(call.number("constant_value", 0));
  return pad(x, pads, mode == "constant" ? fill : Term(), mode);
}

}  // namespace

Converters shape_converters() {
  return {{{"Reshape", "reshape"}, reshape_by_codes},
          {{"Flatten", "flatten"}, unary<Op::Flatten>},
          {{"transpose"}, permute},
          {{"SwapAxis", "swapaxes"}, swap},
          {{"expand_dims"}, expand_dims},
          {{"squeeze"}, squeeze_axes},
          {{"Concat", "concat"}, concat_inputs, {"num_args"}},
          {{"SliceChannel", "split"}, split_channels},
          {{"slice"}, slice_ranges},
          {{"slice_axis"}, slice_axis},
          {{"slice_like"}, slice_like},
          {{"Crop"}, crop, {"num_args"}},
          {{"Pad", "pad"}, pad_by_pairs}};
}

}  // namespace onnxhone::importers::mxnet
