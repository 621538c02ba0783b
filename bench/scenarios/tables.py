"""The first load of 200 small tables beside one Spark application, and then runs with nothing new."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyspark.sql import SparkSession

from bench.digest import Digest, contents_sql, require_same
from bench.measure import Measurement, measure_in_server, settle
from bench.options import Options
from bench.peers import iceberg_tables
from bench.peers.spark_job import SparkJob, tuned_spark
from bench.project import Project
from bench.report import Report, progress
from bench.shape import ORDERS
from bench.spark import jvm_pid
from bench.workload import Step, Workload

TABLES = 200
EVENTS_PER_TABLE = 1000
IDLE_RUNS_PER_ROUND = 3
WARM_UP_TABLES = 10


def run(options: Options) -> Report:
    count = options.scaled(TABLES, at_least=2)
    workload = Workload(options, count * EVENTS_PER_TABLE)
    loads = [workload.step(f"t{number}", EVENTS_PER_TABLE) for number in range(count)]
    ours, idle, theirs = [], [], []

    for _ in range(options.rounds):
        with options.scratch() as folder:
            project = _project(options, folder, loads)
            settle(file for load in loads for file in load.files)
            ours.append(project.tarn("run"))
            progress(f"  first load, tarn: {ours[-1].seconds:.2f} s")
            settle()
            idle += [project.tarn("run") for _ in range(IDLE_RUNS_PER_ROUND)]
            queries = [contents_sql(ORDERS, f"bronze.{load.name}", f"silver.{load.name}") for load in loads]
            expected = project.digests([query for pair in queries for query in pair])

    with tuned_spark(options) as spark:
        _with_spark(options, spark, loads[: options.scaled(WARM_UP_TABLES)])
        for _ in range(options.rounds):
            measured, found = _with_spark(options, spark, loads)
            theirs.append(measured)
            for tarns, sparks in zip(expected, found, strict=True):
                require_same("in one of the tables", {"tarn": tarns, "Spark": sparks})

    report = Report()
    tarn = report.measured(f"first load of {count} tables, tarn", ours)
    peer = report.measured(f"first load of {count} tables, Spark", theirs)
    report.figure("first load: Spark / tarn", peer.seconds / tarn.seconds, at_least=10)
    report.figure("nothing new: seconds", report.measured("nothing new, tarn", idle).seconds, at_most=1)
    return report


def _project(options: Options, folder: Path, loads: list[Step]) -> Project:
    project = Project(options.tarn, folder)
    for load in loads:
        project.write_orders_table(load.name)
        load.link_into(project.landing(load.name))
    return project


def _with_spark(options: Options, spark: SparkSession, loads: list[Step]) -> tuple[Measurement, list[Digest]]:
    # A small table keeps one core busy at most, so several are loaded at once.
    with options.scratch() as folder, ThreadPoolExecutor(2 * (os.process_cpu_count() or 1)) as pool:
        jobs = [SparkJob(options, spark, folder / load.name) for load in loads]
        settle()
        measured = measure_in_server(jvm_pid(), lambda: list(pool.map(SparkJob.run, jobs, loads)))
        progress(f"  {len(loads)} tables, Spark: {measured.seconds:.2f} s")
        return measured, iceberg_tables.digests(options, [job.folder for job in jobs])
