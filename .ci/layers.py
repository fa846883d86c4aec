"""Checks that each folder includes only those above it in docs/architecture.md, and shares no type's name."""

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
DEFINITION = re.compile(r"(?:struct|class|enum class|enum) (\w+)(?: final)?(?: : [^;{]*)? \{")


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


def types_in(text: str) -> Iterable[str]:
    """The types that a file defines for the whole program, each with its namespace."""
    namespaces: list[str] = []
    for line in text.splitlines():
        if opened := re.match(r"namespace ([\w:]*) ?\{$", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := DEFINITION.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def clashes_in(texts: dict[str, str]) -> Iterable[str]:
    """The linker would give both types the code of one, without a word."""
    homes: dict[str, str] = {}
    for name, text in texts.items():
        for defined in types_in(text) if name.partition("/")[0] in USES else ():
            if homes.setdefault(defined, name) != name:
                yield f"{name}: error: {homes[defined]} defines {defined} too"


def passes(files: Iterable[str]) -> bool:
    texts = {name: Path(name).read_text() for name in files}
    faults = [fault for name, text in texts.items() for fault in faults_in(name, text)]
    faults += clashes_in(texts)
    for fault in faults:
        print(fault)
    return not faults
