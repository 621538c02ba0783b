"""A run with one new file in a folder of 100,000, beside listing that folder and beside a folder of the one file."""

from bench.contenders import Tarn
from bench.measure import measure, settle
from bench.options import Options
from bench.report import Report, progress
from bench.workload import Workload

FILES = 100_000
NEW_EVENTS = 100
RUNS_PER_ROUND = 5


def run(options: Options) -> Report:
    files = options.scaled(FILES)
    workload = Workload(options, files)
    load = workload.load()
    crowded_runs, empty_runs, listings = [], [], []
    with options.scratch() as folder:
        crowded, empty = Tarn(options.tarn, folder / "crowded"), Tarn(options.tarn, folder / "empty")
        crowded.landing().mkdir(parents=True)
        for number, line in enumerate(line for file in load.files for line in file.read_bytes().splitlines(True)):
            (crowded.landing() / f"{number:012}.json").write_bytes(line)
        settle()
        first = crowded.tarn("run")
        progress(f"  the first run: {first.seconds:.2f} s")
        empty.apply(load)

        for _ in range(RUNS_PER_ROUND * options.rounds):
            step = workload.step("new", NEW_EVENTS)
            empty.empty_landing()
            empty_runs.append(empty.apply(step))
            crowded_runs.append(crowded.apply(step))
            listings.append(measure(["find", crowded.landing(), "-fprintf", folder / "listing", r"%p %s %T@\n"]))
        crowded.require_rows_of(workload)
        empty.require_rows_of(workload)

    report = Report()
    report.measured(f"the first run, of {files:,} files", [first])
    among_many = report.measured("one new file among them", crowded_runs).seconds
    alone = report.measured("one new file alone", empty_runs).seconds
    listing = report.measured("listing them", listings).seconds
    report.figure("among them / listing", among_many / listing)
    report.figure("among them / (listing + alone)", among_many / (listing + alone))
    return report
