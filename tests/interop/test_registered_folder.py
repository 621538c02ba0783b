"""PyIceberg and Spark read a folder of Hive-partitioned Parquet that tarn has registered."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from harness.engines import Where


def test_a_hive_folder_of_files_that_differ(project, engines):
    at = dt.datetime(2024, 5, 1, 10, tzinfo=dt.UTC)
    files = {
        "day=2024-05-01/tag=a%2Fb%20c": (
            {"id": pa.array([1], pa.int32()), "at": [at], "s": [{"l": [1]}], "small": pa.array([-7], pa.int8())},
            {"use_deprecated_int96_timestamps": True},
        ),
        "day=__HIVE_DEFAULT_PARTITION__/tag=x": (
            {"ID": [2], "at": pa.array([at], pa.timestamp("ms", "UTC")), "tag": ["x"], "d": [Decimal("1.50")]},
            {},
        ),
    }
    for folder, (data, options) in files.items():
        project.write(f"files/{folder}/_SUCCESS", "")
        pq.write_table(pa.table(data), project.root / "files" / folder / "part-0.parquet", **options)

    project.tarn("register", "raw.e", "files")

    assert engines.rows("raw.e", "id", "at", "s", "small", "d", "day", "tag") == [
        (1, at, {"l": [1]}, -7, None, dt.date(2024, 5, 1), "a/b c"),
        (2, at, None, None, Decimal("1.50"), None, "x"),
    ]
    # PyIceberg fills in a column from its partition only if it is selected.
    assert engines.rows("raw.e", "id", "tag", where=Where("tag", "=", "a/b c")) == [(1, "a/b c")]
    assert engines.ids("raw.e", Where("id", "<", 2)) == [1]
