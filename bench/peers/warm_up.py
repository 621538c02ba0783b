"""Gives a JVM the time to load and compile its code, on small tables of their own."""

from bench.contest import Entrant
from bench.options import Options
from bench.report import progress
from bench.workload import Workload


def warm_up(options: Options, entrant: Entrant) -> None:
    progress("  warming up")
    workload = Workload(options, options.scaled(300_000))
    with options.scratch() as folder:
        contender = entrant(folder / "warm")
        contender.apply(workload.load())
        for _ in range(min(4, options.scaled(4))):
            contender.apply(workload.step("batch", options.scaled(30_000)))
