"""The optimizer's test cases as raw material. Each rule has some, so a new rule is reached too."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

import cases
from differential import models
from differential.campaign import make_draw
from differential.dice import Dice
from differential.recipes import RECIPES

from . import opsets, protos
from .draft import Draft, Misfit, Value, need

FOLDER = Path(__file__).parents[2] / "tests" / "optimizer"
# The random operators, and those that take no data.
LEFT_OUT = ("Random", "Bernoulli", "Multinomial", "Dropout", "Blackman", "Hamming", "Hann", "MelWeight")


def forget_types(draft: Draft) -> None:
    """Leaves only what inference cannot find, since the rest would be stale after an edit."""
    del draft.graph.output[:]
    del draft.graph.value_info[:]
    for node in protos.all_nodes(draft.model):
        for body in protos.bodies(node):
            del body.value_info[:]
            for value in (*body.output, *body.input[2 if node.op_type == "Loop" else 0 :]):
                value.ClearField("type")


def read(path: Path) -> Draft:
    case = cases.Case(path)
    need(not case.all("oracle"))
    draft = Draft(case.model, [value.name for value in case.model.graph.output], sizes=case.bindings()[0])
    draft.ranges = dict(re.split(r"\s*=\s*", line, maxsplit=1) for line in case.all("input"))
    if limit := re.search(r"--max-growth (\d+)", case.one("flags", "")):
        draft.max_growth = int(limit[1])
    forget_types(draft)
    # Sets the names apart from those that `Draft.fresh` gives.
    need(not any(re.search(r"^[kvx]_\d+$", name) for node in draft.graph.node for name in node.output))
    draft.check()
    return draft


@cache
def families() -> list[list[Draft]]:
    """The motifs of each folder."""
    found = defaultdict(list)
    for path in sorted(FOLDER.rglob("*.onnxtxt")):
        with suppress(Misfit):
            motif = read(path)
            found[path.parent].append(motif)
    return list(found.values())


def pick(dice: Dice) -> Draft:
    """Half of the time each rule is as likely as any other, and else each motif."""
    weights = None if dice.chance() else [len(family) for family in families()]
    return dice.pick(*dice.random.choices(families(), weights)[0]).copy()


def draw_operator(dice: Dice) -> Draft:
    """A node of any operator, as the differential test draws it. Its first operand is the input."""
    op = dice.pick(*RECIPES)
    draw = make_draw(op, dice.between(0, 10**6), 0)
    need(draw.opset >= 7 and not draw.with_special and 0 in draw.operands)
    need(
        not op.startswith(LEFT_OUT)
        and all(o.is_tensor() and o.dtype.kind in "biuf" for o in draw.operands.values())
    )
    model = models.build([draw], lambda operand: operand is not draw.operands[0])[0]
    model.ir_version = 10
    draft = Draft(model, [value.name for value in model.graph.output])
    forget_types(draft)
    draft.check()
    return draft


@cache
def entries() -> dict[tuple[int, int], list[tuple[Draft, Value]]]:
    """The motifs and their first inputs, by the element type and rank of those."""
    found = defaultdict(list)
    for motif in (motif for family in families() for motif in family):
        if motif.graph.input and (first := motif.values.get(motif.graph.input[0].name)):
            found[first.element, first.rank].append((motif, first))
    return dict(found)


def splice(draft: Draft, dice: Dice) -> None:
    """Feeds a value to a motif."""
    value = draft.pick_value(dice)
    choices = entries().get((value.element, value.rank), [])
    need(choices)
    fitting = [(motif, first) for motif, first in choices if first.shape == value.shape]
    motif, first = dice.pick(*(fitting if fitting and dice.chance(0.6) else choices))
    motif = motif.copy()
    need(not (motif.model.functions and draft.model.functions))
    suffix = draft.fresh("")

    def new_name(name: str) -> str:
        return value.name if name == first.name else name + suffix

    del motif.graph.input[0]
    protos.rename(motif.graph, new_name)
    for node in motif.graph.node:
        node.ClearField("name")
    draft.graph.MergeFrom(motif.graph)
    draft.model.functions.extend(motif.model.functions)
    domains = {entry.domain for entry in draft.model.opset_import}
    draft.model.opset_import.extend(e for e in motif.model.opset_import if e.domain not in domains)
    draft.model.ir_version = max(draft.model.ir_version, motif.model.ir_version)
    draft.ranges |= {name + suffix: spec for name, spec in motif.ranges.items()}
    draft.sizes = motif.sizes | draft.sizes
    draft.continue_from(dice, value.name, [name + suffix for name in motif.outputs if name != first.name])
    opsets.move_to(draft, max(draft.opset, motif.opset) if dice.chance(0.7) else draft.opset)
