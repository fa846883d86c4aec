"""Custom operators."""

from __future__ import annotations

import atexit
from collections.abc import Callable
from typing import Any

from . import _core

registered: set[tuple[str, str]] = set()


def register_operator(
    domain: str,
    name: str,
    kernel: Callable[..., Any],
    shape_rule: Callable[..., Any] | None = None,
    *,
    is_random: bool = False,
) -> None:
    """Adds an operator for the whole process. It then runs, folds and verifies like the built-in ones.

    `kernel(*inputs, **attributes)` gets read-only arrays, with None for an input that is left out. It returns
    an array, or a tuple of them. To measure rounding, verification also calls it with float64 for all floats.

    `shape_rule(*inputs, **attributes)` gets a pair (dtype, shape) for each input, and returns such a pair, or
    a list of them. A size is a number, a str for a symbolic size of an input, or None if it is not known.
    Without a rule, the results have the types that the model declares.

    With `is_random`, two runs on the same inputs may differ, so the operator is neither folded nor merged.
    """
    from ._callbacks import kernel_callback, rule_callback

    if not callable(kernel) or not (shape_rule is None or callable(shape_rule)):
        raise TypeError("a kernel and a shape rule must be callable")
    rule = None if shape_rule is None else rule_callback(shape_rule)
    _core.register_operator(domain, name, kernel_callback(kernel), rule, is_random)
    registered.add((domain, name))


def unregister_operator(domain: str, name: str) -> None:
    """Makes a custom operator unknown again."""
    _core.unregister_operator(domain, name)
    registered.remove((domain, name))


@atexit.register
def unregister_all() -> None:
    """The compiled module outlives the interpreter, and must not hold its functions then."""
    for domain, name in list(registered):
        unregister_operator(domain, name)
