from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from . import _core
from ._models import Model, source_of
from ._options import names


class Port(NamedTuple):
    """An input or an output of a model. Its type is in ONNX's notation, as in "tensor(float)"."""

    name: str
    type: str
    shape: list[int | str | None]


class Session:
    """Runs one model many times, as `onnxruntime.InferenceSession` does.

    `threads` is 0 for all usable cores. It keeps its own copy of the weights. Several threads may run it at
    once, and each then has its own working memory.
    """

    def __init__(self, model: Model, *, threads: int = 0) -> None:
        self._session = _core.open_session(source_of(model), threads)
        self._tensors = {port.name for port in self.get_inputs() if port.type.startswith("tensor")}

    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any]) -> list[Any]:
        """Returns the outputs with these names, or all for None.

        Arrays in C order are read where they lie, and never changed. The results are the caller's own.
        A sequence is a list of arrays, a map is a dict, and an empty optional is None.
        """
        from ._arrays import pack_feeds, unpack

        feeds = pack_feeds(input_feed, self._tensors)
        return [unpack(packed) for packed in self._session.run(names(output_names or ()), feeds)]

    def get_inputs(self) -> list[Port]:
        """The inputs that must be given: those that have no initializer."""
        return [Port(*port) for port in self._session.inputs()]

    def get_outputs(self) -> list[Port]:
        return [Port(*port) for port in self._session.outputs()]
