"""A kind of measurement: what it is given, and what it offers."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import corpus

from .samples import Results, Sides


@dataclass(frozen=True)
class Setup:
    # Builds the models when first called.
    models: Callable[[], dict[Path, corpus.Entry]]
    threads: list[int]
    rounds: int
    # Optimizers to measure beside onnxruntime's.
    peers: list[str]
    mnist: Path | None = None


@dataclass(frozen=True)
class Target:
    what: str
    measured: str
    target: str
    met: bool
    peers: str = ""


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    # Gives each case with its sides.
    measure: Callable[[Setup], Iterator[tuple[str, Sides]]]
    targets: Callable[[Results], list[Target]]
    # In Markdown.
    details: Callable[[Results], str]

    def run(self, setup: Setup) -> Results:
        results = {}
        for case, sides in self.measure(setup):
            print(f"measured {self.name}: {case}", file=sys.stderr, flush=True)
            results[case] = sides
        return results
