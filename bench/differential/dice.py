"""Seeded choices of sizes, axes and tensors."""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

import ml_dtypes
import numpy as np

T = TypeVar("T")
Shape = Sequence[int]

WORDS = ["", "a", "A", "b", "ab", "a b", " b  a ", "Monday", "x-y--z", "über", "ÄÖ", "日本"]


@cache
def is_float(dtype: np.dtype) -> bool:
    return "float" in dtype.name


def float_info(dtype: np.dtype) -> Any:
    """Also for the types that NumPy lacks."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


@cache
def limits(dtype: np.dtype) -> tuple[float, float]:
    """The least and the greatest finite value."""
    if is_float(dtype):
        return float(float_info(dtype).min), float(float_info(dtype).max)
    if dtype.kind == "b":
        return 0, 1
    info = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    return int(info.min), int(info.max)


class Dice:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.arrays = np.random.default_rng(self.random.getrandbits(64))
        # These hold for a whole draw, so that most draws have neither and no listed case can excuse them.
        self.with_empty = self.chance(0.12)
        self.with_special = self.chance(0.2)
        self.long_axes_left = int(self.chance(0.3))

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def size(self, least: int = 0) -> int:
        """Mostly small. One axis of a draw may be long enough for whole vectors and a tail."""
        if least == 0 and self.with_empty and self.chance(0.35):
            return 0
        if self.long_axes_left and self.chance(0.35):
            self.long_axes_left -= 1
            return self.between(max(least, 7), max(least, 70))
        return max(least, 1) + self.between(0, 3)

    def shape(self, low: int = 0, high: int = 4, least: int = 0) -> list[int]:
        """Of a rank from `low` to `high`."""
        return [self.size(least) for _ in range(self.between(low, high))]

    def narrowed(self, shape: Shape, keep_rank: bool = False) -> list[int]:
        """A shape that broadcasts to `shape`."""
        start = 0 if keep_rank or self.chance() else self.between(0, len(shape))
        return [1 if self.chance(0.25) else size for size in shape[start:]]

    def permutation(self, count: int) -> list[int]:
        return self.random.sample(range(count), count)

    def integers(self, shape: Shape, low: int, high: int) -> np.ndarray:
        """Both ends are included."""
        kind = np.uint64 if high >= 2**63 else np.int64
        return np.asarray(self.arrays.integers(low, max(low, high), shape, kind, endpoint=True))

    def uniform(self, shape: Shape, low: float, high: float) -> np.ndarray:
        return np.asarray(self.arrays.uniform(low, high, shape))

    def among(self, shape: Shape, choices: Sequence[object], dtype: np.dtype | type = float) -> np.ndarray:
        return np.array(np.array(choices, dtype)[self.integers(shape, 0, len(choices) - 1)], dtype)

    def sprinkled(self, values: np.ndarray, choices: Sequence[float]) -> np.ndarray:
        places = self.uniform(values.shape, 0, 1) < self.pick(0.03, 0.3)
        return np.where(places, self.among(values.shape, choices, values.dtype), values)

    def values(self, dtype: np.dtype, shape: Shape, wide: bool = False) -> np.ndarray:
        """Of the order of 1, at times with ties. `wide` ones may have any magnitude that the type holds."""
        if dtype.kind == "O":
            return self.among(shape, WORDS, object)
        low, high = limits(dtype)
        wide = wide and self.chance(0.4)
        if not is_float(dtype):
            if not wide:
                return self.integers(shape, int(max(low, -5)), int(min(high, 5))).astype(dtype)
            values = self.integers(shape, int(low), int(high))
            return self.sprinkled(values, [low, high, 0, 1]).astype(dtype)
        values = self.integers(shape, -6, 6) / 2 if self.chance(0.25) else self.arrays.normal(size=shape)
        if wide:
            reach = self.pick(4, 8, int(np.log2(high)))
            values = np.clip(values * 2 ** self.uniform(shape, -reach, reach), low, high)
        if self.with_special:
            values = self.sprinkled(np.asarray(values), [np.nan, np.inf, -np.inf, 0.0, -0.0])
        return np.asarray(values).astype(dtype)
