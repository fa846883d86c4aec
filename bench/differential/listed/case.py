"""A listed case, and the questions that its predicate may ask."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..compare import Difference
from ..draw import Draw

# For a whole difference, or for each of the elements that differ.
Excused = bool | np.ndarray


@dataclass(frozen=True)
class Case:
    """Excuses the named kinds of difference of the named operators, where its predicate holds."""

    ops: str
    kinds: str
    when: str
    reason: str  # "It" is onnxruntime.
    holds: Callable[[Draw, Difference], Excused]


def has_nan(d: Draw) -> bool:
    return bool(np.isnan(d.floats()).any())


def has_infinity(d: Draw) -> bool:
    return bool(np.isinf(d.floats()).any())


def has_special(d: Draw) -> bool:
    return not np.isfinite(d.floats()).all()


def either_special(x: Difference) -> Excused:
    return np.asarray(~np.isfinite(x.theirs) | ~np.isfinite(x.ours))


def within(x: Difference, absolute: float = 0, relative: float = 0) -> Excused:
    return np.asarray(np.isclose(x.theirs.astype(float), x.ours.astype(float), relative, absolute))


def agrees_in(precision: type[np.floating], d: Draw, x: Difference) -> Excused:
    """To a few ulps of a coarser type than the one in which we compute."""
    error = 4 * float(np.finfo(precision).eps)
    return within(x, absolute=error * d.magnitude, relative=error)
