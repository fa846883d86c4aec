"""Runs the formatters and linters on the project's sources. Warnings are errors."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

import layers
import tidy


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="all sources by default")
    parser.add_argument("--fix", action="store_true", help="format the files instead of checking them")
    arguments = parser.parse_args()
    files = arguments.files or sources()
    cpp = [name for name in files if name.endswith((".cpp", ".h"))]
    python = [name for name in files if name.endswith((".py", ".pyi"))]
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
            layers.passes(cpp),
            tidy.passes([name for name in cpp if name.endswith(".cpp")]),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
