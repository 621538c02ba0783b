"""The three steps with `history: true`, beside those without."""

from functools import partial
from pathlib import Path

from bench.contenders import Tarn
from bench.contest import Contest
from bench.digest import Contents, digest_sql, require_same
from bench.options import Options
from bench.report import Report
from bench.shape import ORDERS
from bench.workload import three_steps


class WithHistory(Tarn):
    def __init__(self, binary: Path, folder: Path) -> None:
        super().__init__(binary, folder, table={"history": True})

    def contents(self) -> Contents:
        contents = super().contents()
        # Every insert and update has a new note, so each opens a version.
        versions, changes, current = self.digests(
            [
                digest_sql("silver.orders_history", "order_id, updated_at"),
                digest_sql("bronze.orders WHERE _op != 'd'", "order_id, updated_at"),
                digest_sql("silver.orders_history WHERE _is_current", ORDERS.column_names),
            ]
        )
        require_same("in history", {"history": (versions, current), "bronze and silver": (changes, contents.current)})
        return contents


def run(options: Options) -> Report:
    contest = Contest(options, three_steps(options))
    contest.play({"plain": partial(Tarn, options.tarn), "history": partial(WithHistory, options.tarn)})
    report = Report()
    for step, seconds in contest.report(report).items():
        report.figure(f"{step}: history / plain", seconds["history"] / seconds["plain"], at_most=2)
    return report
