"""A finished graph, with inputs on which onnxruntime runs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

import cases
import oracle

from . import protos, runtime
from .draft import Draft, Misfit, is_made_up, need, value_of

Sizes = dict[str, int]


@dataclass(frozen=True)
class Trial:
    sizes: Sizes
    feeds: oracle.Feeds
    expected: list[np.ndarray]


@dataclass(frozen=True)
class Sample:
    draft: Draft
    model: onnx.ModelProto
    trials: list[Trial]


def symbols_of(graph: onnx.GraphProto) -> list[str]:
    """As in a case, all sizes without a name go by the empty one."""
    dims = (dim for value in graph.input for dim in value.type.tensor_type.shape.dim)
    return sorted({dim.dim_param for dim in dims if not dim.HasField("dim_value")})


def feeds_for(draft: Draft, sizes: Sizes, number: int) -> oracle.Feeds:
    """An input's elements depend only on its name and shape, so that shrinking the graph keeps them."""
    stored = {tensor.name: tensor for tensor in draft.graph.initializer}
    feeds = {}
    for value in draft.graph.input:
        rng = np.random.default_rng([number, *value.name.encode()])
        if value.name not in stored or value.name in draft.ranges:
            feeds[value.name] = cases.make_input(value, draft.ranges.get(value.name), sizes, rng)
        elif (
            number % 2
            and draft.model.ir_version >= 4
            and stored[value.name].data_type == onnx.TensorProto.FLOAT
        ):
            feeds[value.name] = np.asarray(numpy_helper.to_array(stored[value.name]) * np.float32(1.5))
    return feeds


def with_inferred_types(draft: Draft, keep_value_info: bool) -> onnx.ModelProto:
    model = onnx.shape_inference.infer_shapes(draft.model)
    graph = model.graph
    known = {value.name: value for value in (*graph.value_info, *graph.input)}
    need(draft.outputs and all(name in known for name in draft.outputs))
    graph.output.extend(known[name] for name in dict.fromkeys(draft.outputs))
    protos.assign(graph.value_info, (v for v in graph.value_info if v.name not in draft.outputs))
    for scope in protos.all_graphs(model):
        if not keep_value_info:
            del scope.value_info[:]
        for value in (*scope.input, *scope.output, *scope.value_info):
            kind = value.type.sequence_type.elem_type if value.type.HasField("sequence_type") else value.type
            for dim in kind.tensor_type.shape.dim:
                if is_made_up(dim.dim_param):
                    dim.ClearField("dim_param")
    return model


def declare_ranks(model: onnx.ModelProto, feeds: oracle.Feeds) -> None:
    """The checker wants the rank of each output. Where inference has none, a run tells."""
    outputs = model.graph.output
    if all(value_of(value) or not value.type.HasField("tensor_type") for value in outputs):
        return
    [run] = runtime.run(model, [feeds])
    if not isinstance(run, list) or len(run) != 1 + len(outputs):
        raise Misfit
    for value, tensor in zip(outputs, run[1:], strict=True):
        if not value_of(value):
            element = helper.np_dtype_to_tensor_dtype(tensor.dtype)
            value.type.CopyFrom(helper.make_tensor_type_proto(element, [None] * tensor.ndim))


def is_as_declared(model: onnx.ModelProto, sizes: Sizes, run: list[np.ndarray]) -> bool:
    """Where ONNX's inference and onnxruntime disagree, or a rank varies, the declarations would be lies."""
    for value, tensor in zip(map(value_of, model.graph.output), run[1:], strict=False):
        if not value:
            break
        declared = [sizes.get(size) if isinstance(size, str) else size for size in value.shape]
        if len(declared) != tensor.ndim or any(
            d not in (None, s) for d, s in zip(declared, tensor.shape, strict=True)
        ):
            return False
    return True


def has_declared_ranks(graph: onnx.GraphProto, feeds: oracle.Feeds) -> bool:
    """onnxruntime takes any tensor for an input that is declared as a scalar."""
    tensors = (value for value in graph.input if value.name in feeds and value_of(value))
    return all(np.ndim(feeds[value.name]) == len(value.type.tensor_type.shape.dim) for value in tensors)


def finish(draft: Draft, bindings: Sequence[Sizes], keep_value_info: bool = False) -> Sample:
    """Fails unless the checker accepts the graph, and onnxruntime runs it with one of the bindings."""
    try:
        inputs = [feeds_for(draft, sizes, number) for number, sizes in enumerate(bindings)]
        model = with_inferred_types(draft, keep_value_info)
        declare_ranks(model, inputs[0])
        onnx.checker.check_model(model, full_check=True)
    except Exception as error:  # Besides its own errors, ONNX lets those of the C++ library through.
        raise Misfit from error
    need(all(has_declared_ranks(model.graph, feeds) for feeds in inputs))
    runs = zip(bindings, inputs, runtime.run(model, inputs), strict=True)
    trials = [Trial(sizes, feeds, run) for sizes, feeds, run in runs if isinstance(run, list)]
    need(trials and all(is_as_declared(model, trial.sizes, trial.expected) for trial in trials))
    return Sample(draft, model, trials)
