"""The load with one column tokenized, beside the load without."""

from functools import partial
from pathlib import Path

from bench.contenders import Tarn
from bench.contest import Contest
from bench.measure import Measurement
from bench.options import Options
from bench.report import Report
from bench.shape import ORDERS
from bench.workload import LOAD_EVENTS, Step, Workload

# The first has a million different values, and the second repeats none.
COLUMNS = ("email", "note")


class Load:
    """Its contents are the counts of those columns' values and a sum of the others. A token must be in the vault."""

    def __init__(self, binary: Path, tokenized: str, folder: Path) -> None:
        self._tarn = Tarn(binary, folder, tokenized=tokenized)
        self._tokenized = tokenized

    def apply(self, step: Step) -> Measurement:
        return self._tarn.apply(step)

    def contents(self) -> object:
        counts = ", ".join(f"count({name}), count(DISTINCT {name})" for name in COLUMNS)
        counts += f", sum(hash({', '.join(name for name in ORDERS.columns if name not in COLUMNS)}))"
        in_vault = f"{self._tokenized} IN (SELECT 'tk1_' || lower(hex(token)) FROM state.vault)"
        return self._tarn.rows(f"SELECT {counts} FROM silver.orders WHERE {in_vault if self._tokenized else 'true'}")


def run(options: Options) -> Report:
    contest = Contest(options, [Workload(options, options.scaled(LOAD_EVENTS)).load()])
    contest.play({column or "clear": partial(Load, options.tarn, column) for column in ("", *COLUMNS)})
    report = Report()
    seconds = contest.report(report)["load"]
    for column in COLUMNS:
        report.figure(f"{column} tokenized / clear", seconds[column] / seconds["clear"], at_most=1.25)
    return report
