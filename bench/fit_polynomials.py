"""Derives the coefficients in kernels/tuned/isa/elementary.h.

Each polynomial has nearly the least weighted maximum error on its interval: Lawson's iteration of
least-squares fits, at 50 digits. It needs mpmath, which the build does not.
"""

from collections.abc import Callable
from typing import Any

from mpmath import mp  # type: ignore[import-not-found]

Function = Callable[[Any], Any]


def fit(name: str, function: Function, weight: Function, low: float, high: float, terms: int) -> None:
    count = 4 * terms
    points = [low + (high - low) * (1 + mp.cos(mp.pi * (i + 0.5) / count)) / 2 for i in range(count)]
    rows = [[weight(x) * x**power for power in reversed(range(terms))] for x in points]
    targets = [weight(x) * function(x) for x in points]
    emphasis = [mp.one] * count
    for _ in range(8):
        left = mp.matrix([[e * value for value in row] for e, row in zip(emphasis, rows, strict=True)]).T
        coefficients = mp.lu_solve(left * mp.matrix(rows), left * mp.matrix(targets))
        errors = [abs(error) for error in mp.matrix(rows) * coefficients - mp.matrix(targets)]
        emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors, strict=True)]
    print(f"{name}, error {float(max(errors)):.1e}: {{{', '.join(repr(float(c)) for c in coefficients)}}}")


def fit_all(exp_terms: int, erf_terms: int, erfc_terms: int, erf_limit: int) -> None:
    fit("exp", lambda r: (mp.expm1(r) - r) / r**2, abs, -0.3466, 0.3466, exp_terms)
    fit("erf", lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s) - 1, lambda _: 1, 0, 1, erf_terms)
    # An error in log(erfc) counts in proportion to erfc. The floor makes the far end saturate.
    floor = 64 * mp.erfc(erf_limit)
    fit(
        "erfc",
        lambda t: mp.log(mp.erfc(t + 1)),
        lambda t: mp.erfc(t + 1) + floor,
        0,
        erf_limit - 1,
        erfc_terms,
    )


if __name__ == "__main__":
    mp.dps = 50
    fit_all(exp_terms=5, erf_terms=7, erfc_terms=7, erf_limit=4)
    fit_all(exp_terms=11, erf_terms=12, erfc_terms=17, erf_limit=6)
