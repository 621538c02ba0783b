"""`status`, `snapshots` and `ops.runs`."""

import pytest

from harness.debezium import delete, insert, update
from harness.lake import metadata


@pytest.fixture
def runs(project):
    """Three orders; then one is updated and one deleted."""
    project.table("orders", "debezium", key=["id"])
    project.model("total", "SELECT count(*) AS orders FROM silver.orders")
    project.land("orders", *(insert({"id": id, "v": "a"}, id) for id in (1, 2, 3)), "nonsense")
    first = project.run()
    project.land("orders", update({"id": 1, "v": "b"}, 4), delete({"id": 2}, 5))
    return [first, project.run()]


def test_status_counts_live_rows(project, runs):
    status = project.status()

    rows = {entry["table"]: entry["rows"] for entry in status["tables"]}
    expected = {"bronze.orders": 5, "silver.orders": 2, "quarantine.orders": 1, "gold.total": 1}
    assert {table: rows[table] for table in expected} == expected
    assert status["project"] == "shop"
    assert status["last_run"]["run_id"] == runs[-1].run_id


@pytest.mark.usefixtures("runs")
def test_status_counts_files_bytes_and_snapshots(project):
    [bronze] = (entry for entry in project.status()["tables"] if entry["table"] == "bronze.orders")

    sizes = [file.stat().st_size for file in (project.root / "lake/bronze/orders").rglob("*.parquet")]
    assert (bronze["files"], bronze["bytes"], bronze["snapshots"]) == (len(sizes), sum(sizes), 2)


def test_status_before_any_run(project):
    assert project.status() == {
        "project": "shop",
        "tables": [],
        "views": [],
        "sources": [],
        "last_run": None,
        "slos": [],
        "incidents": {"open": [], "ended": 0, "mean_seconds_to_recovery": None},
        "run_success_rate": None,
        "check_pass_rate": None,
        "alerts_waiting": {},
    }


@pytest.mark.usefixtures("runs")
def test_snapshots_are_listed_oldest_first(project):
    first, second = project.snapshots("silver.orders")

    assert (first["parent_id"], second["parent_id"]) == (None, first["snapshot_id"])
    assert second["snapshot_id"] == metadata(project, "silver.orders")["current-snapshot-id"]
    assert [(s["sequence_number"], s["operation"], s["refs"]) for s in (first, second)] == [
        (1, "append", []),
        (2, "overwrite", ["main"]),
    ]
    assert first["summary"]["added-records"] == "3"
    assert first["committed_at"] <= second["committed_at"]


@pytest.mark.usefixtures("runs")
def test_reports_for_people_name_the_tables_and_snapshots(project):
    status = project.tarn("status").stdout
    listing = project.tarn("snapshots", "silver.orders").stdout

    assert [table for table in ("bronze.orders", "silver.orders", "gold.total") if table not in status] == []
    assert [s for s in project.snapshots("silver.orders") if str(s["snapshot_id"]) not in listing] == []


@pytest.mark.usefixtures("runs")
def test_snapshots_of_an_unknown_table_is_wrong_usage(project):
    assert "silver.nothing" in project.tarn("snapshots", "silver.nothing", expect=2).stderr


def test_every_run_is_recorded_even_an_idle_or_failed_one(project, runs):
    idle = project.run()
    project.model("broken", "SELECT v::BIGINT AS v FROM silver.orders")
    failed = project.run(expect=1)

    recorded = project.sql("SELECT *, started_at <= finished_at AS in_order FROM ops.runs ORDER BY started_at")

    assert [(run["run_id"], run["status"], run["in_order"]) for run in recorded] == [
        (runs[0].run_id, "ok", True),
        (runs[1].run_id, "ok", True),
        (idle.run_id, "ok", True),
        (failed.run_id, "failed", True),
    ]
    fields = ["table", "status", "rows_written", "rows_deleted", "rows_quarantined"]
    for run, report in zip(recorded, [*runs, idle, failed], strict=True):
        assert [[step[name] for name in fields] for step in run["steps"]] == [
            [step[name] for name in fields] for step in report.steps.values()
        ]
    assert [step["error"] for step in recorded[-1]["steps"] if step["error"]] == [
        "models/broken.sql: Conversion Error (the rest may quote a cell, and is not stored)"
    ]
