"""How far two right results of an operation may lie apart."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerance:
    """|ours - theirs| <= ulps * epsilon * max(|theirs|, magnitude).

    Integers, booleans and text must be equal. Both sides compute the 16-bit floats in float32, so for those
    epsilon is float32's, and one last rounding is added.
    """

    ulps: float
    magnitude: float = 0  # Of the terms that may cancel. A recipe that knows them raises it.
    signed_zeros: bool = False


# Moved data, and the operations that IEEE 754 defines to the bit.
BITWISE = Tolerance(0, signed_zeros=True)
# A choice among the operands, which may fall on either of 0 and -0.
EQUAL = Tolerance(0)
# A function of one element, which each side gets to within 4 ulps.
FUNCTION = Tolerance(8)
# The same, where the formula adds terms of the order of 1, as in exp(x) - 1.
FORMULA = Tolerance(8, 1)
# A sum in any order. The recipe gives the magnitude: with operands of the order of 1, the number of terms.
SUM = Tolerance(8, 1)
# Sums that feed functions that feed sums.
CHAIN = Tolerance(32, 1)
# Random results, of which only the type and the shape can agree.
RANDOM = Tolerance(float("inf"))
