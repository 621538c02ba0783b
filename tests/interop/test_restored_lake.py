"""Spark and PyIceberg read a restored lake, and tarn restores what Spark wrote."""

import shutil

from bench.spark import attach
from harness.engines import Engines
from harness.recovery import Shop, clone, mentions


def test_a_restored_lake(project, engines, spark, tmp_path):
    Shop(project).live()
    for version in (2, 3):
        properties = f"'format-version' = '{version}', 'write.delete.mode' = 'merge-on-read'"
        rows = "SELECT id FROM range(0, 6, 1, 2)"
        engines.spark(f"CREATE TABLE silver.v{version} USING iceberg TBLPROPERTIES ({properties}) AS {rows}")
        engines.spark(f"DELETE FROM silver.v{version} WHERE id % 3 = 1")
    engines.spark("CALL system.compute_table_stats('silver.v2')")
    tables = ("silver.orders", "silver.orders_history", "silver.items", "gold.totals", "silver.v2", "silver.v3")
    ids = {table: engines.ids(table) for table in tables}
    lineage = "SELECT id, _row_id FROM silver.items ORDER BY id"
    row_ids = engines.spark(lineage)
    project.tarn("fsck", "--deep")
    project.tarn("backup", tmp_path / "safe")
    found = clone(project, tmp_path / "a-place-with-a-longer-name")
    shutil.rmtree(project.root)

    found.tarn("restore", tmp_path / "safe")

    restored = Engines(found, attach(spark, found.name, found.root / "lake"))
    assert {table: restored.ids(table) for table in tables} == ids
    assert ids["silver.v2"] == ids["silver.v3"] == [0, 2, 3, 5]
    assert restored.spark(lineage) == row_ids
    assert restored.spark("SELECT count(*) FROM silver.orders VERSION AS OF 'first'") == [(9,)]
    assert restored.spark("SELECT count(*) FROM silver.orders.position_deletes") == [(2,)]
    assert mentions(found.root, f"{project.root}/") == []
    found.tarn("fsck", "--deep")
