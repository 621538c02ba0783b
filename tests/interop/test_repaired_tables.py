"""PyIceberg and Spark read held, rolled back and retracted tables, and a rebuild undoes what they did to silver."""

import pytest

from harness.changes import run_each
from harness.debezium import delete, update


@pytest.mark.parametrize("format_version", [2, 3])
def test_a_hold_a_rollback_and_a_retraction(project, engines, format_version):
    project.table("t", "debezium", key=["id"], history=True, format_version=format_version, checks=["row_count < 4"])
    run_each(project, "t", [update({"id": 1}, 1), update({"id": 2}, 2)])
    project.land("t", update({"id": 3, "new": "x"}, 3), delete({"id": 1}, 4), file="bad.json")
    project.land("t", update({"id": 4}, 5), update({"id": 5}, 6))

    project.run(expect=3)
    assert engines.ids("silver.t") == [1, 2]
    assert sorted(engines.spark("SELECT id FROM silver.t VERSION AS OF 'held'")) == [(2,), (3,), (4,), (5,)]

    project.tarn("publish", "t", "--reason", "a test")
    project.tarn("rollback", "t")
    assert engines.ids("silver.t") == engines.ids("silver.t_history") == [1, 2]

    project.table("t", "debezium", key=["id"], history=True, format_version=format_version)
    project.tarn("resume", "t")
    project.tarn("retract", "t", "--file", "bad.json")
    assert engines.ids("bronze.t") == engines.ids("silver.t") == [1, 2, 4, 5]
    assert [action for (action,) in engines.rows("ops.audit", "action")] == ["publish", "resume", "retract", "rollback"]


@pytest.mark.parametrize("key", [["id"], None])
def test_a_rebuild_of_some_hours_undoes_another_engines_changes(project, engines, key):
    project.table("t", key=key)
    run_each(project, "t", [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}, {"id": 3, "v": "c"}])
    engines.spark("DELETE FROM silver.t WHERE id = 1")
    engines.spark("UPDATE silver.t SET v = 'wrong' WHERE id = 2")

    project.tarn("rebuild", "t", "--from", "2026-01-01")

    assert engines.rows("silver.t", "id", "v") == [(1, "a"), (2, "b"), (3, "c")]


def test_retracting_from_a_bronze_that_spark_has_compacted(project, engines):
    project.table("t")
    run_each(project, "t", [{"id": 1}], [{"id": 2}], [{"id": 3}])
    engines.spark("CALL system.rewrite_data_files(table => 'bronze.t', options => map('rewrite-all', 'true'))")

    project.tarn("retract", "t", "--file", "0002.json")

    assert engines.ids("silver.t") == [1, 3]
