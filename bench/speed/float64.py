"""A run in float64, as verification makes one, against the same run in the model's own types."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from . import markdown, runs
from .samples import Results, Series, Sides, alternate
from .section import Section, Setup, Target

PRECISIONS = {"float32": "model", "float64": "float64"}


def measure(setup: Setup) -> Iterator[tuple[str, Sides]]:
    threads = max(setup.threads)
    for model, entry in setup.models().items():
        with runs.trial_of(model, entry) as trial:
            sides = {
                name: partial(trial.time_ours, model, threads, flag) for name, flag in PRECISIONS.items()
            }
            yield model.stem, alternate(sides, setup.rounds)


def ratios(results: Results) -> Series:
    return Series.of_ratios(results, "float64", "float32", "ms")


def targets(results: Results) -> list[Target]:
    series = ratios(results)
    met = series.at_most(series.mean(), 2.5)
    return [
        Target(
            "A float64 run, over the float32 run", markdown.mean_and_worst(series), "Mean at most 2.5", met
        )
    ]


def details(results: Results) -> str:
    times = {name: Series.of(results, name, "ms") for name in PRECISIONS}
    return markdown.series_table("Time, ms", {**times, "Ratio": ratios(results)})


SECTION = Section("float64", "Runs in float64", measure, targets, details)
