"""`optimize` on the corpus, without and with verification, against onnxruntime's optimizer."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from . import markdown, processes
from .processes import UNVERIFIED
from .samples import OURS, REFERENCE, Results, Series, Sides, alternate, side_names
from .section import Section, Setup, Target


def measure(setup: Setup) -> Iterator[tuple[str, Sides]]:
    for model in setup.models():
        processes.warm(model)
        sides = {
            side: partial(processes.optimize, processes.tool(side), model)
            for side in (UNVERIFIED, OURS, REFERENCE, "copy", *setup.peers)
        }
        yield model.stem, alternate(sides, setup.rounds)


def targets(results: Results) -> list[Target]:
    def row(what: str, side: str, unit: str, limit: float) -> Target:
        ratios = {name: Series.of_ratios(results, name, REFERENCE, unit) for name in side_names(results)}
        peers = [f"{REFERENCE} 1 ({markdown.mean(Series.of(results, REFERENCE, unit))} {unit})"]
        peers += [
            f"{n} {markdown.mean(r)}" for n, r in ratios.items() if n not in (UNVERIFIED, OURS, REFERENCE)
        ]
        ours = ratios[side]
        measured = f"{markdown.mean(ours)} ({markdown.number(Series.of(results, side, unit).mean())} {unit})"
        return Target(what, measured, f"At most {limit}", ours.at_most(ours.mean(), limit), ", ".join(peers))

    return [
        row("`optimize --no-verify`: time, over that of onnxruntime's optimizer", UNVERIFIED, "s", 0.25),
        row("`optimize --no-verify`: peak memory, likewise", UNVERIFIED, "MB", 0.5),
        row("`optimize` with verification: time, likewise", OURS, "s", 1.5),
    ]


def details(results: Results) -> str:
    return "\n\n".join(
        markdown.series_table(corner, {side: Series.of(results, side, unit) for side in side_names(results)})
        for corner, unit in (("Time, s", "s"), ("Peak memory, MB", "MB"))
    )


SECTION = Section("optimizer", "The optimizer", measure, targets, details)
