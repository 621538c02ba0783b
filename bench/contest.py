"""Takes programs through the same steps, and stops if they come to different rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Protocol

from bench.digest import require_same
from bench.measure import Measurement, settle
from bench.options import Options
from bench.report import Report, progress
from bench.workload import Step


class Contender(Protocol):
    """Keeps a raw table and a table of current rows."""

    def apply(self, step: Step) -> Measurement: ...

    def contents(self) -> object: ...


Entrant = Callable[[Path], Contender]  # makes empty tables in a new folder


def in_turn[T](items: Iterable[T], round_number: int) -> list[T]:
    """Reverses the order in every other round, so that none always goes first."""
    return list(items)[:: -1 if round_number % 2 else 1]


class Contest:
    def __init__(self, options: Options, steps: list[Step]) -> None:
        self._options = options
        self._steps = steps
        self._runs: dict[str, dict[str, list[Measurement]]] = {step.name: defaultdict(list) for step in steps}
        self._contents: dict[str, dict[str, object]] = defaultdict(dict)

    def play(self, entrants: Mapping[str, Entrant]) -> None:
        """Plays all rounds. The rows must also agree with those of earlier calls' entrants."""
        for number in range(self._options.rounds):
            with self._options.scratch() as folder:
                contenders = {name: make(folder / name) for name, make in entrants.items()}
                for step in self._steps:
                    for name, contender in in_turn(contenders.items(), number):
                        self._take_turn(step, name, contender)

    def report(self, report: Report, prefix: str = "") -> dict[str, dict[str, float]]:
        """Lists the measurements, and returns the median seconds by step and entrant."""
        return {
            step: {name: report.measured(f"{prefix}{step}, {name}", runs).seconds for name, runs in by_name.items()}
            for step, by_name in self._runs.items()
        }

    def _take_turn(self, step: Step, name: str, contender: Contender) -> None:
        settle(step.files)
        measured = contender.apply(step)
        progress(f"  {step.name}, {name}: {measured.seconds:.2f} s, {measured.peak_bytes / 1e6:,.0f} MB")
        self._runs[step.name][name].append(measured)
        self._contents[step.name][f"{name}, round {len(self._runs[step.name][name])}"] = contender.contents()
        require_same(f"after {step.name}", self._contents[step.name])
