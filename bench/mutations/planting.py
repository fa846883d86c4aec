"""Makes the mutants of one model, and asks onnxruntime for the truth about each.

A model's folder holds the original and its optimized form, each with its weights in a file that its mutants
share. Every attempt leaves a record there, so that a later run needs no onnxruntime.
"""

from __future__ import annotations

import itertools
import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx

import corpus
import oracle

from . import graphs, recording
from .kinds import KINDS
from .recording import Recording
from .site import Site

# The order of turns gives a third each to the first two, and to the optimized model.
TURNS = ("kept", "renamed", "optimized", "kept", "renamed", "optimized_renamed")
VARIANTS = tuple(dict.fromkeys(TURNS))
ALLCLOSE_TOLERANCES = ((1e-4, 1e-5), (1e-2, 1e-3))
SMALL_SIZES = {"batch": 1, "sequence": 7, "past": 4, "total": 11, "height": 64, "width": 64}
MIN_EXTERNAL_BYTES = 4096
ATTEMPTS_PER_TURN = 3


@dataclass
class Fault:
    kind: str
    variant: str
    outcome: str  # planted, unchanged, unrunnable, or no_site
    description: str = ""
    change: float = 0  # the largest change of the node's result, over that result's largest magnitude
    right_values: list[str] = field(default_factory=list)
    found_by_allclose: list[bool] = field(default_factory=list)


@dataclass(frozen=True)
class Attempt:
    fault: Fault
    original: Path
    mutant: Path
    dims: dict[str, int]


def store(source: Path, target: Path) -> None:
    model, partial, data = onnx.load(source), target.with_suffix(".partial"), target.with_suffix(".data")
    data.unlink(missing_ok=True)
    onnx.external_data_helper.convert_model_to_external_data(model, True, data.name, MIN_EXTERNAL_BYTES)
    onnx.save(model, partial, "protobuf")
    partial.replace(target)


def change(before: np.ndarray, after: np.ndarray) -> float:
    """Infinite for another shape, or where a number stops or starts being finite."""
    if before.shape != after.shape:
        return float("inf")
    old, new = before.astype(np.float64), after.astype(np.float64)
    differs = (old != new) & ~(np.isnan(old) & np.isnan(new))
    largest = np.nan_to_num(np.abs(new[differs] - old[differs]), nan=np.inf, posinf=np.inf).max(initial=0)
    return float(largest / (np.abs(old[np.isfinite(old)]).max(initial=0) or 1))


def allclose(expected: np.ndarray, actual: np.ndarray, rtol: float, atol: float) -> bool:
    return expected.shape == actual.shape and np.allclose(actual, expected, rtol, atol, equal_nan=True)


def carries_data(value: np.ndarray | None) -> bool:
    """Leaves out arithmetic on shapes and indices."""
    return value is not None and value.size > 1 and value.dtype.name not in ("int64", "int32", "bool")


