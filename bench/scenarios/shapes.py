"""The three steps beside the DuckDB script, on other kinds of input."""

from functools import partial

from bench.contenders import DuckDBScript, Tarn
from bench.contest import Contest
from bench.options import Options
from bench.report import Report, progress
from bench.shape import SCHEMA_PART, SKEWED, WIDE
from bench.workload import three_steps

# The share of the events of load and batch that makes about 1.5 GB.
SHARES = {SCHEMA_PART: 0.1, WIDE: 0.1, SKEWED: 0.5}


def run(options: Options) -> Report:
    report = Report()
    for shape, share in SHARES.items():
        progress(f" {shape.name}")
        contest = Contest(options, three_steps(options, shape, share))
        contest.play({"tarn": partial(Tarn, options.tarn, shape=shape), "DuckDB": partial(DuckDBScript, shape=shape)})
        for step, seconds in contest.report(report, f"{shape.name} ").items():
            report.figure(f"{shape.name} {step}: DuckDB / tarn", seconds["DuckDB"] / seconds["tarn"])
    return report
