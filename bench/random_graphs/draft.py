"""A graph in the making. Its outputs are only names, so that an edit is free to change their types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from differential.dice import Dice

from . import protos

DEFAULT_MAX_GROWTH = 1 << 20
# Larger values would cost time and reach no other code.
MAX_ELEMENTS = 50_000

# A number, a symbol, or None if it is unknown.
Size = int | str | None


class Misfit(Exception):
    """An edit does not apply, or leaves a graph that is not valid."""


def need(condition: object) -> None:
    if not condition:
        raise Misfit


@dataclass(frozen=True)
class Value:
    name: str
    element: int
    shape: tuple[Size, ...]

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return helper.tensor_dtype_to_np_dtype(self.element)

    def size(self, axis: int) -> int:
        """Of an axis that must exist and have a fixed size."""
        size = self.shape[axis] if -self.rank <= axis < self.rank else None
        if not isinstance(size, int):
            raise Misfit
        return size


def is_made_up(symbol: str) -> bool:
    """ONNX's inference names the sizes that it does not know."""
    return symbol.startswith("unk__")


def value_of(info: onnx.ValueInfoProto) -> Value | None:
    """Only for a tensor of known rank."""
    kind = info.type.tensor_type
    if not kind.elem_type or not kind.HasField("shape"):
        return None

    def size_of(dim: onnx.TensorShapeProto.Dimension) -> Size:
        if dim.HasField("dim_value"):
            return dim.dim_value if dim.dim_value >= 0 else None
        return None if is_made_up(dim.dim_param) else dim.dim_param or None

    return Value(info.name, kind.elem_type, tuple(map(size_of, kind.shape.dim)))


def has_equal_branches(node: onnx.NodeProto) -> bool:
    """Before opset 11 their results must have equal shapes. The checker passes those it cannot infer."""
    first, second = (
        [v.shape if v else None for v in map(value_of, body.output)] for body in protos.bodies(node)
    )
    return first == second and all(shape is not None and None not in shape for shape in first)


@dataclass
class Draft:
    model: onnx.ModelProto
    outputs: list[str] = field(default_factory=list)
    # What to feed to an input, as in the `input` line of a case.
    ranges: dict[str, str] = field(default_factory=dict)
    # A value for each symbol, on which the graph is likely to run.
    sizes: dict[str, int] = field(default_factory=dict)
    max_growth: int = DEFAULT_MAX_GROWTH
    # The inputs and results of the main graph, as `check` last found them.
    values: dict[str, Value] = field(default_factory=dict)
    names_used: int = 0

    @property
    def graph(self) -> onnx.GraphProto:
        return self.model.graph

    @property
    def opset(self) -> int:
        return next(int(entry.version) for entry in self.model.opset_import if not entry.domain)

    def copy(self) -> Draft:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        return replace(
            self, model=model, outputs=[*self.outputs], ranges={**self.ranges}, sizes={**self.sizes}
        )

    def check(self) -> None:
        content = self.model.SerializeToString()
        try:
            onnx.checker.check_model(content)
            graph = onnx.shape_inference.infer_shapes(content, check_type=True, strict_mode=True).graph
        except Exception as error:  # Besides its own errors, ONNX lets those of the C++ library through.
            raise Misfit from error
        if self.opset < 11:
            need(
                all(
                    has_equal_branches(node)
                    for node in protos.nodes_within(graph.node)
                    if node.op_type == "If"
                )
            )
        self.values = {v.name: v for v in map(value_of, (*graph.input, *graph.value_info)) if v}
        for value in self.values.values():
            need(prod(size for size in value.shape if isinstance(size, int)) <= MAX_ELEMENTS)

    def fresh(self, stem: str) -> str:
        self.names_used += 1
        return f"{stem}_{self.names_used}"

    def constant(self, values: Any, dtype: Any = np.int64) -> str:
        name = self.fresh("k")
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(values).astype(dtype), name))
        return name

    def input(self, element: int, shape: Sequence[Size], spec: str | None = None) -> str:
        name = self.fresh("x")
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        if spec:
            self.ranges[name] = spec
        return name

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.add_node(op, inputs, 1, **attributes)[0]

    def add_node(self, op: str, inputs: Sequence[str], count: int, **attributes: Any) -> list[str]:
        need(all(value != [] for value in attributes.values()))
        results = [self.fresh("v") for _ in range(count)]
        self.graph.node.append(helper.make_node(op, inputs, results, **attributes))
        return results

    def pick_value(self, dice: Dice) -> Value:
        """Mostly an output, so that chains grow."""
        ends = [self.values[name] for name in self.outputs if name in self.values]
        need(self.values)
        return dice.random.choice(ends if ends and dice.chance(0.75) else [*self.values.values()])

    def pick_node(self, dice: Dice) -> onnx.NodeProto:
        nodes = protos.all_nodes(self.model)
        need(nodes)
        return dice.pick(*nodes)

    def continue_from(self, dice: Dice, name: str, results: Sequence[str]) -> None:
        """Makes outputs of `results`. The value that they come from seldom stays one."""
        if name in self.outputs and dice.chance(0.9):
            self.outputs.remove(name)
        self.outputs += results
