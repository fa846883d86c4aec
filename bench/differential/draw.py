"""One node with its operands, and the means by which a recipe fills it in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import helper

from . import catalog
from .dice import Dice, Shape, is_float
from .tolerance import Tolerance

FLOAT16, FLOAT32 = np.dtype("float16"), np.dtype("float32")


@dataclass
class Operand:
    value: Any  # An array, a list of arrays for a sequence, or None for an empty optional.
    dtype: np.dtype
    constant: bool = False
    optional: bool = False

    def is_tensor(self) -> bool:
        return isinstance(self.value, np.ndarray) and not self.optional


@dataclass(frozen=True)
class Recipe:
    fill: Callable[[Draw], object]
    tolerance: Tolerance
    weight: int = 1  # Its share of the draws.


class Draw(Dice):
    def __init__(self, op: str, number: int, seed: int, recipe: Recipe) -> None:
        self.op, self.name = op, f"{op}.{number}"
        super().__init__(f"{self.name}.{seed}")
        self.version = self.pick(*catalog.operators()[op])
        self.opset = self.pick(*self.version.opsets)
        self.attributes: dict[str, Any] = {}
        self.operands: dict[int, Operand] = {}
        self.outputs = [True]  # False for one that is left out.
        self.tolerance = recipe.tolerance
        self.magnitude = recipe.tolerance.magnitude
        self.types: dict[str, np.dtype] = {}
        self.kernel = self.pick(*self.version.kernels) if self.version.kernels and self.chance(0.93) else {}
        with np.errstate(all="ignore"):
            recipe.fill(self)

    def type(self, parameter: str) -> np.dtype:
        """Mostly one for which onnxruntime has a kernel. It runs float16 on those for float32."""
        if parameter not in self.types:
            allowed = self.version.types[parameter]
            dtype = self.pick(*([t for t in self.kernel.get(parameter, []) if t in allowed] or allowed))
            if not self.version.kernels and FLOAT32 in allowed and self.chance():
                dtype = FLOAT32
            halved = dtype == FLOAT32 and FLOAT16 in allowed and self.chance(0.15)
            self.types[parameter] = FLOAT16 if halved else dtype
        return self.types[parameter]

    def parameter(self, index: int) -> str:
        """The type parameter of an input. The last input may be variadic."""
        parameters = list(self.version.inputs.values())
        return parameters[min(index, len(parameters) - 1)]

    def dtype(self, index: int = 0) -> np.dtype:
        return self.operands[index].dtype if index in self.operands else self.type(self.parameter(index))

    def tie(self, index: int, other: int) -> None:
        """Gives an input the type of another, where the schema allows it."""
        if self.dtype(other) in self.version.types[self.parameter(index)]:
            self.types[self.parameter(index)] = self.dtype(other)

    def give(self, index: int, value: Any, dtype: np.dtype | None = None) -> np.ndarray:
        array = np.asarray(value).astype(dtype or self.dtype(index))
        self.operands[index] = Operand(array, array.dtype, constant=self.chance(0.4))
        return array

    def data(self, index: int, shape: Shape, wide: bool = False) -> np.ndarray:
        return self.give(index, self.values(self.dtype(index), shape, wide))

    def sequence(self, index: int, shapes: Sequence[Shape]) -> None:
        dtype = self.dtype(index)
        self.operands[index] = Operand([self.values(dtype, shape) for shape in shapes], dtype)

    def has(self, name: str) -> bool:
        return name in self.version.attributes or name in self.version.inputs

    def set(self, name: str, value: Any) -> None:
        """As an attribute or as an input, whichever this version takes."""
        if name in self.version.attributes:
            self.attributes[name] = value
        else:
            self.give(list(self.version.inputs).index(name), value)

    def option(self, name: str, *choices: Any) -> Any:
        """Sets one of `choices`, or leaves the default. Returns what holds, or None if nothing does."""
        if not self.has(name):
            assert any(name in {**v.attributes, **v.inputs} for v in catalog.operators()[self.op]), name
        elif self.chance(0.75):
            self.set(name, self.pick(*choices))
        return self[name]

    def result_type(self, name: str) -> None:
        """Sets an attribute to one of the types that the first output may have."""
        self.set(name, helper.np_dtype_to_tensor_dtype(self.type(self.version.outputs[0])))

    def signed(self, axis: int, rank: int) -> int:
        """Most operators count axes from the back only since opset 11."""
        return axis - rank if self.opset >= 11 and self.chance(0.4) else axis

    def axis(self, rank: int, name: str = "axis") -> int:
        """Sets an axis, or leaves a default that fits. Returns it counted from the front."""
        default = self.version.attributes.get(name)
        if default is not None and -rank <= default < rank and self.chance(0.25):
            return int(default % rank)
        axis = self.between(0, rank - 1)
        self.set(name, self.signed(axis, rank))
        return axis

    def axes(self, rank: int, least: int = 1) -> list[int]:
        """Distinct ones, in any order."""
        return [self.signed(a, rank) for a in self.permutation(rank)[: self.between(min(least, rank), rank)]]

    def __getitem__(self, key: int | str) -> Any:
        """An input by position or name, or an attribute or its default. None if there is none."""
        if isinstance(key, str):
            if key not in self.version.inputs:
                return self.attributes.get(key, self.version.attributes.get(key))
            key = list(self.version.inputs).index(key)
        return self.operands[key].value if key in self.operands else None

    def floats(self) -> np.ndarray:
        """The elements of all floating-point tensors among the operands."""
        tensors = (o.value for o in self.operands.values() if isinstance(o.value, np.ndarray))
        return np.concatenate([[], *(t.astype(float).ravel() for t in tensors if is_float(t.dtype))])
