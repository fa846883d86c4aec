"""Where onnxruntime goes against the spec or ONNX's conformance data."""

from __future__ import annotations

import numpy as np

from ..compare import Difference, agreement
from ..dice import float_info, is_float, limits
from ..draw import Draw
from .case import Case, Excused, either_special, within


def masks_special(d: Draw) -> bool:
    is_masked = d["is_causal"] or d["attn_mask"] is not None or d["nonpad_kv_seqlen"] is not None
    tokens = (d[name] for name in ("Q", "K", "V", "past_key", "past_value") if d[name] is not None)
    return bool(is_masked) and not all(np.isfinite(tensor).all() for tensor in tokens)


def hides_with_least_number(d: Draw, x: Difference) -> Excused:
    is_least = x.theirs < limits(d.dtype())[0] / 2
    return np.asarray((d["qk_matmul_output_mode"] == 2) & (x.ours == -np.inf) & is_least)


def is_dilated(d: Draw) -> bool:
    return any(step > 1 for step in d["dilations"] or [])


def numpy_agrees(d: Draw, x: Difference) -> bool:
    return np.allclose(x.ours, getattr(np, d.op.lower())(d[0][x.places]), rtol=2**-51, atol=0)


def numpy_transform(d: Draw) -> np.ndarray:
    x = d[0].astype(float) @ np.array([1, 1j])[: d[0].shape[-1]]
    if d.op == "STFT":
        window = np.ones(d["frame_length"]) if d["window"] is None else d["window"]
        x = np.lib.stride_tricks.sliding_window_view(x, len(window), -1)[:, :: d["frame_step"]] * window
    axis = 2 if d.op == "STFT" else (-2 if d["axis"] is None else int(d["axis"])) % d[0].ndim
    length = None if d["dft_length"] is None else int(d["dft_length"])
    if d["inverse"] and d["onesided"]:
        return np.fft.irfft(x, length, axis)[..., None]
    y = (
        np.fft.rfft(x.real, length, axis)
        if d["onesided"]
        else (np.fft.ifft if d["inverse"] else np.fft.fft)(x, length, axis)
    )
    return np.stack([y.real, y.imag], -1)


def transform_is_coarse(d: Draw, x: Difference) -> Excused:
    return agreement(d, numpy_transform(d)[x.places].astype(x.ours.dtype), x.ours)


def ends_at_greatest_going_back(d: Draw, x: Difference) -> bool:
    return d["steps"] is not None and any((d["steps"] < 0) & np.isin(d["ends"], [2**31 - 1, 2**63 - 1]))


def keeps_length_of_scaled_axis(d: Draw, x: Difference) -> bool:
    kept = np.equal(x.places.shape, d[0].shape)[d["axes"] or slice(None)]
    return any(kept & (scales(d, x) != 1))


def scales(d: Draw, x: Difference) -> np.ndarray:
    """Of the axes that a Resize names."""
    if d["scales"] is not None and len(d["scales"]):
        return np.asarray(d["scales"])
    return np.asarray(np.divide(x.places.shape, d[0].shape)[d["axes"] or slice(None)])


def mapping(d: Draw) -> str | None:
    return d.attributes.get("coordinate_transformation_mode")


def crops_unscaled_axis(d: Draw, x: Difference) -> bool:
    if mapping(d) != "tf_crop_and_resize":
        return False
    starts, ends = d["roi"].reshape(2, -1)
    return any((scales(d, x) == 1) & ((starts != 0) | (ends != 1)))


def aligns_fractional_length(d: Draw, x: Difference) -> bool:
    lengths = np.array(d[0].shape)[d["axes"] or slice(None)] * scales(d, x)
    return mapping(d) == "align_corners" and d["sizes"] is None and any(lengths % 1)


def copies_input(d: Draw, x: Difference) -> bool:
    return x.places.shape == d[0].shape and np.array_equal(x.theirs, d[0][x.places], equal_nan=True)


def shrinks_in_float32(d: Draw, x: Difference) -> Excused:
    given = d[0][x.places].astype(np.float32)
    rounded = given - np.sign(given) * np.float32(d["bias"])
    if is_float(d.dtype()):
        return d.dtype() == np.float64 and x.theirs == rounded
    overflows = rounded.astype(float) >= limits(d.dtype())[1]
    return d.dtype().itemsize >= 4 and (x.theirs == np.trunc(rounded)) | overflows


def divides_in_float32(d: Draw, x: Difference) -> Excused:
    step = (0, float(float_info(x.ours.dtype).eps)) if is_float(x.ours.dtype) else (1, 2**-10)
    return d.dtype(1) == np.float16 and within(x, *step)


def is_grown(d: Draw, x: Difference) -> bool:
    strides, pads = d["strides"] or 1, (d["pads"] or [0])[: d[0].ndim - 2]
    least = (np.array(d[0].shape[2:]) - 1) * strides + d["kernel_shape"] - pads
    return any(x.places.shape[2:] > least)


