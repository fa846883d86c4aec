"""A stand-in for `onnxsim.simplify`."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._errors import Error, VerificationError, VerificationWarning
from ._flows import accepted
from ._models import Model, is_path, source_of
from ._onnxsim_passes import FOLDING, RULES_OF_PASS
from ._options import OptimizeOptions, for_core, names

if TYPE_CHECKING:
    import onnx

# The key None stands for a model's only input.
Shapes: TypeAlias = Mapping[Any, Sequence[int]]


def byte_count(size: str) -> int:
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([KMGT]?)B\s*", str(size).upper())
    if not match:
        raise Error(f"tensor_size_threshold must be a size such as '1.5MB', not {size!r}.")
    return int(float(match[1]) * 1024 ** ["", "K", "M", "G", "T"].index(match[2]))


def rules_of(passes: Sequence[str]) -> list[str]:
    """The names of our own rules, which have no underscore, stand for themselves."""
    if unknown := [name for name in passes if "_" in name and name not in RULES_OF_PASS]:
        raise Error(f"skipped_optimizers: onnxhone cannot skip {unknown[0]!r}.")
    return [rule for name in passes for rule in RULES_OF_PASS.get(name, (name,))]


def loaded(model: Model) -> onnx.ModelProto:
    """A copy, with its external data."""
    import onnx

    source = source_of(model)
    if isinstance(source, bytes):
        return onnx.load_model_from_string(source)
    _core.inspect([source], for_core({}, OptimizeOptions))  # A bad file gets our message.
    return onnx.load(os.fspath(source))


def by_name(graph: onnx.GraphProto, shapes: Shapes) -> dict[str, Sequence[int]]:
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value.name for value in graph.input if value.name not in weights]
    if None in shapes and len(inputs) != 1:
        raise Error(f"a shape must name its input, since the model has {len(inputs)}.")
    if unknown := [name for name in shapes if name is not None and name not in inputs]:
        raise Error(f"the model has no input {unknown[0]!r}. Its inputs are: {', '.join(map(repr, inputs))}.")
    return {inputs[0] if name is None else name: shape for name, shape in shapes.items()}


def overwrite_shapes(graph: onnx.GraphProto, shapes: Mapping[str, Sequence[int]]) -> None:
    """Unlike --input-shape, it changes fixed sizes, and no other input. A size of 0 or less is kept."""
    for value in (value for value in graph.input if value.name in shapes):
        declared, sizes = value.type.tensor_type, shapes[value.name]
        if not declared.HasField("shape"):
            for _ in sizes:
                declared.shape.dim.add()
        if len(declared.shape.dim) != len(sizes):
            raise Error(f"the input {value.name!r} has rank {len(declared.shape.dim)}, not {len(sizes)}.")
        for dim, size in zip(declared.shape.dim, sizes, strict=True):
            if size > 0:
                dim.dim_value = size


def forget_shapes(graph: onnx.GraphProto) -> dict[str, int]:
    """Leaves the shapes of all results to inference. Returns the outputs' ranks, in case that finds none."""
    ranks = {}
    for value in (*graph.value_info, *graph.output):
        if value.type.tensor_type.HasField("shape"):
            ranks[value.name] = len(value.type.tensor_type.shape.dim)
            value.type.tensor_type.ClearField("shape")
    return ranks


def unlist_weights(model: onnx.ModelProto) -> None:
    """Before IR version 4, every weight is listed as an input."""
    weights = {tensor.name for tensor in model.graph.initializer}
    if model.ir_version < 4 and weights:
        inputs = [value for value in model.graph.input if value.name not in weights]
        del model.graph.input[:]
        model.graph.input.extend(inputs)
        model.ir_version = 4


def restore_ranks(graph: onnx.GraphProto, ranks: Mapping[str, int]) -> None:
    for output in graph.output:
        if output.name in ranks and not output.type.tensor_type.HasField("shape"):
            output.type.tensor_type.shape.SetInParent()
            for _ in range(ranks[output.name]):
                output.type.tensor_type.shape.dim.add()


def drop_outputs(graph: onnx.GraphProto, unused: Sequence[str]) -> None:
    for name in unused:
        positions = [i for i, output in enumerate(graph.output) if output.name == name]
        if not positions:
            raise Error(f"unused_output: the model has no output {name!r}.")
        del graph.output[positions[0]]


def simplify(
    model: Model,
    check_n: int = 0,
    perform_optimization: bool = True,
    skip_fuse_bn: bool = False,
    overwrite_input_shapes: Shapes | None = None,
    test_input_shapes: Shapes | None = None,
    skipped_optimizers: Sequence[str] | None = None,
    skip_constant_folding: bool = False,
    skip_shape_inference: bool = False,
    input_data: Mapping[str, Any] | None = None,
    dynamic_input_shape: bool = False,
    custom_lib: str | None = None,
    include_subgraph: bool = False,
    unused_output: Sequence[str] | None = None,
    tensor_size_threshold: str | None = None,
    mutable_initializer: bool = False,
    *,
    input_shapes: Shapes | None = None,
    target_opset_version: int | str | None = None,
    **others: Any,
) -> tuple[onnx.ModelProto, bool]:
    """Takes the arguments of `onnxsim.simplify`, and returns the model and whether it passed its check.

    The result is always verified. One that is different is not returned: the original is, with False. One
    that could not be checked comes with a warning, and with False if `check_n` is above 0.
    An argument that onnxhone cannot honour raises `TypeError`. This function needs the package onnx.
    """
    from tempfile import TemporaryDirectory

    import onnx

    refused = {"skip_shape_inference": skip_shape_inference, "custom_lib": custom_lib}
    if unsupported := [*others, *(name for name, value in refused.items() if value)]:
        raise TypeError(f"onnxhone.simplify does not support {', '.join(unsupported)}")

    skipped = [*names(skipped_optimizers or ()), *(["fuse_bn_into_conv"] if skip_fuse_bn else [])]
    settings = for_core(
        {},
        OptimizeOptions,
        inputs=input_data,
        skip=[*rules_of(skipped), *(FOLDING if skip_constant_folding else ())],
        only=[] if perform_optimization else [*FOLDING, "remove-dead-node"],
        freeze_initializers=not mutable_initializer,
        max_growth=None if tensor_size_threshold is None else byte_count(tensor_size_threshold),
        opset=_core.latest_opset if target_opset_version == "latest" else target_opset_version,
    )
    ranks: dict[str, int] = {}
    overwritten = input_shapes or overwrite_input_shapes
    if overwritten or test_input_shapes or unused_output:
        model = loaded(model)
        if overwritten:
            overwrite_shapes(model.graph, by_name(model.graph, overwritten))
            ranks = forget_shapes(model.graph)
        drop_outputs(model.graph, names(unused_output or ()))
        settings["trial_shapes"] = by_name(model.graph, test_input_shapes or {})

    with TemporaryDirectory() as folder:
        output = os.path.join(folder, "simplified.onnx") if is_path(model) else None
        try:
            answer = _core.optimize(source_of(model), settings | {"output": output})
            result, report = accepted(onnx.ModelProto(), output, answer)
        except VerificationError as error:
            warnings.warn(str(error), VerificationWarning, stacklevel=2)
            result, is_ok = loaded(model), False
        else:
            result, is_ok = onnx.load(output) if output else result, bool(report) or check_n <= 0
            if not mutable_initializer:
                unlist_weights(result)
    restore_ranks(result.graph, ranks)
    return result, is_ok
