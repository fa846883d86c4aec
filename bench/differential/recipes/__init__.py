"""For each operator, how to draw a valid node, and the tolerance that its results get."""

from ..draw import Recipe
from . import (
    attention,
    containers,
    elementwise,
    generators,
    indexing,
    layout,
    linear,
    normalization,
    quantized,
    recurrent,
    reduction,
    signal,
    text,
    vision,
)

FAMILIES = (
    attention,
    containers,
    elementwise,
    generators,
    indexing,
    layout,
    linear,
    normalization,
    quantized,
    recurrent,
    reduction,
    signal,
    text,
    vision,
)

# A family's table has several operators to a key.
RECIPES: dict[str, Recipe] = {
    op: recipe for family in FAMILIES for ops, recipe in family.TABLE.items() for op in ops.split()
}
