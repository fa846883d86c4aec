"""Runs an optimizer under caps on time and memory, and measures both. Linux only."""

from __future__ import annotations

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import oracle

# A child starts with its parent's peak memory, so a small fresh interpreter forks and measures the tool.
# The cap is on the data segment, which leaves out read-only mappings of files; the peak counts them.
# The kernel keeps no peak of the memory that no file backs, so that is sampled until the child ends.
LAUNCHER = """
import os, resource, signal, sys, time
seconds, limit, *command = sys.argv[1:]
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
start = time.perf_counter()
if (child := os.fork()) == 0:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    resource.setrlimit(resource.RLIMIT_DATA, (int(limit), int(limit)))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    signal.alarm(int(seconds))
    os.execvp(command[0], command)
anonymous = [0]
while not signal.sigtimedwait([signal.SIGCHLD], 0.005):
    with open(f"/proc/{child}/status", "rb") as lines:
        anonymous += [int(line.split()[1]) for line in lines if line.startswith(b"RssAnon")]
_, status, usage = os.wait3(0)
wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
print(os.waitstatus_to_exitcode(status), wall, cpu, usage.ru_maxrss / 1024, max(anonymous) / 1024)
"""


@dataclass(frozen=True)
class Run:
    status: int
    wall: float
    cpu: float
    peak_mb: float
    anonymous_mb: float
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
        done = subprocess.run([*launcher, *command], capture_output=True)
        status, *figures = done.stdout.split()
        wall, cpu, peak, anonymous = map(float, figures)
        return Run(int(status), wall, cpu, peak, anonymous, done.stderr.decode(errors="replace"))
