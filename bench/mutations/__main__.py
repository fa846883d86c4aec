"""Plants faults in the corpus models. Exits with 1 unless `verify --layers` finds 99% and locates 95%."""

from __future__ import annotations

import argparse
import math
import sys
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import corpus

from . import planting, scoring
from .kinds import KINDS

# The models that are slow to verify get fewer faults.
DEFAULT_SHARE = 6
SHARES = {
    "whisper_tiny_encoder": 1,
    "llama_135m": 1,
    "bert_base": 2,
    "distilgpt2_kv": 2,
    "resnet50": 2,
    "swin_t": 2,
    "vit_small": 2,
    "ssdlite320": 3,
}


def counts(models: Collection[Path], faults: int) -> list[int]:
    shares = [SHARES.get(model.stem, DEFAULT_SHARE) for model in models]
    return [math.ceil(faults * share / sum(shares)) for share in shares]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("mutations", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the full-size models go")
    parser.add_argument("--corpus", type=Path, default=corpus.DEFAULT_CORPUS, help="the folder of skeletons")
    parser.add_argument("--cache", type=Path, help="keeps mutants and their truth (FOLDER/mutations)")
    parser.add_argument(
        "--models", dest="names", nargs="+", metavar="MODEL", default=[], help="all by default"
    )
    parser.add_argument("--kinds", nargs="+", choices=KINDS, metavar="KIND", default=list(KINDS))
    parser.add_argument("--faults", type=int, default=300, help="over all models, rounded up for each")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-verify", action="store_true", help="only plant the faults")
    parser.epilog = f"Kinds: {', '.join(KINDS)}. Delete the cache to plant in a newer optimizer's results."
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    models = corpus.build_selection(parser, arguments)
    cache = arguments.cache or arguments.folder / "mutations"
    plant = partial(planting.plant, kinds=arguments.kinds, cache=cache, seed=arguments.seed)
    planted: list[planting.Attempt] = []
    with ProcessPoolExecutor(arguments.jobs) as processes:
        batches = processes.map(plant, models, models.values(), counts(models, arguments.faults))
        for model, attempts in zip(models, batches, strict=True):
            tally = Counter(attempt.fault.outcome for attempt in attempts)
            print(f"{model.stem:22}", ", ".join(f"{n} {name}" for name, n in tally.most_common()), flush=True)
            planted += (attempt for attempt in attempts if attempt.fault.outcome == "planted")
    print(f"{len(planted)} faults of {len({attempt.fault.kind for attempt in planted})} kinds\n", flush=True)
    if arguments.no_verify:
        return 0
    scores = []
    with ThreadPoolExecutor(arguments.jobs) as threads:
        for score in threads.map(scoring.score, planted):
            scores.append(score)
            if not score.located:
                print(scoring.miss(score), flush=True)
    print("", *scoring.table(scores), sep="\n")
    return 0 if scoring.passes(scores) else 1


if __name__ == "__main__":
    sys.exit(main())
