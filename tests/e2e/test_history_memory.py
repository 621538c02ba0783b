"""Replays of more than fits in `memory_limit`."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from bench.measure import measure
from harness.debezium import update
from harness.lake import columns

LIMIT_MB = 192


@pytest.fixture
def merge(project, binary, plain_heap):
    """Runs, and holds the merge to the limit."""
    project.configure(memory_limit=f"{LIMIT_MB}MB")

    def merge():
        project.run("--stage", "bronze")
        assert measure(project.command("run")).peak_bytes >> 20 <= LIMIT_MB

    return merge


def test_history_of_many_keys(project, merge):
    project.table("t", key=["k"], history=True)
    keys = pa.array(range(1_000_000))
    for divisor in (1, 2):
        project.land_parquet("t", {"k": keys, "v": pc.bit_wise_and(keys, divisor - 1), "s": keys.cast(pa.string())})
        merge()
    assert project.rows("SELECT count(*), count(_valid_to), sum(v) FROM silver.t_history") == [
        (1_500_000, 500_000, 500_000)
    ]


def test_large_cells_that_are_carried(project, merge):
    project.table("t", "debezium", key=["k"], schema=columns(k="long", doc="string", n="long"), history=True)
    project.land("t", *(update({"k": k, "doc": f"{k:05}" * 20_000, "n": 1}, 1) for k in range(2_500)))
    merge()
    project.land("t", *(update({"k": k, "doc": "__debezium_unavailable_value", "n": 2}, 2) for k in range(2_500)))
    merge()
    project.configure()  # the queries hold thousands of these cells at once
    intact = "doc = repeat(printf('%05d', k), 20000)"
    assert project.value(f"SELECT count(*) FROM silver.t WHERE n = 2 AND {intact}") == 2_500
    assert project.value(f"SELECT count(*) FROM silver.t_history WHERE {intact}") == 5_000
