"""Runs draws on onnxruntime, one model each, in a forked worker that may die."""

from __future__ import annotations

import copy
import ctypes
import multiprocessing
import os
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from . import models
from .draw import Draw, Operand

SECONDS = 20
# The inputs that are multiplied, each with its zero point.
FACTORS = {
    "ConvInteger": {0: 2, 1: 3},
    "MatMulInteger": {0: 2, 1: 3},
    "QLinearConv": {0: 2, 3: 5},
    "QLinearMatMul": {0: 2, 3: 5},
}


@dataclass(frozen=True)
class Refusal:
    message: str


@dataclass(frozen=True)
class Result:
    values: list[Any]
    types: list[str]  # As in seq(tensor(float)).


def is_foreign(type_name: str) -> bool:
    """Whether NumPy lacks the type, so that onnxruntime's Python interface neither takes nor returns it."""
    return any(part in type_name for part in ("bfloat", "float8", "float4", "int4", "int2"))


def session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers, enable_fallback=0)


def array_of(value: onnxruntime.OrtValue) -> np.ndarray:
    size = value.tensor_size_in_bytes()
    data = ctypes.string_at(value.data_ptr(), size) if size else b""
    tensor = onnx.TensorProto(data_type=value.element_type(), dims=value.shape(), raw_data=data)
    return numpy_helper.to_array(tensor)


def is_constant(operand: Operand) -> bool:
    return operand.constant or is_foreign(operand.dtype.name)


def with_unsigned_factors(draw: Draw) -> Draw:
    """The same sums. On processors that lack VNNI, products of uint8 and int8 saturate at 16 bits."""
    factors = FACTORS.get(draw.op, {})
    if {draw.dtype(index).name for index in factors} != {"int8", "uint8"}:
        return draw
    levels, zero_point = next(pair for pair in factors.items() if draw.dtype(pair[0]) == np.int8)
    twin = copy.copy(draw)
    twin.operands = {zero_point: Operand(np.zeros([], np.int8), np.dtype(np.int8)), **draw.operands}
    for index in (levels, zero_point):
        operand = twin.operands[index]
        shifted = np.asarray(operand.value.astype(int) + 128, np.uint8)
        twin.operands[index] = replace(operand, value=shifted, dtype=shifted.dtype)
    return twin


def run_one(draw: Draw) -> Result:
    draw = with_unsigned_factors(draw)
    model, feeds = models.build([draw], is_constant)
    loaded = session(model)
    types = [output.type for output in loaded.get_outputs()]
    if not any(map(is_foreign, types)):
        return Result(loaded.run(None, {name: operand.value for name, operand in feeds.items()}), types)
    loaded = session(models.build([draw], lambda _: True)[0])
    return Result([array_of(value) for value in loaded.run_with_ort_values(None, {})], types)


def work(draws: Sequence[Draw], pipe: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    for crash in (signal.SIGSEGV, signal.SIGFPE, signal.SIGABRT, signal.SIGALRM):
        signal.signal(crash, signal.SIG_DFL)  # A test runner's handler would print a traceback.
    for draw in draws:
        signal.alarm(SECONDS)
        try:
            pipe.send(run_one(draw))
        except Exception as error:  # onnxruntime's errors share no narrower base.
            pipe.send(Refusal(str(error)))


def run(draws: Sequence[Draw]) -> list[Result | Refusal]:
    context = multiprocessing.get_context("fork")
    results: list[Result | Refusal] = []
    while len(results) < len(draws):
        reader, writer = context.Pipe(duplex=False)
        worker = context.Process(target=work, args=(draws[len(results) :], writer))
        worker.start()
        writer.close()
        with reader:
            try:
                while len(results) < len(draws):
                    results.append(reader.recv())
            except EOFError:
                results.append(Refusal("onnxruntime died"))
        worker.join()
    return results
