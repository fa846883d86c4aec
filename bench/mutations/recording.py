"""Every value of a model as onnxruntime computes it, and which values two models share.

Two values are the same if they agree at fixed positions, and hold the same numbers in another layout if they
agree at fixed ranks. Names play no part.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import oracle

from . import graphs

SAMPLES = 256
TOLERANCE = 1e-4


def run(model: onnx.ModelProto, folder: Path, feeds: oracle.Feeds, extra: Iterable[str]) -> oracle.Feeds:
    """The outputs and the `extra` values, by name. The model's external data is in `folder`."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    names = list(dict.fromkeys([*(value.name for value in model.graph.output), *filter(None, extra)]))
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names[len(model.graph.output) :])
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    # Packing reads and copies every weight, which takes longer than the one run that it would speed up.
    options.add_session_config_entry("session.disable_prepacking", "1")
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options, ["CPUExecutionProvider"])
    values = zip(names, session.run(names, feeds), strict=True)
    return {name: value for name, value in values if isinstance(value, np.ndarray)}


def sample(flat: np.ndarray) -> np.ndarray:
    """Both ends and random positions between: a regular stride could fall in step with an axis."""
    positions = np.random.RandomState(0).randint(flat.size, size=SAMPLES)
    return flat[[0, -1, *positions]].astype(np.float64)


def close(a: np.ndarray, b: np.ndarray) -> bool:
    return oracle.difference(a, b, TOLERANCE) is None


class Recording:
    def __init__(self, path: Path, feeds: oracle.Feeds) -> None:
        self.folder = path.parent
        self.feeds = feeds
        self.model = onnx.load(path, load_external_data=False)
        graph = self.model.graph
        self.outputs = [value.name for value in graph.output]
        self.initializers = {tensor.name: tensor for tensor in graph.initializer}
        self.positions = {name: i for i, node in enumerate(graph.node) for name in node.output if name}
        self.readers = graphs.readers(graph)
        self.values = feeds | run(self.model, self.folder, feeds, self.positions)
        self._sorted_samples: dict[str, np.ndarray] = {}

    @cached_property
    def constants(self) -> set[str]:
        """What depends on no input. Dequantized weights are left out, so that they stay quantized."""
        names = {"", *self.initializers}
        for node in self.model.graph.node:
            operands = node.input[:1] if node.op_type == "CastLike" else graphs.reads(node)
            if node.op_type != "DequantizeLinear" and names.issuperset(operands):
                names.update(node.output)
        return names - {""}

    def producer(self, name: str) -> onnx.NodeProto:
        """An empty node for an input or an initializer."""
        return self.model.graph.node[self.positions[name]] if name in self.positions else onnx.NodeProto()

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(self.initializers[name].dims) if name in self.initializers else self.values[name].shape

    def array(self, name: str) -> np.ndarray:
        if name not in self.initializers:
            return self.values[name]
        # Reading external data stores it in the tensor, from where every mutant would inherit it.
        tensor = onnx.TensorProto()
        tensor.CopyFrom(self.initializers[name])
        return onnx.numpy_helper.to_array(tensor, str(self.folder))

    def sorted_sample(self, name: str) -> np.ndarray:
        if name not in self._sorted_samples:
            self._sorted_samples[name] = sample(np.sort(self.values[name], axis=None))
        return self._sorted_samples[name]

    def holding_numbers_of(self, other: Recording, name: str, among: Iterable[str]) -> list[str]:
        value = other.values.get(name)
        if value is None or value.size == 0:
            return []
        held = ((n, self.values[n]) for n in among if n in self.values)
        alike = (n for n, own in held if (own.size, own.dtype) == (value.size, value.dtype))
        return [n for n in alike if close(self.sorted_sample(n), other.sorted_sample(name))]

    def counterparts(self, other: Recording, name: str) -> set[str]:
        """The results of this model's nodes that stand for the value `name` of `other`."""
        if other is self:
            return {name}
        matches = self.holding_numbers_of(other, name, self.positions)
        if not other.holding_numbers_of(other, name, other.producer(name).input):
            return set(matches)
        # The node only moves numbers, so the layout is all that tells its result from its operand.
        value = other.values[name]
        shaped = (n for n in matches if self.values[n].shape == value.shape)
        return {n for n in shaped if close(sample(self.values[n].ravel()), sample(value.ravel()))}

    def nearest_after(self, other: Recording, name: str) -> set[str]:
        """The counterparts of the values computed from `name` with no other shared value on the way."""
        found: set[str] = set()
        unshared, behind = {name}, set[str]()
        for node in other.model.graph.node[other.positions[name] + 1 :]:
            operands = graphs.reads(node)
            if node.op_type in ("Shape", "Size"):
                continue
            if not behind.isdisjoint(operands):
                behind.update(node.output)
            elif not unshared.isdisjoint(operands):
                for result in filter(None, node.output):
                    matches = self.counterparts(other, result)
                    found |= matches
                    (behind if matches else unshared).add(result)
        return found
