"""A function for each command."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Unpack

from . import _core
from ._errors import VerificationError, VerificationWarning
from ._models import Model, Path, check_output, in_form_of, source_of
from ._options import (
    ImportOptions,
    InputOptions,
    OptimizeOptions,
    RunOptions,
    SizeOptions,
    VerifyOptions,
    for_core,
    names,
)
from ._reports import OptimizeReport, Report, VerifyReport


def accepted(model: Model, output: Path | None, answer: _core._Answer) -> tuple[Any, OptimizeReport]:
    content, json_text, text, cautions, rejection = answer
    report = OptimizeReport(json_text, text)
    for caution in cautions:
        warnings.warn(caution, VerificationWarning, stacklevel=3)
    if rejection:
        raise VerificationError(rejection, report)
    return in_form_of(model, output, content), report


def unchecked(model: Model, output: Path | None, answer: _core._Answer) -> tuple[Any, Report]:
    content, json_text, text, _, _ = answer
    return in_form_of(model, output, content), Report(json_text, text)


def optimize(
    model: Model, output: Path | None = None, **options: Unpack[OptimizeOptions]
) -> tuple[Any, OptimizeReport]:
    """Simplifies a model, and verifies the result against it. Returns the result and a report.

    The result has the form of `model`. With `output`, which a path needs, it is written there, and that path
    is returned. A result that is different raises `VerificationError`. One that could not be checked comes
    with a `VerificationWarning`, unless `require_verified` is set.

    The options are the flags of `onnxhone optimize`, as in `profile="exact"`, `skip=["fold-pad"]`, `opset=23`
    and `verify=False`. `inputs` is a dict of arrays, or the path of an .npz file or of a folder of test data.
    `dims={"batch": 1}` and `input_shapes={"x": (1, 3, 224, 224)}` also fix those sizes in the result.
    """
    check_output(model, output)
    settings = for_core(options, OptimizeOptions, output=output)
    return accepted(model, output, _core.optimize(source_of(model), settings))


def verify(
    original: Model,
    candidate: Model | None = None,
    *,
    against: Path | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    **options: Unpack[VerifyOptions],
) -> VerifyReport:
    """Runs two models on the same inputs, and says whether they agree. The report is true if they do.

    In place of `candidate`, `against` names an .npz file or a folder with the values of another runtime.
    With `layers=True`, the report's `first_difference` is the first value that goes wrong. `rtol` and `atol`
    put NumPy's `allclose` in the place of the measured rounding error. See `optimize` for the inputs.
    """
    if (candidate is None) == (against is None):
        raise TypeError("give either a candidate or `against`")
    settings = for_core(options, VerifyOptions, against=against, rtol=rtol, atol=atol)
    second = None if candidate is None else source_of(candidate)
    return VerifyReport(*_core.verify(source_of(original), second, settings))


def run(
    model: Model,
    inputs: Mapping[str, Any] | Path | None = None,
    *,
    all_values: bool = False,
    float64: bool = False,
    **options: Unpack[RunOptions],
) -> dict[str, Any]:
    """Runs a model once, and returns its outputs by name. Inputs that are not given are generated.

    `all_values` adds every value of the main graph, and the inputs. `float64` computes all floats in float64.
    To run a model many times, use `Session`.
    """
    from ._arrays import unpack

    settings = for_core(options, RunOptions, inputs=inputs, all_values=all_values, float64=float64)
    return {name: unpack(packed) for name, packed in _core.run(source_of(model), settings).items()}


def rename(
    model: Model, output: Path | None = None, *, keep_io: bool = False, external_data: bool = False
) -> tuple[Any, Report]:
    """Gives nodes and values readable names. Returns the result, as `optimize` does, and a report.

    `keep_io` keeps the names of inputs and outputs. The report's `values` and `nodes` map old names to new.
    """
    check_output(model, output)
    settings = {"output": output, "keep_io": keep_io, "external_data": external_data}
    return unchecked(model, output, _core.rename(source_of(model), settings))


def infer_shapes(
    model: Model, output: Path | None = None, *, external_data: bool = False, **options: Unpack[SizeOptions]
) -> tuple[Any, Report]:
    """Writes the type and shape of every value into a model. Returns it, as `optimize` does, and a report.

    `dims` and `input_shapes` fix sizes in the result.
    """
    check_output(model, output)
    settings = for_core(options, SizeOptions, output=output, external_data=external_data)
    return unchecked(model, output, _core.infer_shapes(source_of(model), settings))


def extract(
    model: Model,
    output: Path | None = None,
    *,
    input_names: str | Sequence[str] = (),
    output_names: str | Sequence[str] = (),
    external_data: bool = False,
    **options: Unpack[InputOptions],
) -> tuple[Any, Report]:
    """Cuts out the graph between named values. Returns the part, as `optimize` does, and a report.

    Without `input_names` or `output_names`, the part begins or ends where the model does.
    """
    check_output(model, output)
    cut = {"input_names": names(input_names), "output_names": names(output_names)}
    settings = for_core(options, InputOptions, output=output, external_data=external_data, **cut)
    return unchecked(model, output, _core.extract(source_of(model), settings))


def inspect(model: Model, other: Model | None = None, **options: Unpack[SizeOptions]) -> Report:
    """Describes a model and its costs, or two side by side. The report's `models` has an entry for each."""
    sources = [source_of(each) for each in (model, other) if each is not None]
    return Report(*_core.inspect(sources, for_core(options, SizeOptions)))


def as_file(model: Model, name: str, cleanup: ExitStack) -> Path:
    from tempfile import TemporaryDirectory

    source = source_of(model)
    if not isinstance(source, bytes):
        return source
    path = os.path.join(cleanup.enter_context(TemporaryDirectory()), name)
    with open(path, "wb") as file:
        file.write(source)
    return path


def import_model(
    model: Model,
    weights: Path | bytes | None = None,
    output: Path | None = None,
    *,
    format: str | None = None,
    input_shapes: Mapping[str, Sequence[int | str | None]] | None = None,
    outputs: str | Sequence[str] = (),
    inputs_as_nchw: bool = False,
    optimize: bool = True,
    against: Path | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    **options: Unpack[ImportOptions],
) -> tuple[Any, OptimizeReport]:
    """Turns a model of TensorFlow, Caffe or MXNet, or ONNX with legacy nodes, into optimized, standard ONNX.

    `model` is a frozen GraphDef, a prototxt or a symbol's JSON, and `weights` a .caffemodel or .params file.
    Each is a path or the file's bytes. It returns the result, as `optimize` does, and a report.

    `format` is "tensorflow", "caffe", "mxnet" or "onnx", where the files do not tell. In `input_shapes`, a
    name or None leaves a size open. The other options are the flags of `onnxhone import`.
    """
    check_output(model, output)
    request = {"format": format, "open_shapes": input_shapes, "outputs": names(outputs)}
    check = {"against": against, "rtol": rtol, "atol": atol}
    settings = for_core(
        options, ImportOptions, output=output, inputs_as_nchw=inputs_as_nchw, optimize=optimize, **request
    )
    with ExitStack() as cleanup:
        settings |= check | {"weights": None if weights is None else as_file(weights, "weights", cleanup)}
        return accepted(model, output, _core.import_model(as_file(model, "model", cleanup), settings))
