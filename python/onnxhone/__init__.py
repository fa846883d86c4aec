"""An ONNX optimizer that checks its own work.

    model, report = onnxhone.optimize(model)
    print(report)

A model is a path, bytes or an `onnx.ModelProto`, and comes back in the same form.
"""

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
