"""Load, batch and trickle, by tarn and by each peer, and the load's floor."""

from functools import partial

import pyarrow.parquet as pq

from bench.contenders import DuckDBScript, PyIcebergScript, Tarn
from bench.contest import Contest, Entrant
from bench.digest import require_same
from bench.measure import Measurement, measure, settle
from bench.options import Options
from bench.peers.spark_job import SparkJob, tuned_spark
from bench.peers.trino_job import TrinoJob
from bench.peers.trino_server import local_trino
from bench.peers.warm_up import warm_up
from bench.report import Report, progress
from bench.workload import LOAD_EVENTS, Step, three_steps

# How many times as fast as a peer tarn is to be.
TARGETS = {
    "load": {"DuckDB": 1.5, "Spark": 5},
    "batch": {"DuckDB": 3.0, "Spark": 10},
    "trickle": {"DuckDB": 10.0, "Spark": 15},
}


def run(options: Options) -> Report:
    steps = three_steps(options)
    contest = Contest(options, steps)
    processes: dict[str, Entrant] = {"tarn": partial(Tarn, options.tarn)}
    if "duckdb" in options.peers:
        processes["DuckDB"] = DuckDBScript
    if "pyiceberg" in options.peers:
        processes["PyIceberg"] = partial(PyIcebergScript, options)
    contest.play(processes)
    floor_runs = [_floor(options, steps[0]) for _ in range(options.rounds if options.floor else 0)]

    # A server runs only for its own rounds, so that it takes no memory or time from the others.
    if "spark" in options.peers:
        with tuned_spark(options) as spark:
            _play_warm(options, contest, "Spark", partial(SparkJob, options, spark))
    if "trino" in options.peers:
        with local_trino(options) as server:
            _play_warm(options, contest, "Trino", partial(TrinoJob, options, server))

    report = Report()
    by_step = contest.report(report)
    for step, seconds in by_step.items():
        for peer in list(seconds)[1:]:
            report.figure(f"{step}: {peer} / tarn", seconds[peer] / seconds["tarn"], at_least=TARGETS[step].get(peer))
    if floor_runs:
        floor = report.measured("load, floor", floor_runs)
        report.figure("load: tarn / floor", by_step["load"]["tarn"] / floor.seconds, at_most=1.5)
    return report


def _play_warm(options: Options, contest: Contest, name: str, entrant: Entrant) -> None:
    warm_up(options, entrant)
    contest.play({name: entrant})


def _floor(options: Options, load: Step) -> Measurement:
    with options.scratch() as folder:
        project, output = Tarn(options.tarn, folder / "project"), folder / "output"
        load.link_into(project.landing())
        output.mkdir()
        settle(load.files)
        measured = measure([str(options.floor), project.folder, output])
        rows = {
            table: sum(pq.read_metadata(file).num_rows for file in output.glob(f"{table}/*.parquet"))
            for table in ("bronze", "silver")
        }
    progress(f"  load, floor: {measured.seconds:.2f} s")
    require_same("in the floor's files", {"events": options.scaled(LOAD_EVENTS), **rows})
    return measured
