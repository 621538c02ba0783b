"""Compacts two tables with tarn and with Spark's rewrite_data_files, and checks that the rows stay the same."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import duckdb
import pyarrow.parquet as pq  # type: ignore[import-untyped]
from pyspark.sql import SparkSession

from bench.contenders import Tarn
from bench.measure import measure
from bench.report import print_columns, progress
from bench.spark import attach, local_spark
from bench.workload import COLUMN_NAMES, COLUMNS, Step

SMALL_FILES = 10_000
SMALL_FILE_ROWS = 100
QUERY = "SELECT country, sum(amount) FROM {} WHERE status != 'new' GROUP BY ALL"
# Spark's defaults for a table that lacks them are slower.
SPARK_PROPERTIES = "'write.parquet.compression-codec' = 'zstd', 'write.parquet.compression-level' = '1'"


@dataclass
class Figures:
    files_before: int = 0
    tarn: list[float] = field(default_factory=list)
    spark: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    query_before: list[float] = field(default_factory=list)
    query_after: list[float] = field(default_factory=list)


def write_small_files(load: Step, folder: Path, count: int) -> None:
    folder.mkdir()
    columns = ", ".join(f"after.{name}::{type} AS {name}" for name, _, type in COLUMNS)
    with duckdb.connect() as db:
        query = f"SELECT {columns} FROM read_json(?) LIMIT {count * SMALL_FILE_ROWS}"
        rows = db.execute(query, [list(map(str, load.files))]).to_arrow_table()
    for number in range(count):
        part = rows.slice(number * SMALL_FILE_ROWS, SMALL_FILE_ROWS)
        pq.write_table(part, folder / f"{number:06}.parquet", compression="zstd")


class Contest:
    """One table, which each program compacts in turn from the same snapshot."""

    def __init__(self, tarn: Tarn, spark: SparkSession, table: str) -> None:
        self._tarn = tarn
        self._spark = spark
        self._table = table
        spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ({SPARK_PROPERTIES})")
        self._start = self._head()
        [files] = spark.sql(f"SELECT count(*) AS n, sum(file_size_in_bytes) AS bytes FROM {table}.files").collect()
        self._bytes = files.bytes
        self._rows = self._digest()
        self.figures = Figures(files_before=files.n)

    def warm_up(self) -> None:
        self._from_start(self._with_spark)
        self.figures.spark.clear()

    def play(self, spark_first: bool) -> None:
        for turn in (self._with_tarn, self._with_spark)[:: -1 if spark_first else 1]:
            self._from_start(turn)

    def _from_start(self, turn: Callable[[], None]) -> None:
        self._spark.sql(f"CALL system.set_current_snapshot('{self._table}', {self._start})")
        os.sync()
        turn()
        if self._digest() != self._rows:
            sys.exit(f"the rows of {self._table} differ after compaction")
        if self._head() == self._start:
            sys.exit(f"{self._table} was not compacted")

    def _with_tarn(self) -> None:
        query = partial(measure, self._tarn.command("sql", QUERY.format(self._table)))
        self.figures.query_before.append(query().seconds)
        measured = measure(self._tarn.command("maintain", self._table, "--compact"))
        self.figures.tarn.append(measured.seconds)
        self.figures.peak_bytes = max(self.figures.peak_bytes, measured.peak_bytes)
        self.figures.query_after.append(query().seconds)
        progress(f"  {self._table}, tarn: {measured.seconds:.2f} s")

    def _with_spark(self) -> None:
        # Spark runs one task for each file that it writes, so a larger size would leave cores idle.
        file_bytes = min(256 << 20, self._bytes // (os.process_cpu_count() or 1))
        options = f"map('rewrite-all', 'true', 'target-file-size-bytes', '{file_bytes}')"
        started = time.perf_counter()
        self._spark.sql(f"CALL system.rewrite_data_files(table => '{self._table}', options => {options})").collect()
        self.figures.spark.append(time.perf_counter() - started)
        progress(f"  {self._table}, Spark: {self.figures.spark[-1]:.2f} s")

    def _head(self) -> int:
        [main] = self._spark.sql(f"SELECT snapshot_id FROM {self._table}.refs WHERE name = 'main'").collect()
        return int(main.snapshot_id)

    def _digest(self) -> object:
        return self._tarn.row(f"SELECT count(*) AS n, sum(hash({COLUMN_NAMES}))::VARCHAR AS sum FROM {self._table}")


def compare_compaction(binary: Path, folder: Path, steps: list[Step], scale: float, rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="tables-", dir=folder) as work:
        tarn = Tarn(binary, Path(work, "tarn"))
        for step in steps:
            tarn.apply(step)
        write_small_files(steps[0], Path(work, "small"), max(10, round(SMALL_FILES * scale)))
        measure(tarn.command("register", "files.orders", f"{work}/small"))
        with local_spark(Path(work, "spark"), {"spark.driver.memory": "6g"}) as session:
            spark = attach(session, "bench", Path(work, "tarn/lake"))
            contests = {
                "small files": Contest(tarn, spark, "files.orders"),
                "orders": Contest(tarn, spark, "silver.orders"),
            }
            for contest in contests.values():
                contest.warm_up()
                for number in range(rounds):
                    contest.play(spark_first=number % 2 == 1)

    lines = [["table", "files", "tarn, s", "Spark, s", "Spark / tarn", "tarn, MB", "query before, s", "after, s"]]
    for name, contest in contests.items():
        it = contest.figures
        ours, theirs, before, after = map(statistics.median, (it.tarn, it.spark, it.query_before, it.query_after))
        times = [f"{number:.2f}" for number in (ours, theirs, theirs / ours)]
        lines.append(
            [name, f"{it.files_before:,}", *times, f"{it.peak_bytes / 1e6:,.0f}", f"{before:.2f}", f"{after:.2f}"]
        )
    print_columns(lines)
