"""Runs the formatters and linters on the project's sources. Warnings are errors."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GCC_ONLY_FLAG = "-fno-gnu-unique"


def sources() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    return [name for name in subprocess.check_output(listing, text=True).splitlines() if Path(name).exists()]


def passes(command: list[str], files: list[str]) -> bool:
    """Runs `command` on `files`, and shows its output only if it fails."""
    if not files:
        return True
    done = subprocess.run([*command, *files], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def compiler_include_flags(compiler: str) -> list[str]:
    """Points clang at the standard library of the compiler that builds the project."""

    def ask(flag: str) -> str:
        return subprocess.check_output([compiler, flag], text=True).strip()

    installation = Path(ask("-print-libgcc-file-name")).parent
    return [f"--gcc-install-dir={installation}", f"--sysroot={ask('-print-sysroot')}"]


def tidy(files: list[str]) -> bool:
    # The tuned loops are compiled once per instruction set. One of those commands is enough.
    entries = json.loads(Path("build-lint/compile_commands.json").read_text().replace(GCC_ONLY_FLAG, ""))
    commands = {entry["file"]: entry for entry in entries}
    flags = [f"--extra-arg={flag}" for flag in compiler_include_flags(os.environ["CXX"])]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        command = ["clang-tidy", "--quiet", "-p", folder, *flags]
        return all(list(pool.map(lambda file: passes(command, [file]), files)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="all sources by default")
    parser.add_argument("--fix", action="store_true", help="format the files instead of checking them")
    arguments = parser.parse_args()
    files = arguments.files or sources()
    cpp = [name for name in files if name.endswith((".cpp", ".h"))]
    python = [name for name in files if name.endswith(".py")]
    if arguments.fix:
        results = [
            passes(["clang-format", "-i"], cpp),
            passes(["ruff", "check", "--fix-only"], python),
            passes(["ruff", "format"], python),
        ]
    else:
        results = [
            passes(["clang-format", "--dry-run", "--Werror"], cpp),
            passes(["ruff", "format", "--check"], python),
            passes(["ruff", "check"], python),
            passes(["mypy"], [name for name in python if not name.startswith("tests/")]),
            tidy([name for name in cpp if name.endswith(".cpp")]),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
