"""Judges many graphs, in forked workers, since ONNX and onnxruntime may crash or hang on them."""

from __future__ import annotations

import faulthandler
import multiprocessing
import os
import signal
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from multiprocessing.connection import Connection, wait
from pathlib import Path

import onnxruntime

from differential import catalog

from . import generator, motifs, runtime, shrink
from .driver import Driver
from .judge import Failure, Judge, Outcome
from .sample import Sample

# Of processor time, for each step of the work on a graph.
SECONDS = 3
MEMORY = Path("/dev/shm")
NO_GRAPH = "no graph, since ONNX or onnxruntime died while it was made"


class Stage(Enum):
    MAKING = auto()
    JUDGING = auto()


@dataclass(frozen=True)
class Campaign:
    seed: int = 0
    # Where to write the failures, shrunk, if anywhere.
    cases: Path | None = None


def outcome_of_death(stage: Stage, status: int) -> Outcome:
    if status >= 0:
        return Outcome(failure=Failure("exception", "any", "the worker has printed it"))
    if stage is Stage.MAKING:
        return Outcome(excuses={NO_GRAPH})
    return Outcome(failure=Failure("fatal", "any", f"ONNX or onnxruntime dies: {signal.strsignal(-status)}"))


def restart_clock() -> None:
    signal.setitimer(signal.ITIMER_PROF, SECONDS)


def write_case(driver: Driver, failing: Sample, failure: Failure, path: Path) -> None:
    """Writes each smaller graph as it is found, so that one is left if the worker dies on the next."""

    def fails(candidate: Sample) -> bool:
        restart_clock()
        found = Judge(driver, candidate).run((failure.profile,)).failure
        if not found or found.kind != failure.kind:
            return False
        path.write_text(shrink.case_text(driver, candidate, found))
        return True

    path.write_text(shrink.case_text(driver, failing, failure))
    shrink.shrink(failing, fails)


class Worker:
    """Takes its numbers in order. For each graph it announces the stages, then sends the outcome."""

    def __init__(self, campaign: Campaign, numbers: range, folder: Path) -> None:
        self.campaign = campaign
        self.numbers = deque(numbers)
        self.folder = folder
        self.start()

    def start(self) -> None:
        context = multiprocessing.get_context("fork")
        self.stage: Stage | None = None
        self.pipe, writer = context.Pipe(duplex=False)
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        self.process = context.Process(target=self.work, args=(writer, folder), daemon=True)
        self.process.start()
        writer.close()

    def work(self, pipe: Connection, folder: Path) -> None:
        def begin(stage: Stage) -> None:
            pipe.send(stage)
            restart_clock()

        self.pipe.close()  # Or the worker would outlive a parent that is killed.
        faulthandler.disable()
        onnxruntime.set_default_logger_severity(4)
        seed, cases = self.campaign.seed, self.campaign.cases
        with closing(Driver(folder)) as driver:
            for number in self.numbers:
                begin(Stage.MAKING)
                graph = generator.generate(seed, number)
                begin(Stage.JUDGING)
                outcome = Judge(driver, graph).run()
                pipe.send(outcome)
                if outcome.failure and cases:
                    write_case(driver, graph, outcome.failure, cases / f"{seed}_{number}.onnxtxt")

    def receive(self) -> Iterator[tuple[int, Outcome]]:
        try:
            message = self.pipe.recv()
        except EOFError:
            self.close()
            if self.stage:
                yield self.numbers.popleft(), outcome_of_death(self.stage, self.process.exitcode or 0)
            self.start()
            return
        self.stage = message if isinstance(message, Stage) else None
        if not self.stage:
            yield self.numbers.popleft(), message

    def close(self) -> None:
        self.process.join()
        self.pipe.close()


def run(campaign: Campaign, numbers: range, jobs: int = 1) -> Iterator[tuple[int, Outcome]]:
    """The outcomes as they come."""
    motifs.entries()
    runtime.newest_opset()
    catalog.operators()
    with tempfile.TemporaryDirectory(
        prefix="random_graphs.", dir=MEMORY if os.access(MEMORY, os.W_OK) else None
    ) as folder:
        workers = [Worker(campaign, numbers[job::jobs], Path(folder)) for job in range(jobs)]
        while busy := {worker.pipe: worker for worker in workers if worker.numbers}:
            ready = wait(list(busy))
            for worker in (worker for pipe, worker in busy.items() if pipe in ready):
                yield from worker.receive()
        for worker in workers:
            worker.close()
