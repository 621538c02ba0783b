"""The two programs compared. Each keeps a raw table and a table of current rows in a folder of its own."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import duckdb

from bench.measure import Measurement, measure
from bench.workload import COLUMN_NAMES, COLUMNS, Step


class Digest(NamedTuple):
    """A table's rows, whatever their order."""

    rows: int
    checksum: str


class Contents(NamedTuple):
    raw: Digest
    current: Digest


class Contender(Protocol):
    def apply(self, step: Step) -> Measurement: ...

    def contents(self) -> Contents: ...


def _digest_sql(table: str, *more_columns: str) -> str:
    columns = ", ".join([COLUMN_NAMES, *more_columns])
    return f"SELECT count(*) AS rows, sum(hash({columns}))::VARCHAR AS checksum FROM {table}"


class Tarn:
    """Default settings, with the columns' types declared as they are to the script."""

    def __init__(self, binary: Path, folder: Path, tokenized: str | None = None) -> None:
        self._command = [str(binary), "-C", str(folder)]
        self._landing = folder / "landing"
        self._table_file = folder / "tables/orders.yml"
        self._landing.mkdir(parents=True)
        (folder / "tarn.yml").write_text("name: bench\n")
        (folder / "tables").mkdir()
        self._table_file.write_text(
            "source: {path: landing, format: debezium}\nkey: [order_id]\nschema:\n"
            + "".join(
                f'  - {{name: {name}, type: "{type}", pii: {"tokenize" if name == tokenized else "none"}}}\n'
                for name, type, _ in COLUMNS
            )
        )

    def command(self, *args: str) -> list[str]:
        return [*self._command, *args]

    def add_checks(self, checks: list[str]) -> None:
        with self._table_file.open("a") as file:
            file.write("checks:\n" + "".join(f"  - {check}\n" for check in checks))

    def apply(self, step: Step) -> Measurement:
        for file in step.files:
            (self._landing / file.name).hardlink_to(file)
        return measure(self.command("run"))

    def contents(self) -> Contents:
        return Contents(self._digest("bronze.orders", "_op"), self._digest("silver.orders"))

    def row(self, query: str) -> dict[str, Any]:
        [row] = json.loads(subprocess.check_output(self.command("sql", "--format", "json", query)))
        return dict(row)

    def _digest(self, table: str, *more_columns: str) -> Digest:
        return Digest(**self.row(_digest_sql(table, *more_columns)))


class DuckDBScript:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def apply(self, step: Step) -> Measurement:
        measured = measure([sys.executable, "-m", "bench.baseline", self._folder, *step.files])
        return replace(measured, seconds=float(measured.output))

    def contents(self) -> Contents:
        return Contents(self._digest("raw/*/*.parquet", "_op"), self._digest("current/*.parquet"))

    def _digest(self, files: str, *more_columns: str) -> Digest:
        with duckdb.connect() as db:
            [row] = db.execute(_digest_sql("read_parquet(?)", *more_columns), [str(self._folder / files)]).fetchall()
        return Digest(*row)
