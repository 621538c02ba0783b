"""PyIceberg fed by DuckDB: appends a step's events to a raw table, and overwrites the rows of their keys.

Arguments: FOLDER FILE...
"""

import sys
import time
from pathlib import Path

import duckdb
import pyiceberg.io.pyarrow  # noqa: F401 (or it would be imported on the clock)
from pyiceberg.catalog import Catalog
from pyiceberg.expressions import In

from bench.peers.pyiceberg_catalog import open_catalog
from bench.peers.sql import DUCKDB_SETTINGS, decode_in_duckdb, live_rows
from bench.shape import ORDERS

PROPERTIES = {"write.parquet.compression-codec": "zstd", "write.parquet.compression-level": "1"}


def apply(catalog: Catalog, files: list[Path]) -> None:
    db = duckdb.connect(config=DUCKDB_SETTINGS)
    db.execute("SET TimeZone = 'UTC'")
    events = db.execute(decode_in_duckdb(ORDERS, files)).to_arrow_table()
    catalog.create_table_if_not_exists("db.raw", events.schema, properties=PROPERTIES).append(events)

    db.register("events", events)
    rows = db.execute(live_rows(ORDERS, "events")).to_arrow_table()
    if catalog.table_exists("db.latest"):
        keys = In("order_id", set(events["order_id"].to_pylist()))  # type: ignore[misc, call-arg, arg-type]
        catalog.load_table("db.latest").overwrite(rows, overwrite_filter=keys)
    else:
        catalog.create_table("db.latest", rows.schema, properties=PROPERTIES).append(rows)


if __name__ == "__main__":
    catalog = open_catalog("peer", Path(sys.argv[1]))
    catalog.create_namespace_if_not_exists("db")
    started = time.perf_counter()
    apply(catalog, [Path(file) for file in sys.argv[2:]])
    print(time.perf_counter() - started)
