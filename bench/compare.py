"""Compares onnxhone's results with those of its peers, and with the originals in onnxruntime.

For each model it prints the nodes that each tool leaves ("-" where it crashes or is wrong). For our result it
adds the file's size without value_info, and the time in onnxruntime with that runtime's own optimizations off
and on, each as a ratio to the original's. The peers must be installed. Their counts are kept in
FOLDER/peers.json; delete that after an upgrade.

The exit status is 1 if our result is wrong, a peer leaves fewer nodes, or a ratio passes its limit.
"""

from __future__ import annotations

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import process_time

import onnx

import corpus
import oracle

PEERS = [peer for peer in oracle.PEERS if peer != "copy"]
MAX_GROWTH = 1.01
MAX_SLOWDOWN = 1.03


def sound_count(model: Path, entry: corpus.Entry, tool: str, flags: Sequence[str] = ()) -> int | None:
    row = corpus.judge(model, entry, tool, flags)
    return row.after if row.outcome in ("right", "missed") else None


def peer_counts(model: Path, entry: corpus.Entry) -> dict[str, int | None]:
    record = model.with_name("peers.json")
    known: dict[str, dict[str, int | None]] = json.loads(record.read_bytes()) if record.exists() else {}
    if model.stem not in known:
        known[model.stem] = {peer: sound_count(model, entry, peer) for peer in PEERS}
        record.write_text(json.dumps(known, indent=1), encoding="utf-8")
    return known[model.stem]


def bytes_without_value_info(path: Path) -> int:
    model = onnx.load(path)
    del model.graph.value_info[:]
    return int(model.ByteSize())


def time_ratio(original: Path, result: Path, feeds: oracle.Feeds, optimized: bool, rounds: int) -> float:
    """The median over rounds that run both in turn, in processor time on one thread."""
    sessions = [oracle.session(path, 1, optimized) for path in (original, result)]
    timers = [timeit.Timer(partial(session.run, None, feeds), timer=process_time) for session in sessions]
    times = [[timer.timeit(1) for timer in timers] for _ in range(1 + rounds)]
    return statistics.median(after / before for before, after in times[1:])


def costs(model: Path, entry: corpus.Entry, flags: Sequence[str], rounds: int) -> tuple[float, list[float]]:
    """Our result's size and times, over the original's."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "out.onnx")
        command = oracle.command("onnxhone", model, result, [*flags, "--no-verify"])
        subprocess.run(command, check=True, capture_output=True)
        feeds = next(corpus.feeds(onnx.load(model), entry))
        times = [time_ratio(model, result, feeds, optimized, rounds) for optimized in (False, True) if rounds]
        return bytes_without_value_info(result) / bytes_without_value_info(model), times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    corpus.add_arguments(parser)
    parser.add_argument("--flags", default="", help="for onnxhone; write --flags='--one --two'")
    parser.add_argument("--rounds", type=int, default=15, help="timed runs of each model")
    arguments = parser.parse_intermixed_args()
    flags = [*shlex.split(arguments.flags), "--require-verified"]
    print(
        f"{'model':28}" + "".join(f"{title:>14}" for title in ("onnxhone", *PEERS)) + "   size time off, on"
    )
    passed = True
    for model, entry in corpus.build_selection(parser, arguments).items():
        peers = list(peer_counts(model, entry).values())
        ours = sound_count(model, entry, "onnxhone", flags)
        growth, times = costs(model, entry, flags[:-1], arguments.rounds)
        holds = ours is not None and all(peer is None or ours <= peer for peer in peers)
        holds = holds and growth <= MAX_GROWTH and all(time <= MAX_SLOWDOWN for time in times)
        counts = "".join(f"{'-' if count is None else count:>14}" for count in (ours, *peers))
        ratios = "".join(f"{ratio:7.3f}" for ratio in (growth, *times))
        print(f"{model.stem:28}{counts}{ratios}{'' if holds else '  missed'}", flush=True)
        passed = passed and holds
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
