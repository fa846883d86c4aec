"""Runs draws on onnxhone, many to a process."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import onnx
from onnx import numpy_helper

import oracle

from . import models
from .draw import Draw, Operand
from .tolerance import RANDOM

T = TypeVar("T")
SECONDS = 120


@dataclass(frozen=True)
class Failure(Exception):
    message: str
    is_clean: bool  # An error for the user, as opposed to a crash, a hang or an internal fault.


def call(*arguments: str | Path) -> None:
    command = [*oracle.program(), *map(str, arguments), "--threads", "1"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure("out of time", False) from None
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace").strip()
        is_clean = done.returncode == 2 and "internal fault" not in message
        raise Failure(message if is_clean else f"status {done.returncode}: {message}", is_clean)


def encode(operand: Operand) -> bytes:
    proto: onnx.OptionalProto | onnx.SequenceProto | onnx.TensorProto
    if operand.optional:
        proto = numpy_helper.from_optional(operand.value)
    elif isinstance(operand.value, list):
        proto = numpy_helper.from_list(operand.value)
    else:
        proto = numpy_helper.from_array(operand.value)
    return bytes(proto.SerializeToString())


def decode(data: bytes, type_name: str) -> Any:
    if type_name.startswith("optional"):
        optional = onnx.OptionalProto.FromString(data)
        is_filled = optional.HasField("tensor_value") or optional.HasField("sequence_value")
        return numpy_helper.to_optional(optional) if is_filled else None
    if type_name.startswith("seq"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(data))
    return numpy_helper.to_array(onnx.TensorProto.FromString(data))


def run_model(model: onnx.ModelProto, feeds: models.Feeds) -> list[bytes]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        onnx.save(model, folder / "model.onnx")
        for index, operand in enumerate(feeds.values()):
            (folder / f"input_{index}.pb").write_bytes(encode(operand))
        call("run", folder / "model.onnx", "--inputs", folder, "-o", folder / "out")
        return [(folder / f"out/output_{i}.pb").read_bytes() for i in range(len(model.graph.output))]


def run_together(draws: Sequence[Draw], types: Mapping[str, Sequence[str]]) -> list[list[Any]]:
    model, feeds = models.build(draws)
    for output, kind in zip(model.graph.output, (k for draw in draws for k in types[draw.name]), strict=True):
        if kind.startswith("optional"):  # Only its declaration makes a result optional.
            output.type.CopyFrom(models.parse_type(kind))
    files = iter(run_model(model, feeds))
    return [[decode(next(files), kind) for kind in types[draw.name]] for draw in draws]


def try_together(draws: Sequence[Draw]) -> list[None]:
    model, feeds = models.build(draws, lambda _: True)
    if folds(draws[0]):
        with tempfile.TemporaryDirectory() as name:
            path = Path(name, "model.onnx")
            onnx.save(model, path)
            call("optimize", path, "-o", path, "--no-verify")
    else:
        run_model(model, feeds)
    return [None] * len(draws)


def folds(draw: Draw) -> bool:
    return draw.tolerance is not RANDOM and all(operand.is_tensor() for operand in draw.operands.values())


def isolating(
    draws: Sequence[Draw], attempt: Callable[[Sequence[Draw]], Sequence[T]]
) -> Iterator[tuple[Draw, T | Failure]]:
    """Splits a batch that fails: at the node that the error names, or else in half."""
    pending = [list(draws)] if draws else []
    while pending:
        batch = pending.pop()
        try:
            yield from zip(batch, attempt(batch), strict=True)
        except Failure as failure:
            names = re.findall(r'"(\w+\.\d+)', failure.message)
            place = next((i for i, draw in enumerate(batch) if draw.name in names), None)
            if place is None and len(batch) > 1:
                parts = [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            else:
                place = place or 0
                yield batch[place], failure
                parts = [batch[:place], batch[place + 1 :]]
            pending.extend(filter(None, parts))


def run(
    draws: Sequence[Draw], types: Mapping[str, Sequence[str]]
) -> Iterator[tuple[Draw, list[Any] | Failure]]:
    """A file does not say whether it holds a tensor or a sequence, so `types` must, by the draw's name."""
    return isolating(draws, lambda batch: run_together(batch, types))


def crashes(draws: Sequence[Draw]) -> Iterator[tuple[Draw, Failure]]:
    """Folds what can be folded, since folding goes on after a node that fails. The rest is run."""
    for batch in ([d for d in draws if folds(d)], [d for d in draws if not folds(d)]):
        for draw, outcome in isolating(batch, try_together):
            if outcome is not None and not outcome.is_clean:
                yield draw, outcome
