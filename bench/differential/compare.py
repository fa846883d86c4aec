"""Compares the type, the shape and the values of two results."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .dice import float_info, is_float
from .draw import Draw
from .tolerance import RANDOM


@dataclass(frozen=True)
class Difference:
    kind: Literal["crash", "error", "type", "shape", "values"]
    text: str
    output: int = 0
    # For values: where they differ, and the elements at those places.
    places: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    theirs: np.ndarray = field(default_factory=lambda: np.empty(0))
    ours: np.ndarray = field(default_factory=lambda: np.empty(0))


def agreement(draw: Draw, theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    want, got = theirs.astype(float), ours.astype(float)
    same = want == got
    if draw.tolerance.signed_zeros:
        same &= np.signbit(want) == np.signbit(got)
    if draw.tolerance.ulps:
        stored = float_info(theirs.dtype)
        computed = np.finfo(np.float64 if stored.bits == 64 else np.float32)
        scale = np.maximum(np.abs(want), draw.magnitude)
        # Underflow may be gradual or not.
        bound = draw.tolerance.ulps * float(computed.eps) * scale + float(computed.tiny)
        if stored.bits < 32:
            bound += float(stored.eps) * np.maximum(np.abs(want), float(stored.tiny))
        same |= np.isfinite(want) & (np.abs(want - got) <= bound)
    return np.asarray(same | (np.isnan(want) & np.isnan(got)))


def differences(draw: Draw, theirs: Any, ours: Any, output: int) -> Iterator[Difference]:
    if type(theirs) is not type(ours):
        yield Difference("type", f"{type(ours).__name__}, not {type(theirs).__name__}", output)
    elif isinstance(theirs, list):
        if len(theirs) != len(ours):
            yield Difference("shape", f"{len(ours)} tensors, not {len(theirs)}", output)
        for want, got in zip(theirs, ours, strict=False):
            yield from differences(draw, want, got, output)
    elif theirs is None:
        return
    elif theirs.dtype != ours.dtype:
        yield Difference("type", f"{ours.dtype}, not {theirs.dtype}", output)
    elif theirs.shape != ours.shape:
        yield Difference("shape", f"{list(ours.shape)}, not {list(theirs.shape)}", output)
    elif draw.tolerance is not RANDOM:
        with np.errstate(all="ignore"):
            same = agreement(draw, theirs, ours) if is_float(theirs.dtype) else np.asarray(theirs == ours)
        if not same.all():
            want, got = theirs[~same], ours[~same]
            first = f"{got[:1].tolist()[0]!r}, not {want[:1].tolist()[0]!r} at {np.flatnonzero(~same)[0]}"
            yield Difference(
                "values", f"{want.size} of {same.size} differ: {first}", output, ~same, want, got
            )
