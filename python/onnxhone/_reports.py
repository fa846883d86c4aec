from __future__ import annotations

import html
import json
from collections.abc import Iterator, KeysView
from typing import Any, Literal


class Report:
    """What a command found. It prints as the command does.

    The keys of the command's JSON report are both attributes and items.
    """

    notes: list[str]

    def __init__(self, json_text: str, text: str) -> None:
        self._json = json_text
        self._text = text.rstrip("\n")
        self._fields: dict[str, Any] = json.loads(json_text)
        vars(self).update(self._fields)

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def keys(self) -> KeysView[str]:
        return self._fields.keys()

    def to_json(self) -> str:
        """What the command's --json writes."""
        return self._json

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._text)}</pre>"


class VerifyReport(Report):
    """A report with a verdict. As a condition, it is true only if that is "equal"."""

    verdict: Literal["equal", "different", "not_checked"]
    reason: str | None
    max_absolute_error: float | None
    max_relative_error: float | None
    error_ratio: float | None
    first_difference: dict[str, Any] | None

    def __bool__(self) -> bool:
        return self.verdict == "equal"


class OptimizeReport(VerifyReport):
    """The verdict on an optimization, and what it changed."""

    ops_before: dict[str, int]
    ops_after: dict[str, int]
    rewrites: dict[str, int]
