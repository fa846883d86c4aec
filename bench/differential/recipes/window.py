"""The sliding window that convolutions and pools share."""

from __future__ import annotations

from dataclasses import dataclass

from ..draw import Draw


@dataclass(frozen=True)
class Window:
    sizes: list[int]  # Of the input's spatial axes.
    kernel: list[int]
    places: list[int]  # How often the window fits along each axis, given explicit pads.


def reaches(d: Draw, kernel: list[int]) -> list[int]:
    return [(k - 1) * step + 1 for k, step in zip(kernel, d["dilations"] or [1] * len(kernel), strict=True)]


def window(d: Draw, rank: int) -> Window:
    """Sets the strides, the dilations and the padding. The window nearly always fits the padded input."""
    kernel = d.several(rank, 1, 3 if rank > 1 else 5)
    strides = d.option("strides", d.several(rank, 1, 3), [1] * rank, [2] * rank) or [1] * rank
    if d.has("dilations"):
        d.option("dilations", d.several(rank, 1, 3), [1] * rank)
    pads = [0] * 2 * rank
    if d.has("auto_pad") and d.chance(0.35):
        d.set("auto_pad", d.pick("SAME_UPPER", "SAME_LOWER", "VALID", "NOTSET"))
    else:
        pads = d.option("pads", [d.between(0, k - 1 if "Pool" in d.op else 2) for k in kernel * 2]) or pads
    # The size at which the window just fits.
    least = [reach - pads[i] - pads[rank + i] for i, reach in enumerate(reaches(d, kernel))]
    sizes = [max(1, n - 1 + d.size(1) + d.between(0, 3) - 2 * d.chance(0.03)) for n in least]
    places = [max(0, (size - n) // stride + 1) for size, n, stride in zip(sizes, least, strides, strict=True)]
    return Window(sizes, kernel, places)