class Planter:
    def __init__(self, source: Path, entry: corpus.Entry, cache: Path, seed: int) -> None:
        self.source, self.seed = source, seed
        self.dims = {name: SMALL_SIZES.get(name, size) for name, size in entry["dims"][0].items()}
        self.entry = entry | {"dims": [self.dims]}
        self.folder = cache / source.stem
        self.original_path = self.folder / "original.onnx"
        self.folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def original(self) -> Recording:
        if not self.original_path.exists():
            store(self.source, self.original_path)
        model = onnx.load(self.original_path, load_external_data=False)
        return Recording(self.original_path, next(corpus.feeds(model, self.entry)))

    @cached_property
    def optimized(self) -> Recording:
        path = self.folder / "optimized.onnx"
        if not path.exists():
            with tempfile.TemporaryDirectory() as folder:
                result = Path(folder, "out.onnx")
                line = oracle.command("onnxhone", self.source, result, ["--no-verify", "--threads", "1"])
                subprocess.run(line, check=True, capture_output=True)
                store(result, path)
        return Recording(path, self.original.feeds)

    def edits(self, base: Recording, kind: str, rng: random.Random) -> Iterator[tuple[int, graphs.Edit]]:
        nodes = base.model.graph.node
        for position in rng.sample(range(len(nodes)), len(nodes)):
            site = Site(base, nodes[position], rng)
            eligible = site.result not in base.constants and carries_data(base.values.get(site.result))
            if eligible and (edit := KINDS[kind](site)):
                yield position, edit

    def right_values(self, base: Recording, changed: Sequence[str], edit: graphs.Edit) -> list[str]:
        right = set(edit.overwritten) & set(base.positions) if base is self.original else set()
        for name in changed:
            counterparts = self.original.counterparts(base, name)
            right |= counterparts
            if edit.bypass or not counterparts:
                right |= self.original.nearest_after(base, name)
        return sorted(right, key=self.original.positions.__getitem__)

    def make(self, kind: str, variant: str, number: int, target: Path) -> Fault:
        base = self.optimized if variant.startswith("optimized") else self.original
        rng = random.Random(f"{self.seed} {self.source.stem} {kind} {variant}")
        if not (found := next(itertools.islice(self.edits(base, kind, rng), number, None), None)):
            return Fault(kind, variant, "no_site")
        position, edit = found
        node = base.model.graph.node[position]
        description = f'{node.op_type} "{node.output[0]}": {edit.description}'
        mutant = graphs.apply(base.model, position, edit)
        results = {name: edit.bypass or name for name in node.output if name}
        try:
            values = recording.run(mutant, self.folder, base.feeds, results.values())
        except Exception as error:  # The runtime has types of its own.
            return Fault(kind, variant, "unrunnable", f"{description}: {error}")
        changes = {old: change(base.values[old], values[new]) for old, new in results.items()}
        if not (changed := [name for name, size in changes.items() if size]):
            return Fault(kind, variant, "unchanged", description)
        if variant.endswith("renamed"):
            graphs.rename(mutant, rng)
        target.write_bytes(mutant.SerializeToString())
        pairs = [(self.original.values[name], values[name]) for name in base.outputs]
        noticed = [not all(allclose(*pair, *limits) for pair in pairs) for limits in ALLCLOSE_TOLERANCES]
        right = self.right_values(base, changed, edit)
        return Fault(kind, variant, "planted", description, max(changes.values()), right, noticed)

    def attempt(self, kind: str, variant: str, number: int) -> Attempt:
        mutant = self.folder / f"{kind}.{variant}.{self.seed}.{number}.onnx"
        record = mutant.with_suffix(".json")
        if not record.exists():
            record.write_text(json.dumps(asdict(self.make(kind, variant, number, mutant))), encoding="utf-8")
        return Attempt(Fault(**json.loads(record.read_bytes())), self.original_path, mutant, self.dims)


def plant(
    source: Path, entry: corpus.Entry, count: int, kinds: Sequence[str], cache: Path, seed: int
) -> list[Attempt]:
    """Attempts until `count` faults are planted or no site is left. The least used kind goes next."""
    planter = Planter(source, entry, cache, seed)
    order = random.Random(f"{seed} {source.stem}").sample(kinds, len(kinds))
    open_kinds = {variant: list(order) for variant in VARIANTS}
    tried, load = Counter[tuple[str, str]](), Counter[str]()
    attempts: list[Attempt] = []
    for variant in itertools.islice(itertools.cycle(TURNS), count):
        while open_kinds[variant]:
            kind = min(open_kinds[variant], key=lambda name: load[name] // ATTEMPTS_PER_TURN)
            attempt = planter.attempt(kind, variant, tried[kind, variant])
            tried[kind, variant] += 1
            if attempt.fault.outcome == "no_site":
                open_kinds[variant].remove(kind)
                continue
            attempts.append(attempt)
            if attempt.fault.outcome == "planted":
                load[kind] += ATTEMPTS_PER_TURN
                break
            load[kind] += 1
    return attempts
