"""Planning a scan of a table of 100,000 files, beside PyIceberg."""

from collections.abc import Callable
from itertools import batched
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.conversions import to_bytes
from pyiceberg.io.pyarrow import parquet_file_to_data_file
from pyiceberg.manifest import DataFile
from pyiceberg.table import Table
from pyiceberg.types import LongType

from bench.contest import in_turn
from bench.digest import require_same
from bench.measure import Measurement, measure_script, settle
from bench.options import Options
from bench.peers.pyiceberg_catalog import open_catalog
from bench.project import CATALOG, Project
from bench.report import Report

TABLE = "db.events"
FILES = 100_000
FILES_PER_MANIFEST = 5000
ROWS_PER_FILE = 100
COLUMNS = 10
KEY_FIELD_ID = 1
# All that differs between the entries, beside the path, is the bounds of the key.
COPIED = (
    *("content", "file_format", "partition", "record_count", "file_size_in_bytes"),
    *("column_sizes", "value_counts", "null_value_counts", "split_offsets"),
)


def run(options: Options) -> Report:
    files = options.scaled(FILES, at_least=2)
    wanted = files // 2
    row_filter = f"id = {wanted * ROWS_PER_FILE}"
    runs: dict[str, list[Measurement]] = {"tarn": [], "PyIceberg": []}
    with options.scratch() as folder:
        project, lake = Project(options.tarn, folder), folder / "lake"
        path = _write_table(lake, files, wanted)
        query = f"SELECT _file FROM {TABLE} WHERE {row_filter}"
        plans: dict[str, Callable[[], Measurement]] = {
            "tarn": lambda: project.tarn("sql", "--format", "csv", query),
            "PyIceberg": lambda: measure_script("planning_script", CATALOG, lake, TABLE, row_filter),
        }
        settle()
        for number in range(options.rounds):
            for name, plan in in_turn(plans.items(), number):
                runs[name].append(plan())
                found = runs[name][-1].output.removeprefix("_file\n").splitlines()
                require_same("in the plan", {"expected": [path], name: found})

    report = Report()
    tarn, peer = (report.measured(f"planning {files:,} files, {name}", runs[name]) for name in runs)
    report.figure("PyIceberg / tarn", peer.seconds / tarn.seconds, at_least=10)
    return report


def _write_table(lake: Path, files: int, wanted: int) -> str:
    """Returns the path of the one data file that exists. Without partitions, no manifest can be skipped."""
    keys = range(wanted * ROWS_PER_FILE, (wanted + 1) * ROWS_PER_FILE)
    others = {f"c{n}": [f"value-{key}" if n % 2 else key for key in keys] for n in range(1, COLUMNS)}
    rows = pa.table({"id": list(keys), **others})
    catalog = open_catalog(CATALOG, lake)
    catalog.create_namespace(TABLE.partition(".")[0])
    table = catalog.create_table(TABLE, rows.schema)

    path = _path(table, wanted)
    Path(path).parent.mkdir()
    pq.write_table(rows.cast(table.schema().as_arrow()), path)
    real = parquet_file_to_data_file(table.io, table.metadata, path)
    for numbers in batched(range(files), FILES_PER_MANIFEST, strict=False):
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for number in numbers:
                append.append_data_file(_entry(real, _path(table, number), number * ROWS_PER_FILE))
    return path


def _path(table: Table, number: int) -> str:
    return f"{table.location().removeprefix('file://')}/data/{number:06}.parquet"


def _entry(real: DataFile, path: str, first_key: int) -> DataFile:
    return DataFile.from_args(
        **{name: getattr(real, name) for name in COPIED},
        file_path=path,
        lower_bounds=real.lower_bounds | {KEY_FIELD_ID: to_bytes(LongType(), first_key)},
        upper_bounds=real.upper_bounds | {KEY_FIELD_ID: to_bytes(LongType(), first_key + ROWS_PER_FILE - 1)},
    )
