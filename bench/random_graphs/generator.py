"""Makes the graph of a seed and a number."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import count

import numpy as np

from differential.dice import Dice

from . import growth, motifs, mutations, opsets, sample, wrapping
from .draft import Draft, Misfit

Edit = Callable[[Draft, Dice], None]

# How often each edit is tried on a motif, on a graph that grows freely, and on a drawn operator.
ON_MOTIFS: dict[Edit, int] = {
    mutations.mutate: 14,
    growth.grow: 4,
    motifs.splice: 3,
    opsets.change: 2,
    wrapping.wrap: 1,
}
ON_SEEDLINGS: dict[Edit, int] = {growth.grow: 24, mutations.mutate: 3, motifs.splice: 2, wrapping.wrap: 1}
ON_OPERATORS: dict[Edit, int] = {
    growth.grow: 6,
    mutations.change_size: 3,
    mutations.transpose_input: 3,
    mutations.mutate: 1,
    wrapping.wrap: 1,
}


def edited(draft: Draft, dice: Dice, edits: dict[Edit, int], wanted: int) -> Draft:
    """An edit stands if ONNX's checker and inference accept the graph after it."""
    for edit in dice.random.choices([*edits], [*edits.values()], k=4 * wanted):
        with suppress(Misfit):
            attempt = draft.copy()
            edit(attempt, dice)
            opsets.respell(attempt)
            attempt.check()
            draft = attempt
            wanted -= 1
        if not wanted:
            break
    return draft


def bindings(draft: Draft, dice: Dice) -> list[sample.Sizes]:
    """The likely sizes, twice; then others, and one symbol at 0 and at 1."""
    symbols = sample.symbols_of(draft.graph)
    likely = {symbol: draft.sizes.get(symbol, 2) for symbol in symbols}
    if not symbols:
        return [likely] * 2
    others = {symbol: dice.between(1, 6) for symbol in symbols}
    return [likely, likely, others, *(likely | {dice.pick(*symbols): size} for size in (0, 1))]


def attempt(dice: Dice) -> sample.Sample:
    if dice.chance(0.15):
        draft = motifs.draw_operator(dice)
        # Where the runtime and ONNX disagree on the node alone, that is a matter for the differential test.
        sample.finish(draft, [{}])
        draft = edited(draft, dice, ON_OPERATORS, dice.between(2, 6))
    elif dice.chance(0.65):
        draft = edited(motifs.pick(dice), dice, ON_MOTIFS, dice.pick(1, 1, 2, 2, 3, 4, 6))
    else:
        draft = edited(growth.seedling(dice), dice, ON_SEEDLINGS, dice.between(3, 9))
    if dice.chance(0.04):
        draft.max_growth = dice.pick(0, 16, 128)
    return sample.finish(draft, bindings(draft, dice), keep_value_info=dice.chance(0.3))


def generate(seed: int, number: int) -> sample.Sample:
    """The first attempt that is valid."""
    for index in count():
        with suppress(Misfit), np.errstate(all="ignore"):
            return attempt(Dice(f"{seed}.{number}.{index}"))
    raise AssertionError
