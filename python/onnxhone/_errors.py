from __future__ import annotations

from ._core import Error as Error
from ._reports import OptimizeReport

Error.__module__ = "onnxhone"
Error.__doc__ = "A fault in a file, a model or an argument. The message is that of the command line."


class VerificationError(Error):
    """No model is given back: it is different or, with `require_verified`, could not be checked."""

    def __init__(self, message: str, report: OptimizeReport) -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class VerificationWarning(UserWarning):
    """A model is given back, but it could not be checked, or a faulty rewrite had to be left out."""
