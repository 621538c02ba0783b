"""Runs the statements of standard input in DuckDB, and prints their rows as `tarn sql --format jsonl` does."""

import json
import sys
from decimal import Decimal

import duckdb


def _plain(value: object) -> float | str:
    return float(value) if isinstance(value, Decimal) else str(value)


if __name__ == "__main__":
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
    results = []
    for statement in db.extract_statements(sys.stdin.read()):
        result = db.execute(statement)
        results.append(([name for name, *_ in result.description], result.fetchall()))
    for names, rows in results:  # only now, as statements may read the clock
        for row in rows:
            print(json.dumps(dict(zip(names, row, strict=True)), default=_plain))
