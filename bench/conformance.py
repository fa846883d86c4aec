"""Runs the conformance tests of the onnx package through `onnxhone run`, at the suite's own tolerances.

Prints each failure and the count. The exit status is 1 if any fails but the random draws and the refused.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import oracle

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
SUITES = ["node", "pytorch-converted", "pytorch-operator", "simple"]
# Only the suite's whole networks, which it downloads, state other tolerances.
RTOL, ATOL = 1e-3, 1e-7

# Their recorded outputs are draws from NumPy's generator.
RANDOM_DRAWS = {
    f"test_bernoulli{kind}{form}" for kind in ("", "_double", "_seed") for form in ("", "_expanded")
}
# The operators that onnxhone leaves out, by how the names of their tests start.
REFUSED = {"test_image_decoder_": "ImageDecoder", "test_gradient_": "Gradient"}


def find_tests(words: Sequence[str] = ()) -> list[Path]:
    """The folder of each test, or of each that has one of `words` in its name."""
    folders = (model.parent for suite in SUITES for model in sorted((DATA / suite).glob("*/model.onnx")))
    return [folder for folder in folders if not words or any(word in folder.name for word in words)]


def refused_operator(test: Path) -> str | None:
    return next((operator for start, operator in REFUSED.items() if test.name.startswith(start)), None)


def read_output(path: Path, kind: onnx.TypeProto) -> object:
    """An array, a list of such, or None for an empty optional."""
    if kind.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    if kind.HasField("optional_type"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.TensorProto.FromString(path.read_bytes()))


def difference(expected: object, actual: object) -> str | None:
    if isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return f"has {len(actual)} items, not {len(expected)}"
        return next(filter(None, map(difference, expected, actual)), None)
    if not (isinstance(expected, np.ndarray) and isinstance(actual, np.ndarray)):
        return None if expected is actual else f"is {type(actual).__name__}, not {type(expected).__name__}"
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        return f"is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind in "Obiu":
        same = actual == expected
    else:
        wide = np.complex128 if expected.dtype.kind == "c" else np.float64
        same = np.isclose(actual.astype(wide), expected.astype(wide), RTOL, ATOL, equal_nan=True)
    if np.all(same):
        return None
    first = np.flatnonzero(~same)[0]
    return f"differs at element {first}: {actual.flat[first]}, not {expected.flat[first]}"


def data_set_fault(model: Path, data_set: Path, results: Path) -> str | None:
    flags = ["--inputs", str(data_set)] if (data_set / "input_0.pb").exists() else []
    command = [*oracle.program(), "run", str(model), *flags, "-o", str(results), "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    if done.returncode != 0:
        return f"exit status {done.returncode}: {done.stderr.strip()}"
    for index, output in enumerate(onnx.load(model).graph.output):
        expected, actual = (
            read_output(folder / f"output_{index}.pb", output.type) for folder in (data_set, results)
        )
        if fault := difference(expected, actual):
            return f'the output "{output.name}" {fault}'
    return None


def fault_of(test: Path) -> str | None:
    """Why the test fails, if it does."""
    with tempfile.TemporaryDirectory() as scratch:
        data_sets = sorted(test.glob("test_data_set_*"))
        faults = (data_set_fault(test / "model.onnx", data, Path(scratch, data.name)) for data in data_sets)
        return next(filter(None, faults), None)


def failures(selected: Sequence[Path]) -> dict[Path, str]:
    """Runs the tests on all usable cores."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults = pool.map(fault_of, selected)
        return {test: fault for test, fault in zip(selected, faults, strict=True) if fault}


def excuse(test: Path, fault: str) -> str | None:
    """Why this test is meant to fail in this way, if it is."""
    if test.name in RANDOM_DRAWS and "differs at element" in fault:
        return "random draw"
    operator = refused_operator(test)
    if operator and fault.startswith("exit status 2") and "cannot run" in fault and operator in fault:
        return "refused"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the tests with one of these in their names")
    selected = find_tests(parser.parse_args().words)
    if not selected:
        parser.error("no test has such a name")
    failed = failures(selected)
    for test, fault in failed.items():
        print(f"{test.name} ({excuse(test, fault) or 'FAULT'}): {fault}")
    print(f"{len(selected) - len(failed)} of {len(selected)} tests pass")
    return 0 if all(excuse(test, fault) for test, fault in failed.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
