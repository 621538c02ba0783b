"""A trickle after 1,000 earlier ones, beside the first. Upkeep is left on, so some of the runs compact."""

import statistics

from bench.contenders import Tarn
from bench.options import Options
from bench.report import Report, progress
from bench.workload import LOAD_EVENTS, Workload

EARLIER = 1000
COMPARED = 10


def run(options: Options) -> Report:
    workload = Workload(options, options.scaled(LOAD_EVENTS))
    earlier = options.scaled(EARLIER, at_least=COMPARED)
    runs = []
    with options.scratch() as folder:
        tarn = Tarn(options.tarn, folder / "tarn")
        tarn.apply(workload.load())
        workload.continue_in(folder / "input")
        for number in range(earlier + COMPARED):
            runs.append(tarn.apply(workload.trickle()))
            if number % 100 == 0:
                progress(f"  trickle {number + 1}: {runs[-1].seconds:.2f} s")
        tarn.require_rows_of(workload)

    report = Report()
    first = report.measured("the first trickles", runs[:COMPARED])
    last = report.measured(f"trickles after {earlier:,}", runs[earlier:])
    mean = report.measured("all trickles, mean", runs, statistics.mean)
    report.measured("all trickles, slowest", runs, max)
    report.figure("last / first", last.seconds / first.seconds, at_most=1.5)
    report.figure("mean / first", mean.seconds / first.seconds)
    return report
