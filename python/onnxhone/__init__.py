"""An ONNX optimizer that checks its own work.

    model, report = onnxhone.optimize(model)
    print(report)

A model is a path, bytes or an `onnx.ModelProto`, and comes back in the same form.
"""

import importlib
from types import ModuleType

from . import _core
from ._errors import Error, VerificationError, VerificationWarning
from ._flows import extract, import_model, infer_shapes, inspect, optimize, rename, run, verify
from ._operators import register_operator, unregister_operator
from ._reports import OptimizeReport, Report, VerifyReport
from ._session import Port, Session
from ._simplify import simplify

__version__: str = _core.version

__all__ = [
    "Error",
    "OptimizeReport",
    "Port",
    "Report",
    "Session",
    "VerificationError",
    "VerificationWarning",
    "VerifyReport",
    "extract",
    "import_model",
    "infer_shapes",
    "inspect",
    "optimize",
    "register_operator",
    "rename",
    "run",
    "simplify",
    "unregister_operator",
    "verify",
]


def __getattr__(name: str) -> ModuleType:
    """These two are imported on first use, since `backend` needs the package onnx."""
    if name in ("backend", "testing"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
