"""Optimizes random graphs with each profile, and judges the results. Exits with 1 on a failure."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import oracle

from . import campaign, generator, shrink
from .driver import Driver


def show(seed: int, number: int) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Driver(Path(folder))) as driver:
        print(shrink.case_text(driver, generator.generate(seed, number), None), end="")


def summarize(fired: Counter[str], excused: Counter[str], failed: Counter[str], count: int) -> None:
    listing = subprocess.run([*oracle.program(), "rules", "--json", "-"], capture_output=True, check=True)
    rules = [rule["name"] for rule in json.loads(listing.stdout)["rules"]]
    print("\nGraphs on which each rule fired:")
    print(*(f"{fired[rule]:8} {rule}" for rule in sorted(rules, key=lambda rule: -fired[rule])), sep="\n")
    print("\nCounted apart:", *(f"{n:8} {excuse}" for excuse, n in excused.most_common()), sep="\n")
    print(f"\n{count} graphs, {len(fired)} of {len(rules)} rules fired, {failed.total()} failures", end="")
    print("".join(f", {n} {kind}" for kind, n in failed.most_common()))
    if idle := [rule for rule in rules if not fired[rule]]:
        print("Never fired:", ", ".join(idle))


def main() -> int:
    parser = argparse.ArgumentParser("random_graphs", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first graph")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cases", type=Path, metavar="FOLDER", help="shrink each failure into a case there")
    parser.add_argument("--excused", action="store_true", help="also list the graphs that are counted apart")
    parser.add_argument("--show", type=int, metavar="NUMBER", help="print one graph as a case")
    arguments = parser.parse_args()
    if arguments.show is not None:
        show(arguments.seed, arguments.show)
        return 0
    if arguments.cases:
        arguments.cases.mkdir(parents=True, exist_ok=True)
    numbers = range(arguments.first, arguments.first + arguments.count)
    fired: Counter[str] = Counter()
    excused: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for number, outcome in campaign.run(
        campaign.Campaign(arguments.seed, arguments.cases), numbers, arguments.jobs
    ):
        fired.update(outcome.fired)
        excused.update(outcome.excuses)
        for excuse in sorted(outcome.excuses) if arguments.excused else []:
            print(f"{number}: {excuse}")
        if failure := outcome.failure:
            failed[failure.kind] += 1
            message = " ".join(failure.message.split())[:300]
            print(f"{number}: {failure.kind} ({failure.profile}): {message}", flush=True)
    summarize(fired, excused, failed, len(numbers) - excused[campaign.NO_GRAPH])
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
