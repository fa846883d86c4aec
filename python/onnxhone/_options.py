"""The keyword arguments that several functions share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ._models import Path, is_path


class SizeOptions(TypedDict, total=False):
    dims: Mapping[str, int]
    input_shapes: Mapping[str, Sequence[int]]


class DrawOptions(TypedDict, total=False):
    ranges: Mapping[str, tuple[float, float]]
    seed: int
    threads: int


class RunOptions(SizeOptions, DrawOptions, total=False):
    pass


class InputOptions(RunOptions, total=False):
    inputs: Mapping[str, Any] | Path | None


class VerifyOptions(InputOptions, total=False):
    layers: bool
    scale_limits: float


class OptimizeOptions(VerifyOptions, total=False):
    profile: str
    opset: int | None
    only: Sequence[str]
    skip: Sequence[str]
    explain: bool
    rename: bool
    keep_io: bool
    freeze_initializers: bool
    max_growth: int | None
    verify: bool
    require_verified: bool
    repair: bool
    external_data: bool


class ImportOptions(DrawOptions, total=False):
    inputs: Mapping[str, Any] | Path | None
    dims: Mapping[str, int]
    profile: str
    opset: int | None
    verify: bool
    require_verified: bool
    scale_limits: float
    external_data: bool


def for_core(given: Mapping[str, Any], allowed: type, **others: Any) -> dict[str, Any]:
    """The options that the compiled module takes. `given` may have only the keys of the class `allowed`."""
    if unknown := sorted(given.keys() - allowed.__annotations__.keys()):
        known = ", ".join(allowed.__annotations__)
        raise TypeError(f"there is no option {unknown[0]!r} here. Besides the named ones, there are: {known}")
    options = {**given, **others, "bundle": None}
    options |= {key: names(options[key]) for key in ("only", "skip") if options.get(key) is not None}
    inputs = options.pop("inputs", None)
    if is_path(inputs):
        options["bundle"] = inputs
    elif isinstance(inputs, Mapping):
        from ._arrays import pack_feeds

        options["feeds"] = pack_feeds(inputs)
    elif inputs is not None:
        raise TypeError(f"inputs are a dict of arrays by name, or a path, not {type(inputs).__name__}")
    return options


def names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
