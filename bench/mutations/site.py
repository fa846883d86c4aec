"""A node in which a fault may be planted, and the edits that the kinds of fault are made of."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from .graphs import Edit
from .recording import Recording

# A changed weight is stored in the mutant's own file.
MAX_WEIGHT_ELEMENTS = 2**20


@dataclass(frozen=True)
class Site:
    recording: Recording
    node: onnx.NodeProto
    rng: random.Random

    @property
    def op(self) -> str:
        return str(self.node.op_type)

    @property
    def result(self) -> str:
        return str(self.node.output[0])

    def has_operand(self, index: int) -> bool:
        return index < len(self.node.input) and bool(self.node.input[index])

    def shape(self, index: int) -> tuple[int, ...]:
        return self.recording.shape(self.node.input[index])

    def operand(self, index: int) -> np.ndarray:
        return self.recording.array(self.node.input[index])

    def constant_size(self, index: int) -> int:
        """0 unless the operand is a constant that is small enough to be changed."""
        if not self.has_operand(index) or self.node.input[index] not in self.recording.constants:
            return 0
        size = math.prod(self.shape(index))
        return size if size <= MAX_WEIGHT_ELEMENTS else 0

    def attribute(self, name: str, default: Any = None) -> Any:
        values = (onnx.helper.get_attribute_value(a) for a in self.node.attribute if a.name == name)
        return next(values, default)

    def _copy(self) -> onnx.NodeProto:
        node = onnx.NodeProto()
        node.CopyFrom(self.node)
        return node

    def with_attribute(self, name: str, value: Any) -> Edit:
        node = self._copy()
        del node.attribute[:]
        node.attribute.extend(a for a in self.node.attribute if a.name != name)
        node.attribute.append(onnx.helper.make_attribute(name, value))
        return Edit(f"{name} {self.attribute(name)} -> {value}", [node])

    def with_inputs(self, description: str, names: list[str]) -> Edit:
        node = self._copy()
        node.input[:] = names
        return Edit(description, [node])

    def with_constants(self, description: str, operands: dict[int, Any]) -> Edit:
        """An initializer that no other node reads keeps its name."""
        node, constants = self._copy(), {}
        for index, value in operands.items():
            name = node.input[index]
            if name not in self.recording.initializers or len(self.recording.readers[name]) > 1:
                node.input[index] = f"{self.result}_operand_{index}"
            constants[node.input[index]] = np.asarray(value, self.operand(index).dtype)
        return Edit(description, [node], constants, tuple(self.node.input[index] for index in operands))

    def with_op(self, op: str, **attributes: Any) -> Edit:
        node = onnx.helper.make_node(op, self.node.input, self.node.output, self.node.name, **attributes)
        return Edit(f"{op} in its place", [node])

    def bypassed(self, index: int) -> Edit | None:
        if self.result in self.recording.outputs:
            return None
        return Edit(f"dropped for its operand {index}", bypass=self.node.input[index])
