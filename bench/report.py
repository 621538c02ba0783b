"""What the scenarios print: measurements, and then the figures that follow from them beside their targets."""

import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench.measure import Measurement


def progress(message: str) -> None:
    print(message, file=sys.stderr)


@dataclass(frozen=True)
class Summary:
    seconds: float
    peak_mb: float


class Report:
    def __init__(self) -> None:
        self._measurements = [["measured", "runs", "seconds", "peak MB"]]
        self._figures = [["figure", "value", "target", ""]]

    def measured(
        self, label: str, runs: Sequence[Measurement], average: Callable[[list[float]], float] = statistics.median
    ) -> Summary:
        """Lists the runs' average time and their highest peak, and returns both."""
        summary = Summary(average([run.seconds for run in runs]), max(run.peak_bytes for run in runs) / 1e6)
        self._measurements.append([label, f"{len(runs):,}", f"{summary.seconds:.3f}", f"{summary.peak_mb:,.0f}"])
        return summary

    def figure(self, label: str, value: float, at_least: float | None = None, at_most: float | None = None) -> None:
        target = ["", ""]
        if at_least is not None:
            target = [f">= {at_least:g}", "met" if value >= at_least else "missed"]
        elif at_most is not None:
            target = [f"<= {at_most:g}", "met" if value <= at_most else "missed"]
        self._figures.append([label, f"{value:,}" if isinstance(value, int) else f"{value:,.2f}", *target])

    def __str__(self) -> str:
        return "\n\n".join(_columns(lines) for lines in (self._measurements, self._figures) if len(lines) > 1)


def _columns(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip() for label, *cells in lines
    )
