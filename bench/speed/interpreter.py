"""`bench` against onnxruntime: both on the graph as written, and each after its own optimizer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import corpus

from . import markdown, runs
from .samples import OURS, REFERENCE, Results, Sample, Series, Sides, alternate, side_names
from .section import Section, Setup, Target

WRITTEN, OPTIMIZED = "as written", "optimized"


def contest(graph: str, threads: int) -> str:
    return f"{graph}, {threads} thread{'s' * (threads != 1)}"


def side(runtime: str, contest_name: str) -> str:
    return f"{runtime}, {contest_name}"


def measure_model(model: Path, entry: corpus.Entry, setup: Setup) -> Sides:
    with runs.trial_of(model, entry) as trial:
        files = {WRITTEN: model, OPTIMIZED: trial.folder / "optimized.onnx"}
        expected = trial.outputs_of_onnxruntime(model)
        tolerance = entry.get("tolerance", corpus.DEFAULT_TOLERANCE)
        faults = {WRITTEN: trial.disagreement(model, expected, tolerance)}
        try:
            runs.call("optimize", model, "-o", files[OPTIMIZED], "--no-verify")
            faults[OPTIMIZED] = trial.disagreement(files[OPTIMIZED], expected, tolerance)
        except runs.Failure as failure:
            faults[OPTIMIZED] = str(failure)

        def ours(graph: str, threads: int) -> Sample:
            return Sample(fault=faults[graph]) if faults[graph] else trial.time_ours(files[graph], threads)

        sides: dict[str, Callable[[], Sample]] = {}
        for graph in files:
            for threads in setup.threads:
                name = contest(graph, threads)
                sides[side(OURS, name)] = partial(ours, graph, threads)
                sides[side(REFERENCE, name)] = partial(
                    trial.time_onnxruntime, model, threads, graph == OPTIMIZED
                )
        return alternate(sides, setup.rounds)


def measure(setup: Setup) -> Iterator[tuple[str, Sides]]:
    for model, entry in setup.models().items():
        yield model.stem, measure_model(model, entry, setup)


def ratios(results: Results) -> dict[str, Series]:
    """By contest."""
    names = dict.fromkeys(name.partition(", ")[2] for name in side_names(results))
    return {name: Series.of_ratios(results, side(OURS, name), side(REFERENCE, name), "ms") for name in names}


def targets(results: Results) -> list[Target]:
    rows = []
    for name, series in ratios(results).items():
        if name.startswith(WRITTEN):
            rival, target = "onnxruntime as written", "Mean at most 1.0; no model above 1.5"
            met = series.at_most(series.mean(), 1.0) and series.at_most(series.largest(), 1.5)
        else:
            rival, target = "onnxruntime with all its optimizations", "Mean at most 1.15"
            met = series.at_most(series.mean(), 1.15)
        peer = f"{REFERENCE} 1 ({markdown.mean(Series.of(results, side(REFERENCE, name), 'ms'))} ms)"
        rows.append(
            Target(f"`bench`, {name}, over {rival}", markdown.mean_and_worst(series), target, met, peer)
        )
    return rows


def details(results: Results) -> str:
    tables: dict[str, dict[str, Series]] = {WRITTEN: {}, OPTIMIZED: {}}
    for name, series in ratios(results).items():
        graph, _, threads = name.partition(", ")
        for runtime in (OURS, REFERENCE):
            tables[graph][side(runtime, threads)] = Series.of(results, side(runtime, name), "ms")
        tables[graph][side("Ratio", threads)] = series
    return "\n\n".join(
        markdown.series_table(f"{g.capitalize()}, ms", columns) for g, columns in tables.items()
    )


SECTION = Section("interpreter", "The interpreter", measure, targets, details)
