"""Makes the draws, runs them on both sides, and tallies the outcomes."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from . import reference, subject
from .compare import Difference, differences
from .draw import Draw
from .listed import case_of
from .listed.case import Case
from .recipes import RECIPES
from .spoil import spoil

BATCH = 300
DRAWS_PER_SPOILED = 5


@dataclass
class Tally:
    drawn: Counter[str] = field(default_factory=Counter)  # This and the next two are by operator.
    compared: Counter[str] = field(default_factory=Counter)
    agreed: Counter[str] = field(default_factory=Counter)
    versions: set[tuple[str, int]] = field(default_factory=set)  # Those with a draw that agreed.
    listed: Counter[Case] = field(default_factory=Counter)
    invalid: int = 0
    unexplained: list[tuple[Draw, Difference]] = field(default_factory=list)


def make_draw(op: str, number: int, seed: int) -> Draw:
    return Draw(op, number, seed, RECIPES[op])


def draws(ops: Sequence[str], seed: int, first: int = 0) -> Iterator[Draw]:
    """Endless. A draw depends only on its operator, its number and the seed."""
    numbers = {op: itertools.count(first) for op in ops}
    turns = [op for op in ops for _ in range(RECIPES[op].weight)]
    for op in itertools.cycle(turns):
        yield make_draw(op, next(numbers[op]), seed)


def batches(stream: Iterable[Draw]) -> Iterator[list[Draw]]:
    by_opset = defaultdict(list)
    for draw in stream:
        by_opset[draw.opset].append(draw)
        if len(by_opset[draw.opset]) == BATCH:
            yield by_opset.pop(draw.opset)
    yield from by_opset.values()


def judge(draw: Draw, found: Sequence[Difference], tally: Tally) -> None:
    tally.compared[draw.op] += 1
    cases = [case_of(draw, difference) for difference in found]
    if not found:
        tally.agreed[draw.op] += 1
        tally.versions.add((draw.op, draw.version.opsets[0]))
    elif None in cases:
        tally.unexplained.append((draw, found[cases.index(None)]))
    else:
        tally.listed.update(filter(None, cases[:1]))


def survive(batch: Sequence[Draw], tally: Tally) -> None:
    tally.invalid += len(batch)
    tally.unexplained += [(d, Difference("crash", failure.message)) for d, failure in subject.crashes(batch)]


def compare(batch: Sequence[Draw], tally: Tally) -> None:
    tally.drawn.update(draw.op for draw in batch)
    outcomes = zip(batch, reference.run(batch), strict=True)
    results = {draw.name: result for draw, result in outcomes if isinstance(result, reference.Result)}
    types = {name: result.types for name, result in results.items()}
    for draw, ours in subject.run([draw for draw in batch if draw.name in results], types):
        if isinstance(ours, subject.Failure):
            found = [Difference("error" if ours.is_clean else "crash", ours.message)]
        else:
            pairs = enumerate(zip(results[draw.name].values, ours, strict=True))
            found = [d for output, pair in pairs for d in differences(draw, *pair, output)]
        judge(draw, found, tally)
    survive([draw for draw in batch if draw.name not in results], tally)


def run(count: int, seed: int = 0, ops: Sequence[str] = tuple(RECIPES)) -> Tally:
    """The spoiled draws come on top of `count`, and are numbered after the others."""
    tally = Tally()
    for batch in batches(itertools.islice(draws(ops, seed), count)):
        compare(batch, tally)
    for batch in batches(map(spoil, itertools.islice(draws(ops, seed, count), count // DRAWS_PER_SPOILED))):
        survive(batch, tally)
    return tally
