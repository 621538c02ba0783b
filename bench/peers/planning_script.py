"""Prints the files that PyIceberg would read for a filter. Arguments: CATALOG LAKE TABLE FILTER"""

import sys
import time
from pathlib import Path

import pyiceberg.io.pyarrow  # noqa: F401 (or it would be imported on the clock)

from bench.peers.pyiceberg_catalog import open_catalog

if __name__ == "__main__":
    name, lake, table, row_filter = sys.argv[1:]
    catalog = open_catalog(name, Path(lake))
    started = time.perf_counter()
    files = [task.file.file_path for task in catalog.load_table(table).scan(row_filter).plan_files()]
    print(*files, time.perf_counter() - started, sep="\n")
