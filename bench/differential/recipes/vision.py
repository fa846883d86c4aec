"""Operators that sample images, and those of detectors.

A coordinate is rounded in proportion to its size, and the sample with it. So the magnitude follows the
longest axis.
"""

from __future__ import annotations

import math

import numpy as np

from ..draw import FLOAT32, Draw, Recipe
from ..tolerance import CHAIN, EQUAL, SUM
from .window import window


def resize_options(d: Draw, count: int) -> None:
    mappings = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
    mappings += ["tf_half_pixel_for_nn"] * (d.opset < 13) + ["half_pixel_symmetric"] * (d.opset >= 19)
    if d.option("coordinate_transformation_mode", *mappings) == "tf_crop_and_resize":
        kept = max(0, count - 2) if d["axes"] is None else 0
        starts, ends = ([d.between(low, low + 4) / 8 for _ in range(count - kept)] for low in (-1, 5))
        d.give(1, [0] * kept + starts + [1] * kept + ends, FLOAT32)
        d.option("extrapolation_value", 3.0)
    elif d.opset < 13:
        d.give(1, [], FLOAT32)
    if d["mode"] == "nearest":
        d.option("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    else:
        d.option("antialias", 0, 0, 1)
    if d["mode"] == "cubic":
        d.tolerance = CHAIN  # Each weight is itself a sum of terms that cancel.
        d.option("cubic_coeff_a", -0.5)
        d.option("exclude_outside", 0, 1)


def resize(d: Draw) -> None:
    mode = d.option("mode", "nearest", "linear", *(["cubic"] if d.opset >= 11 else []))
    rank = (
        d.pick(2, 4, 4) if mode == "cubic" else d.pick(2, 3, 4, 4, 5) if mode == "linear" else d.between(1, 5)
    )
    if mode != "nearest" and d.chance(0.7):
        d.types[d.parameter(0)] = FLOAT32
    shape = d.data(0, [d.size(1) + d.between(0, 3) * (i >= rank - 2) for i in range(rank)]).shape
    changed = list(range(2 if rank > 3 else 0, rank))
    axes = list(range(rank))
    if d.has("axes") and d.chance(0.4):
        axes = d.pick(changed, changed[::-1])
        d.set("axes", [d.signed(axis, rank) for axis in axes])
    if d.opset >= 11:
        resize_options(d, len(axes))
    if d.has("sizes") and d.chance():
        d.set("sizes", [d.between(1, 9) if axis in changed else shape[axis] for axis in axes])
        if axes != list(range(rank)) or rank == 2:
            d.option("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
        if d.opset < 13:
            d.set("scales", [])
    else:
        factors = [1.0, 1.25, 1.5, 2.0, 3.0, 1.7] + [0.5, 0.75, 0.6] * (d.op == "Resize")
        d.set("scales", [d.pick(*factors) if axis in changed else 1.0 for axis in axes])
    d.magnitude = 2 * max(shape)


def grid_sample(d: Draw) -> None:
    rank = 2 if d.opset < 20 else d.pick(2, 2, 3)
    x = d.data(0, [d.size(), d.size(), *d.shape(rank, rank, least=1)])
    shape = [len(x), *d.shape(rank, rank), rank]
    d.tie(1, 0)
    d.give(1, d.integers(shape, -12, 12) / 8 if d.chance() else d.uniform(shape, -1, 1) * d.pick(1, 4))
    d.option("mode", "nearest", *(["bilinear", "bicubic"] if d.opset < 20 else ["linear", "cubic"]))
    d.option("padding_mode", "zeros", "border", "reflection")
    d.option("align_corners", 0, 1)
    d.magnitude = 4 * max(x.shape[2:])


def affine_grid(d: Draw) -> None:
    rank, n = d.between(2, 3), d.size()
    d.data(0, [n, rank, rank + 1])
    d.give(1, [n, d.size(1), *d.shape(rank, rank, least=1)])
    d.option("align_corners", 0, 1)
    d.magnitude = rank + 1


def boxes(d: Draw, shape: list[int]) -> np.ndarray:
    """Two corners each, which may lie outside an image."""
    first = d.integers([*shape, 2], -4, 16) / 4
    return np.concatenate([first, first + d.integers([*shape, 2], 0, 16) / 4], -1)


def roi(d: Draw) -> None:
    x, count = d.data(0, [d.size(1), d.size(1), d.size(3), d.size(3)]), d.size()
    images = d.integers([count], 0, len(x) - 1)
    d.option("spatial_scale", 0.5, 2.0)
    d.magnitude = 2 * max(x.shape[2:])
    if d.op == "MaxRoiPool":
        d.give(1, np.column_stack([images, boxes(d, [count])]))
        d.set("pooled_shape", d.several(2, 1, 3))
        return
    d.give(1, boxes(d, [count]))
    d.give(2, images)
    d.option("mode", "avg", "max")
    d.option("output_height", 2, 3)
    d.option("output_width", 2, 4)
    d.option("sampling_ratio", 0, 1, 2)
    d.option("coordinate_transformation_mode", "half_pixel", "output_half_pixel")


def suppression(d: Draw) -> None:
    batch, classes, count = d.size(), d.size(), 2 * d.size()
    corners = boxes(d, [batch, count])
    centered = d.option("center_point_box", 0, 1)
    d.give(0, corners if centered or d.chance() else corners[..., [2, 1, 0, 3]])
    d.data(1, [batch, classes, count])
    d.option("max_output_boxes_per_class", [0], [2], [100], 3)
    d.option("iou_threshold", [0.0], [0.25], [0.5], 1.0)
    d.option("score_threshold", [0.0], 0.5)


def deform_conv(d: Draw) -> None:
    w, n, outputs = window(d, 2), d.size(), d.size(1)
    groups, offset_groups = d.option("group", 1, 2), d.option("offset_group", 1, 2)
    inputs, taps = offset_groups * d.between(1, 2), offset_groups * math.prod(w.kernel)
    d.data(0, [n, groups * inputs, *w.sizes])
    d.data(1, [groups * outputs, inputs, *w.kernel])
    d.give(2, d.integers([n, 2 * taps, *w.places], -16, 16) / 8)
    d.option("B", d.values(d.dtype(), [groups * outputs]))
    d.option("mask", d.uniform([n, taps, *w.places], 0, 1))
    d.option("kernel_shape", w.kernel)
    d.magnitude = inputs * taps + 1


TABLE = {
    "Resize": Recipe(resize, SUM, 10),
    "Upsample": Recipe(resize, SUM),
    "GridSample": Recipe(grid_sample, SUM, 3),
    "AffineGrid": Recipe(affine_grid, SUM),
    "RoiAlign": Recipe(roi, SUM, 2),
    "MaxRoiPool": Recipe(roi, EQUAL),
    "NonMaxSuppression": Recipe(suppression, EQUAL, 2),
    "DeformConv": Recipe(deform_conv, SUM, 2),
}