CASES = [
    Case(
        "Attention",
        "values",
        "`is_causal`, with one query and several new keys after a past",
        "It hides no key",
        lambda d, x: d["is_causal"] and d[4] is not None and d[0].shape[-2] == 1 < d[1].shape[-2],
    ),
    Case(
        "Attention",
        "values",
        "The recorded scores of hidden keys",
        "It adds the least finite number, not -∞",
        hides_with_least_number,
    ),
    Case(
        "Attention",
        "values",
        "A NaN or an infinity behind a mask",
        "It weighs the values by 0 for a query that sees no key, and may skip a hidden key",
        lambda d, x: masks_special(d) and either_special(x),
    ),
    Case(
        "AveragePool LpPool MaxPool",
        "shape values error",
        "SAME padding with dilations",
        "It pads for the kernel without its dilations",
        lambda d, x: "SAME" in d["auto_pad"] and is_dilated(d),
    ),
    Case(
        "Cast CastLike QuantizeLinear",
        "values",
        "An overflow of float8e5m2 without `saturate`",
        "It may return NaN; the spec says infinity",
        lambda d, x: x.ours.dtype.name == "float8_e5m2" and np.isinf(x.ours) & np.isnan(x.theirs),
    ),
    Case(
        "CastLike",
        "values",
        "A `round_mode` other than `up`",
        "ONNX's function body does not pass it on",
        lambda d, x: d["round_mode"] not in (None, "up"),
    ),
    Case(
        "Col2Im",
        "values",
        "Dilations, in one or three dimensions",
        "It reads the wrong columns. `onnx.reference` agrees with us",
        lambda d, x: is_dilated(d) and len(d[1]) != 2,
    ),
    Case(
        "Cos Sin",
        "values",
        "float64, near a zero",
        "Its error is a few ulps of 1, not of the result. NumPy agrees with us",
        lambda d, x: d.dtype() == np.float64 and numpy_agrees(d, x) and within(x, absolute=2**-49),
    ),
    Case(
        "DFT STFT",
        "values",
        "NumPy's transform agrees with us",
        "It scales by a float32 even in float64, and loses digits on long signals",
        transform_is_coarse,
    ),
    Case(
        "Dropout",
        "values",
        "The mask, before opset 12",
        "It is all false, though nothing is dropped",
        lambda d, x: x.output == 1 and d.opset < 12 and not x.theirs.any(),
    ),
    Case(
        "Gather",
        "values",
        "Slices of several strings",
        "It copies only the first string of each",
        lambda d, x: d.dtype().kind == "O" and all(x.theirs == ""),
    ),
    Case(
        "MatMulInteger QLinearMatMul",
        "values",
        "The summed axis is empty",
        "It leaves the result unwritten",
        lambda d, x: d[0].shape[-1] == 0,
    ),
    Case(
        "MaxUnpool",
        "values",
        "`output_shape` is larger than the inferred shape",
        "It counts the indices through `output_shape`; the conformance data, through the inferred shape",
        is_grown,
    ),
    Case(
        "NonZero",
        "shape",
        "A scalar",
        "It returns the shape [1, N]; the spec says [0, N]",
        lambda d, x: d[0].ndim == 0,
    ),
    Case(
        "QuantizeLinear",
        "values",
        "A float16 scale, and results a step or a float16 ulp apart",
        "It divides in float32; the spec divides in the type of the scale",
        divides_in_float32,
    ),
    Case(
        "ReduceLogSumExp",
        "values",
        "Integers",
        "It truncates each exponential before the sum",
        lambda d, x: not is_float(d.dtype()) and within(x, absolute=np.log(max(d[0].size, 1)) + 1),
    ),
    Case(
        "Resize Upsample",
        "values",
        "The shape does not change",
        "It copies the input, whatever the scales and the region",
        copies_input,
    ),
    Case(
        "Resize",
        "values",
        "`tf_crop_and_resize` crops an axis whose scale is 1",
        "It does not crop that axis",
        crops_unscaled_axis,
    ),
    Case(
        "Resize",
        "values",
        "`align_corners` with a scale that gives a fractional length",
        "It rounds the length down first; the conformance data does not",
        aligns_fractional_length,
    ),
    Case(
        "Resize",
        "shape values",
        "Negative `axes` with a `keep_aspect_ratio_policy`",
        "It leaves those axes out of the policy",
        lambda d, x: min(d["axes"] or [0]) < 0 and d["keep_aspect_ratio_policy"] != "stretch",
    ),
    Case(
        "Resize",
        "values",
        "`antialias` on int8",
        "It filters the bytes as uint8",
        lambda d, x: d["antialias"] == 1 and d.dtype() == np.int8 and (d[0] < 0).any(),
    ),
    Case(
        "Resize",
        "values",
        "`antialias`, and a scale other than 1 keeps an axis's length",
        "It skips that axis",
        lambda d, x: d["antialias"] == 1 and keeps_length_of_scaled_axis(d, x),
    ),
    Case(
        "Scan",
        "values",
        "No steps, at opset 8",
        "It leaves the final state unwritten",
        lambda d, x: d.opset == 8 and d[2].shape[1] == 0,
    ),
    Case(
        "Shrink",
        "values",
        "float64, and large integers",
        "It computes in float32",
        shrinks_in_float32,
    ),
    Case(
        "Slice",
        "shape",
        "A negative step, and the greatest integer as the end",
        "It slices to the start of the axis; the spec clamps the end, which leaves nothing",
        ends_at_greatest_going_back,
    ),
    Case(
        "SplitToSequence",
        "shape",
        "A scalar `split` with `keepdims` 0",
        "It drops the axis; the spec ignores `keepdims` when `split` is given",
        lambda d, x: d["split"] is not None and d["split"].ndim == 0 and not d["keepdims"],
    ),
    Case(
        "Where",
        "values",
        "-0 is chosen",
        "It returns 0",
        lambda d, x: (x.theirs == 0) & (x.ours == 0) & np.signbit(x.ours),
    ),
]
