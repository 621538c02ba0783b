"""Trickles into a table and into one of ten times its rows, and the memory that loading them takes."""

from pathlib import Path

from bench.contenders import Tarn
from bench.contest import in_turn
from bench.measure import Measurement, settle
from bench.options import Options
from bench.report import Report, progress
from bench.shape import ORDERS, UUID_KEYS, Shape
from bench.workload import BATCH_EVENTS, LOAD_EVENTS, Workload

TRICKLES_PER_ROUND = 5
LIMIT_MEBIBYTES = 512


class Table:
    def __init__(self, options: Options, folder: Path, shape: Shape, rows: int, **settings: object) -> None:
        self.rows = rows
        self.trickles: list[Measurement] = []
        self._input = folder / "input"
        kept = shape == ORDERS and rows == options.scaled(LOAD_EVENTS)  # other scenarios load these too
        self._workload = Workload(options, rows, shape, None if kept else self._input)
        self._tarn = Tarn(options.tarn, folder / "tarn", shape, settings=settings)

    def load(self, runs: int = 1) -> list[Measurement]:
        """The input of each run is removed before the next is made."""
        measured = []
        for number in range(runs):
            step = self._workload.step("load", (self.rows + number) // runs)
            measured.append(run := self._tarn.apply(step))
            progress(f"  load, {self._workload.events:,} rows: {run.seconds:.2f} s, {run.peak_bytes / 1e6:,.0f} MB")
            self._tarn.empty_landing()
            for file in self._input.glob("*"):
                file.unlink()
        return measured

    def batch(self, events: int) -> Measurement:
        return self._tarn.apply(self._workload.step("batch", events))

    def trickle(self) -> None:
        step = self._workload.trickle()
        settle(step.files)
        self.trickles.append(self._tarn.apply(step))

    def verify(self) -> None:
        self._tarn.require_rows_of(self._workload)


def run(options: Options) -> Report:
    report = Report()
    rows = options.scaled(LOAD_EVENTS)
    with options.scratch() as folder:
        limited = Table(options, folder, ORDERS, rows, memory_limit=f"{LIMIT_MEBIBYTES}MB")
        label = f"load of {rows:,} and a batch, memory_limit {LIMIT_MEBIBYTES}MB"
        peak_mb = report.measured(label, [*limited.load(), limited.batch(options.scaled(BATCH_EVENTS))], sum).peak_mb
        report.figure(f"{label}: peak MB", round(peak_mb), at_most=round(LIMIT_MEBIBYTES * 2**20 / 1e6))
        limited.verify()

    for keys, shape in (("integer keys", ORDERS), ("UUID keys", UUID_KEYS)):
        with options.scratch() as folder:
            small, large = (Table(options, folder / f"{size}", shape, size) for size in (rows, 10 * rows))
            if shape == ORDERS:
                _compare_loads(report, small, large)
            else:
                large.load(runs=2)  # which halves the room that the input needs
                small.load()
            _compare_trickles(options, report, keys, small, large)
    return report


def _compare_loads(report: Report, small: Table, large: Table) -> None:
    peaks = []
    for table in (large, small):
        label = f"load of {table.rows:,}"
        peaks.append(report.measured(label, table.load()).peak_mb)
        report.figure(f"{label}: peak MB", round(peaks[-1]), at_most=1000)
    report.figure("load, peak memory: large / small", peaks[0] / peaks[1], at_most=1.25)


def _compare_trickles(options: Options, report: Report, keys: str, small: Table, large: Table) -> None:
    for number in range(TRICKLES_PER_ROUND * options.rounds):
        for table in in_turn((small, large), number):
            table.trickle()
    seconds = []
    for table in (small, large):
        table.verify()
        label = f"trickle into {table.rows:,}, {keys}"
        seconds.append(report.measured(label, table.trickles).seconds)
        report.measured(f"{label}, the first", table.trickles[:1])
    report.figure(f"trickle, {keys}: large / small", seconds[1] / seconds[0], at_most=2)
