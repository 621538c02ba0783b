"""The three steps with ten ordinary checks, beside those without."""

import sys
from functools import partial
from pathlib import Path

from bench.contenders import Tarn
from bench.contest import Contest
from bench.measure import Measurement
from bench.options import Options
from bench.report import Report
from bench.workload import Step, three_steps

# All of them pass. The events' times start in 2024.
CHECKS = [
    "row_count > 0",
    "missing_count(customer_id) = 0",
    "missing_percent(email) < 1",
    "duplicate_count(order_id) = 0",
    {"invalid_count(status) = 0": {"valid values": ["new", "paid", "packed", "shipped", "delivered"]}},
    {"invalid_percent(country) < 1": {"valid values": ["US", "CA", "GB", "DE", "FR"]}},
    {"invalid_count(amount) = 0": {"valid min": 0, "valid max": 1000}},
    {"invalid_count(email) = 0": {"valid regex": "^[^@]+@[^@]+$"}},
    {"failed rows": {"fail condition": "quantity < 1 OR created_at IS NULL"}},
    "freshness(updated_at) < 36500d",
]


class Checked(Tarn):
    def __init__(self, binary: Path, folder: Path) -> None:
        super().__init__(binary, folder, table={"checks": CHECKS})
        self._steps = 0

    def apply(self, step: Step) -> Measurement:
        measured = super().apply(step)
        self._steps += 1
        [passed] = self.rows("SELECT count(*) AS n FROM ops.checks WHERE outcome = 'pass' AND kind != 'max_rejected'")
        if passed["n"] != len(CHECKS) * self._steps:
            sys.exit(f"not all {len(CHECKS)} checks passed in the {step.name}")
        return measured


def run(options: Options) -> Report:
    contest = Contest(options, three_steps(options))
    contest.play({"plain": partial(Tarn, options.tarn), "checked": partial(Checked, options.tarn)})
    report = Report()
    for step, seconds in contest.report(report).items():
        ratio = seconds["checked"] / seconds["plain"]
        report.figure(f"{step}: checked / plain", ratio, at_most=1.3 if step == "trickle" else None)
    return report
