"""Bronze retention, and repairs after it."""

import json

import pyarrow.parquet as pq
import pytest

from harness.changes import run_each
from harness.checks import check, verdicts
from harness.debezium import delete, update
from harness.foreign import open_catalog
from harness.lake import column_types, metadata_files
from harness.upkeep import retain


def everything(project, table):
    return project.rows(f"FROM {table} ORDER BY ALL")


def stored_values(project, layer):
    files = (project.root / "lake" / layer / "orders").rglob("*.parquet")
    return sorted(value for file in files for value in pq.read_table(file)["v"].to_pylist() if value is not None)


@pytest.mark.parametrize("format_version", [2, 3])
def test_changes_are_dropped_from_storage_and_silver_is_still_rebuilt(project, format_version):
    project.table("orders", "debezium", key=["id"], format_version=format_version, checks=["completeness = 100%"])
    run_each(
        project,
        "orders",
        [update({"id": 1, "v": "old"}, 1), update({"id": 2, "v": "deleted"}, 2)],
        [update({"id": 1, "v": "new"}, 5), delete({"id": 2}, 6)],
    )
    before = everything(project, "silver.orders")

    assert "dropped 4 events" in retain(project, "orders", "--older-than", "0s")

    assert project.value("SELECT count(*) FROM bronze.orders") == 0
    assert stored_values(project, "bronze") == ["new"]
    assert project.rows("SELECT _op, id FROM bronze.orders AT (VERSION => 'checkpoint')") == [("u", 1), ("d", 2)]
    assert "2 of 2 events accounted for" in project.tarn("check", "--json").stdout
    project.tarn("rebuild", "orders")
    assert everything(project, "silver.orders") == before
    run_each(project, "orders", [update({"id": 2, "v": "late"}, 3), update({"id": 1, "v": "late"}, 4)])
    project.tarn("rebuild", "orders")
    assert everything(project, "silver.orders") == before


def test_another_engine_reads_bronze_and_its_checkpoint(project):
    project.table("orders", key=["id"])
    run_each(project, "orders", [{"id": 1, "v": "a"}, {"id": 1, "v": "b"}])
    retain(project, "orders")
    run_each(project, "orders", [{"id": 2, "v": "c"}])

    bronze = open_catalog(project).load_table("bronze.orders")

    assert bronze.scan().to_arrow()["v"].to_pylist() == ["c"]
    assert bronze.scan().use_ref("checkpoint").to_arrow()["v"].to_pylist() == ["b"]


def test_a_dry_run_drops_nothing(project):
    project.table("orders", key=["id"])
    run_each(project, "orders", [{"id": 1}])
    tables = metadata_files(project)

    assert "would drop 1 event" in retain(project, "orders", "--dry-run")

    assert metadata_files(project) == tables


def test_rows_without_a_key_are_stored_once_and_widened_with_bronze(project):
    project.table("orders", checks=["completeness = 100%"])
    run_each(project, "orders", [{"id": 1, "v": 10}, {"id": 1, "v": 10}])

    retain(project, "orders", "--older-than", "0s")

    assert (stored_values(project, "bronze"), stored_values(project, "silver")) == ([], [10, 10])
    run_each(project, "orders", [{"id": 2, "v": 20}], [{"id": 3, "v": 0.5}])
    assert column_types(project, "silver.orders")["v"] == "double"
    assert project.rows("SELECT id, v FROM silver.orders ORDER BY id") == [(1, 10), (1, 10), (2, 20), (3, 0.5)]
    before = everything(project, "silver.orders")
    project.tarn("rebuild", "orders")
    assert everything(project, "silver.orders") == before

    open_catalog(project).load_table("silver.orders").delete("id = 3")
    assert list(verdicts(check(project, expect=3)).values()) == [("fail", 50)]


def test_a_row_that_is_replayed_after_its_run_was_dropped_is_there_once(project):
    project.table("orders", schema=[{"name": "v", "type": "long", "constraints": {"max": 5}}])
    run_each(project, "orders", [{"v": 1}, {"v": 9}])
    retain(project, "orders")
    project.table("orders", schema=[{"name": "v", "type": "long"}])
    project.tarn("quarantine", "replay", "orders")
    project.run()

    project.tarn("rebuild", "orders")
    assert project.rows("SELECT v FROM silver.orders ORDER BY v") == [(1,), (9,)]
    assert "dropped 1 event" in retain(project, "orders")
    project.tarn("rebuild", "orders")
    assert project.rows("SELECT v FROM silver.orders ORDER BY v") == [(1,), (9,)]


def test_the_history_of_full_extracts_outlasts_them_and_a_widening(project):
    project.table("orders", key=["id"], mode="snapshot", history=True)
    one, two = {"id": 1, "v": 1}, {"id": 2, "v": 2}
    run_each(project, "orders", [one, two], [one], [one, two], [one, two | {"v": 3}])
    before = everything(project, "silver.orders_history")

    retain(project, "orders")
    run_each(project, "orders", [one, two | {"v": 3}, {"id": 3, "v": 0.5}])

    assert column_types(project, "silver.orders_history")["v"] == "double"
    assert len(before) == 4
    assert everything(project, "silver.orders_history WHERE id < 3") == before


def test_what_needs_dropped_events_is_refused_with_a_remedy(project):
    project.table("orders", key=["id"])
    project.land("orders", {"id": 1})
    run_id = project.run().run_id
    retain(project, "orders")

    def refusal(*args, expect):
        result = project.tarn(*args, expect=expect)
        return result.stdout + result.stderr

    assert "cannot be retracted" in refusal("retract", "orders", "--run", run_id, expect=2)
    assert "cannot be retracted" in refusal("retract", "orders", "--file", "0001.json", expect=2)
    assert "leave out --from and --to" in refusal("rebuild", "orders", "--from", "2020-01-01", expect=2)
    open_catalog(project).load_table("bronze.orders").manage_snapshots().remove_branch("checkpoint").commit()
    assert "bronze has a gap" in refusal("rebuild", "orders", expect=1)
    assert project.rows("SELECT id FROM silver.orders") == [(1,)]


def test_cleartext_that_only_silver_still_has_is_not_mixed_with_tokens(project):
    project.table("orders")
    run_each(project, "orders", [{"v": "ann@example.com"}])
    retain(project, "orders", "--older-than", "0s")
    project.table("orders", schema=[{"name": "v", "type": "string", "pii": "tokenize"}])

    report = json.loads(project.tarn("run", "--json", expect=2).stdout)

    assert "already holds `v` as cleartext" in str(report["steps"][0])


def test_completeness_counts_dropped_events_but_not_retracted_ones(project):
    def completeness():
        project.run()
        return next(table["completeness"] for table in project.status()["tables"] if table["table"] == "silver.orders")

    project.table("orders", key=["id"], schema=[{"name": "v", "type": "long"}])
    project.land("orders", *({"id": id, "v": id or "bad"} for id in range(10)))
    wrong = project.land("orders", *({"id": id, "v": 0} for id in range(20, 40)))
    project.run()
    project.tarn("retract", "orders", "--file", wrong)
    assert completeness() == 0.9

    retain(project, "orders")

    assert completeness() == 0.9
