"""Compacts two tables with tarn and with Spark's rewrite_data_files, and checks that the rows stay the same."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from bench.contenders import Tarn
from bench.contest import in_turn
from bench.digest import Digest, digest_sql, require_same
from bench.measure import Measurement, measure_in_server, settle
from bench.options import Options
from bench.peers.spark_job import COMPRESSION
from bench.peers.sql import decode_in_duckdb
from bench.project import CATALOG
from bench.report import Report, progress
from bench.shape import ORDERS
from bench.spark import attach, jvm_pid, local_spark
from bench.workload import Step, three_steps

SMALL_FILES = 10_000
SMALL_FILE_ROWS = 100
QUERY = "SELECT country, sum(amount) FROM {} WHERE status != 'new' GROUP BY ALL"


class Table:
    """One table, which each program compacts in turn from the same snapshot."""

    def __init__(self, tarn: Tarn, spark: SparkSession, name: str) -> None:
        self._tarn = tarn
        self._spark = spark
        self._name = name
        spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ({COMPRESSION})")
        self._start = self._head()
        [files] = spark.sql(f"SELECT count(*) AS n, sum(file_size_in_bytes) AS bytes FROM {name}.files").collect()
        self.files = int(files.n)
        self._bytes = files.bytes
        self._rows = self._digest()
        self.runs: dict[str, list[Measurement]] = defaultdict(list)

    def play(self, rounds: int) -> None:
        self._from_start(self._with_spark)  # to warm up
        self.runs.clear()
        for number in range(rounds):
            for turn in in_turn((self._with_tarn, self._with_spark), number):
                self._from_start(turn)

    def _from_start(self, turn: Callable[[], None]) -> None:
        self._spark.sql(f"CALL system.set_current_snapshot('{self._name}', {self._start})")
        settle()
        turn()
        require_same(f"in {self._name}", {"before compaction": self._rows, "after": self._digest()})
        if self._head() == self._start:
            sys.exit(f"{self._name} was not compacted")

    def _with_tarn(self) -> None:
        self._record("query before", self._tarn.tarn("sql", QUERY.format(self._name)))
        self._record("tarn", self._tarn.tarn("maintain", self._name, "--compact"))
        self._record("query after", self._tarn.tarn("sql", QUERY.format(self._name)))

    def _with_spark(self) -> None:
        # Spark runs one task for each file that it writes, so a larger size would leave cores idle.
        file_bytes = min(256 << 20, self._bytes // (os.process_cpu_count() or 1))
        options = f"map('rewrite-all', 'true', 'target-file-size-bytes', '{file_bytes}')"
        call = f"CALL system.rewrite_data_files(table => '{self._name}', options => {options})"
        self._record("Spark", measure_in_server(jvm_pid(), lambda: self._spark.sql(call).collect()))

    def _record(self, what: str, measured: Measurement) -> None:
        self.runs[what].append(measured)
        progress(f"  {self._name}, {what}: {measured.seconds:.2f} s")

    def _head(self) -> int:
        [main] = self._spark.sql(f"SELECT snapshot_id FROM {self._name}.refs WHERE name = 'main'").collect()
        return int(main.snapshot_id)

    def _digest(self) -> list[Digest]:
        return self._tarn.digests([digest_sql(self._name, ORDERS.column_names)])


def run(options: Options) -> Report:
    steps = three_steps(options)
    report = Report()
    with options.scratch() as folder:
        tarn = Tarn(options.tarn, folder / "tarn")
        for step in steps:
            tarn.apply(step)
        _write_small_files(steps[0], folder / "small", options.scaled(SMALL_FILES, at_least=10))
        tarn.tarn("register", "files.orders", folder / "small")
        with local_spark(folder / "spark", {"spark.driver.memory": "6g"}) as session:
            spark = attach(session, CATALOG, tarn.folder / "lake")
            for label, name in (("small files", "files.orders"), ("orders", "silver.orders")):
                table = Table(tarn, spark, name)
                table.play(options.rounds)
                seconds = {what: report.measured(f"{label}, {what}", runs).seconds for what, runs in table.runs.items()}
                report.figure(f"{label}: files before", table.files)
                report.figure(f"{label}: Spark / tarn", seconds["Spark"] / seconds["tarn"])
    return report


def _write_small_files(load: Step, folder: Path, count: int) -> None:
    folder.mkdir()
    with duckdb.connect() as db:
        query = f"SELECT {ORDERS.column_names} FROM ({decode_in_duckdb(ORDERS, load.files)})"
        rows = db.execute(f"{query} LIMIT {count * SMALL_FILE_ROWS}").to_arrow_table()
    for number in range(count):
        part = rows.slice(number * SMALL_FILE_ROWS, SMALL_FILE_ROWS)
        pq.write_table(part, folder / f"{number:06}.parquet", compression="zstd")
