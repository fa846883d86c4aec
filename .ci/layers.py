"""Checks that each folder includes only those above it in docs/architecture.md."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

CORE = ("ir", "kernels", "interpreter")
MIDDLE = ("optimizer", "verify", "importers")
USES = {
    **{layer: CORE[:depth] for depth, layer in enumerate(CORE)},
    **dict.fromkeys(MIDDLE, CORE),
    "api": (*CORE, *MIDDLE),
    **dict.fromkeys(("cli", "python"), (*CORE, *MIDDLE, "api")),
}
# The only folders that may see these libraries, whose headers are slow to compile.
HOMES = {"onnx": "ir/onnx/", "CLI": "cli/parse.cpp", "nanobind": "python/core/"}


def faults_in(name: str, text: str) -> Iterable[str]:
    layer = name.partition("/")[0]
    if layer not in USES:
        return
    for bracket, folder in re.findall(r'^\s*#\s*include\s*([<"])(\w+)/', text, re.MULTILINE):
        if folder in HOMES:
            is_allowed = name.startswith(HOMES[folder])
        else:
            is_allowed = folder in (layer, *USES[layer]) or (bracket == "<" and folder not in USES)
        if not is_allowed:
            yield f"{name}: error: it may not include {folder}/"


def passes(files: Iterable[str]) -> bool:
    faults = [fault for name in files for fault in faults_in(name, Path(name).read_text())]
    for fault in faults:
        print(fault)
    return not faults
