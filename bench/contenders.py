"""The contenders that are one process for each step: tarn, and the scripts of bench/peers."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import duckdb

from bench.digest import WINNERS_SQL, Contents, Digest, Winners, contents_sql, expected_winners, require_same
from bench.measure import Measurement, measure_script, settle
from bench.options import Options
from bench.peers import iceberg_tables
from bench.peers.sql import literal
from bench.project import Project
from bench.shape import ORDERS, Shape
from bench.workload import Step, Workload


class Tarn(Project):
    """A project of the one table `orders`, with default settings but for those given."""

    def __init__(
        self,
        binary: Path,
        folder: Path,
        shape: Shape = ORDERS,
        tokenized: str = "",
        table: Mapping[str, object] = {},
        settings: Mapping[str, object] = {},
    ) -> None:
        super().__init__(binary, folder, **settings)
        self._shape = shape
        self.write_orders_table("orders", shape, tokenized, **table)

    def apply(self, step: Step) -> Measurement:
        step.link_into(self.landing())
        settle()
        return self.tarn("run")

    def empty_landing(self) -> None:
        shutil.rmtree(self.landing())

    def contents(self) -> Contents:
        return Contents(*self.digests(contents_sql(self._shape, "bronze.orders", "silver.orders")))

    def require_rows_of(self, workload: Workload) -> None:
        [found] = self.rows(WINNERS_SQL)
        require_same(f"in {self.folder.name}", {"tarn": Winners(**found), "the events": expected_winners(workload)})


class DuckDBScript:
    def __init__(self, folder: Path, shape: Shape = ORDERS) -> None:
        self._folder = folder
        self._shape = shape

    def apply(self, step: Step) -> Measurement:
        return measure_script("duckdb_script", self._shape.name, self._folder, *step.files)

    def contents(self) -> Contents:
        raw, current = (literal(self._folder / files) for files in ("raw/*/*.parquet", "current/*.parquet"))
        with duckdb.connect() as db:
            return Contents(
                *(Digest(*db.sql(query).fetchall()[0]) for query in contents_sql(self._shape, raw, current))
            )


class PyIcebergScript:
    def __init__(self, options: Options, folder: Path) -> None:
        self._options = options
        self._folder = folder

    def apply(self, step: Step) -> Measurement:
        return measure_script("pyiceberg_script", self._folder, *step.files)

    def contents(self) -> Contents:
        return iceberg_tables.contents(self._options, self._folder / "db")
