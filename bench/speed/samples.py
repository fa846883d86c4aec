"""What every kind of measurement gives, and how rounds of it are taken."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

OURS, REFERENCE = "onnxhone", "onnxruntime"


@dataclass(frozen=True)
class Sample:
    """Figures by their unit. With a fault, they count for nothing."""

    figures: dict[str, float] = field(default_factory=dict)
    fault: str | None = None

    def get(self, unit: str) -> float | None:
        return None if self.fault else self.figures.get(unit)


Sides = dict[str, Sample]
Results = dict[str, Sides]  # By case, such as a model.


def combine(samples: Iterable[Sample], pick: Callable[[list[float]], float]) -> Sample:
    """Picks each figure apart. A fault in any sample is a fault of all."""
    taken = list(samples)
    if faulty := [sample for sample in taken if sample.fault]:
        return faulty[0]
    return Sample({unit: pick([sample.figures[unit] for sample in taken]) for unit in taken[0].figures})


def alternate(sides: Mapping[str, Callable[[], Sample]], rounds: int) -> Sides:
    """The least figures of each side. A side that fails sits out the rest, as it may have run out of time."""
    taken: dict[str, list[Sample]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, measure in sides.items():
            if not any(sample.fault for sample in taken[name]):
                taken[name].append(measure())
    return {name: combine(samples, min) for name, samples in taken.items()}


def side_names(results: Results) -> list[str]:
    return list(dict.fromkeys(name for sides in results.values() for name in sides))


def ratio(sides: Sides, side: str, reference: str, unit: str) -> float | None:
    above, below = (sides.get(name, Sample()).get(unit) for name in (side, reference))
    return above / below if above and below else None


@dataclass(frozen=True)
class Series:
    """A figure for each case, or None where it could not be measured."""

    values: dict[str, float | None]

    @staticmethod
    def of(results: Results, side: str, unit: str) -> Series:
        return Series({case: sides.get(side, Sample()).get(unit) for case, sides in results.items()})

    @staticmethod
    def of_ratios(results: Results, side: str, reference: str, unit: str) -> Series:
        return Series({case: ratio(sides, side, reference, unit) for case, sides in results.items()})

    def known(self) -> dict[str, float]:
        return {case: value for case, value in self.values.items() if value is not None}

    def mean(self) -> float | None:
        return statistics.geometric_mean(self.known().values()) if self.known() else None

    def largest(self) -> float | None:
        return max(self.known().values(), default=None)

    def smallest(self) -> float | None:
        return min(self.known().values(), default=None)

    def is_complete(self) -> bool:
        return bool(self.values) and None not in self.values.values()

    def at_most(self, figure: float | None, limit: float) -> bool:
        """Whether a figure of this series keeps a limit. No case may drop out and so improve it."""
        return self.is_complete() and figure is not None and figure <= limit
