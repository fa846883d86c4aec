"""Runs an optimizer under caps on time and memory, and measures both. Linux only."""

from __future__ import annotations

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import oracle

# A child starts with its parent's peak memory, so a small fresh interpreter forks and measures the tool.
# The cap is on the data segment, which leaves out read-only mappings of files; the peak counts them.
LAUNCHER = """
import os, resource, signal, sys
seconds, limit, *command = sys.argv[1:]
if os.fork() == 0:
    resource.setrlimit(resource.RLIMIT_DATA, (int(limit), int(limit)))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    signal.alarm(int(seconds))
    os.execvp(command[0], command)
_, status, usage = os.wait3(0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Run:
    status: int
    wall: float
    cpu: float
    peak_mb: float
    stderr: str

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s {self.cpu:6.2f} cpu {self.peak_mb:5.0f} MB"

    def message(self) -> str:
        """Standard error without the source lines that a traceback quotes."""
        quoted = ("  ", "Traceback") if "Traceback" in self.stderr else ()
        return " ".join(line for line in self.stderr.splitlines() if not line.startswith(quoted))

    def fault(self) -> str | None:
        if self.status < 0:
            return "out of time" if self.status == -14 else f"killed by signal {-self.status}"
        return f"exit {self.status}: {self.message()[-160:]}" if self.status else None


@dataclass(frozen=True)
class Tool:
    name: str
    seconds: int
    megabytes: int
    flags: tuple[str, ...]

    def run(self, source: Path, target: Path) -> Run:
        launcher = [sys.executable, "-I", "-S", "-c", LAUNCHER, str(self.seconds), str(self.megabytes << 20)]
        command = oracle.command(self.name, source, target, self.flags)
        start = time.perf_counter()
        done = subprocess.run([*launcher, *command], capture_output=True)
        wall = time.perf_counter() - start
        status, cpu, peak = done.stdout.split()
        return Run(int(status), wall, float(cpu), float(peak), done.stderr.decode(errors="replace"))
