"""The differences that are not faults of ours. A crash is never among them."""

from __future__ import annotations

import numpy as np

from ..compare import Difference
from ..draw import Draw
from . import departures, left_open
from .case import Case

CASES = [*departures.CASES, *left_open.CASES]


def case_of(draw: Draw, difference: Difference) -> Case | None:
    """Several cases may each excuse some of the elements. The one that excuses the last is returned."""
    excused = np.array(False)
    for case in CASES:
        if draw.op in case.ops.split() and difference.kind in case.kinds.split():
            with np.errstate(all="ignore"):
                excused = excused | case.holds(draw, difference)
            if excused.all():
                return case
    return None
