"""Runs clang-tidy.

Nine tenths of its time on a file go to the standard headers, even precompiled ones. So files that are
compiled alike are joined and read as one. Where such a batch fails, its halves are tried, and only a single
file's verdict counts as a failure.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

GCC_ONLY_FLAG = "-fno-gnu-unique"
BATCH_SIZE = 12
ANONYMOUS_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
# What a line that is not indented declares.
DECLARED_NAME = re.compile(
    r"^(?:struct|class|enum class) (\w+)|^(?=[\w\[])(?!TEST_CASE).*?\b(\w+)(?:[({;]|\[\]| =)", re.MULTILINE
)


@dataclass
class Batch:
    layer: str
    flags: list[str]
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def toolchain_flags() -> list[str]:
    """Points clang at the standard library of the compiler that builds the project."""

    def ask(flag: str) -> str:
        return subprocess.check_output([os.environ["CXX"], flag], text=True).strip()

    installation = Path(ask("-print-libgcc-file-name")).parent
    return [f"--gcc-install-dir={installation}", f"--sysroot={ask('-print-sysroot')}"]


def flags_by_file() -> dict[Path, list[str]]:
    """The tuned loops are compiled once per instruction set. One of those commands is enough."""
    flags = {}
    for entry in json.loads(Path("build-lint/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])] = [word for word in words[1 : words.index("-o")] if word != GCC_ONLY_FLAG]
    return flags


def batches_of(files: list[Path]) -> list[Batch]:
    """Files of one layer that have the same flags, and whose private names differ."""
    flags = flags_by_file()
    batches: list[Batch] = []
    for file in files:
        private = "".join(ANONYMOUS_NAMESPACE.findall(file.read_text()))
        names = {"".join(groups) for groups in DECLARED_NAME.findall(private)}
        own = Batch(file.parts[0], flags[file.resolve()])
        alike = (batch for batch in batches if (batch.layer, batch.flags) == (own.layer, own.flags))
        batch = next((b for b in alike if len(b.files) < BATCH_SIZE and b.names.isdisjoint(names)), own)
        if batch is own:
            batches.append(own)
        batch.files.append(file)
        batch.names |= names
    return batches


def findings_in(files: list[Path], flags: list[str]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(file.read_text() for file in files)
        joined.flush()
        subject = joined.name if len(files) > 1 else files[0]
        command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", str(subject), "--", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return ""
    if len(files) == 1:
        return f"{done.stdout}{done.stderr}clang-tidy fails on {subject}\n"
    middle = len(files) // 2
    return findings_in(files[:middle], flags) + findings_in(files[middle:], flags)


def passes(files: list[str]) -> bool:
    toolchain = toolchain_flags()
    batches = batches_of([Path(name) for name in files])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = "".join(pool.map(lambda batch: findings_in(batch.files, batch.flags + toolchain), batches))
    print(findings, end="")
    return not findings
