"""The plain DuckDB script: appends a step's events to raw Parquet files, and rewrites the current rows.

It has no transactions, contract, tombstones or fsync. Arguments: SHAPE FOLDER FILE...
"""

import shutil
import sys
import time
from pathlib import Path

import duckdb

from bench.peers.sql import DUCKDB_SETTINGS, decode_in_duckdb, literal, live_rows
from bench.shape import SHAPES, Shape

# The fastest of the settings tried: Snappy, a file a thread, and dictionaries given up early.
PARQUET = "FORMAT parquet, PER_THREAD_OUTPUT, DICTIONARY_SIZE_LIMIT 1000"


def apply(shape: Shape, folder: Path, files: list[Path]) -> None:
    raw, current, rewritten = folder / "raw" / files[0].stem, folder / "current", folder / "rewritten"
    raw.parent.mkdir(parents=True, exist_ok=True)

    db = duckdb.connect(config=DUCKDB_SETTINGS)
    db.execute(f"COPY ({decode_in_duckdb(shape, files)}) TO {literal(raw)} ({PARQUET})")

    events = literal(raw / "*.parquet")
    rows = live_rows(shape, events)
    if current.exists():
        rows += f" UNION ALL SELECT * FROM {literal(current / '*.parquet')} ANTI JOIN {events} USING (order_id)"
    db.execute(f"COPY ({rows}) TO {literal(rewritten)} ({PARQUET})")
    shutil.rmtree(current, ignore_errors=True)
    rewritten.rename(current)


if __name__ == "__main__":
    started = time.perf_counter()
    apply(SHAPES[sys.argv[1]], Path(sys.argv[2]), [Path(file) for file in sys.argv[3:]])
    print(time.perf_counter() - started)
