"""Compaction and expiry change no row, so models, checks, reports and repairs must not take them for a change."""

import json

import pytest

from harness.changes import run_each
from harness.checks import details
from harness.debezium import delete, update
from harness.foreign import open_catalog
from harness.lake import local_path, metadata_files

TOTALS = "SELECT g, sum(n)::BIGINT AS n FROM silver.t GROUP BY g"


@pytest.fixture(autouse=True)
def manual_upkeep(project):
    project.configure(upkeep="manual")


def compact(project, *tables):
    """Compacts everything, and asserts that these tables were rewritten."""
    project.tarn("maintain", "--compact")
    for table in tables:
        assert project.snapshots(table)[-1]["operation"] == "replace", table


def expire(project):
    project.tarn("maintain", "--expire", "--older-than", "0s")


def row(id, n=1):
    return {"id": id, "g": id % 3, "n": n}


def ids(project, table="silver.t"):
    return [id for (id,) in project.rows(f"SELECT id FROM {table} ORDER BY id")]


def test_models_and_views_have_nothing_to_do(project):
    project.table("t", key=["id"])
    project.model("whole", TOTALS)
    project.model("sliced", TOTALS, materialized="incremental", key=["g"])
    project.model("travelled", "FROM silver.t AT (VERSION => 'main')")
    project.model("v", "FROM silver.t", materialized="view", checks=["row_count > 0"])
    run_each(project, "t", [row(1), row(2)], [row(3)])

    for upkeep in (lambda: compact(project, "silver.t", "gold.sliced"), lambda: expire(project)):
        upkeep()
        before = {name: file for name, file in metadata_files(project).items() if not name.startswith("ops.")}
        report = project.run()
        assert set(report.statuses.values()) == {"unchanged"}
        assert report.steps["gold.v"]["checks"] == []
        assert before.items() <= metadata_files(project).items()


def test_an_incremental_model_reads_only_what_changed_since_a_compaction(project):
    project.table("t", key=["id"], partition_by=["g"])
    project.model("m", TOTALS, materialized="incremental", key=["g"])
    run_each(project, "t", [row(0), row(1), row(2)], [row(3), row(4), row(5)])
    earlier = [local_path(file) for (file,) in project.rows("SELECT DISTINCT _file FROM silver.t")]
    compact(project, "silver.t")
    for file in earlier:
        file.write_text("no longer Parquet")

    project.land("t", row(6, 10))

    assert project.run().steps["gold.m"]["notes"] == ["incremental: recomputed 1 value of g"]
    assert project.rows("FROM gold.m ORDER BY g") == [(0, 12), (1, 2), (2, 2)]


def test_compactions_among_the_changes_leave_an_incremental_model_right(project):
    project.table("t", key=["id"])
    project.model("m", TOTALS, materialized="incremental", key=["g"])
    run_each(project, "t", [row(0), row(1), row(2)])
    for n in (5, 7):
        project.land("t", row(1, n))
        project.run("--stage", "bronze")
        project.run("--stage", "silver")
        compact(project, "silver.t")

    assert project.run().steps["gold.m"]["notes"] == ["incremental: recomputed 1 value of g"]
    assert project.rows("FROM gold.m ORDER BY g") == [(0, 1), (1, 7), (2, 1)]

    compact(project)
    expire(project)
    run_each(project, "t", [row(2, 9)])
    assert project.rows("FROM gold.m ORDER BY g") == [(0, 1), (1, 7), (2, 9)]


def test_a_compaction_does_not_hide_another_engines_change_to_a_model(project):
    project.table("t", key=["id"])
    project.model("m", "SELECT id, n FROM silver.t", materialized="incremental", key=["id"])
    run_each(project, "t", [row(1), row(2)], [row(3)])
    open_catalog(project).load_table("gold.m").delete("id = 1")
    compact(project, "gold.m")
    project.land("t", row(4))

    assert project.run().steps["gold.m"]["notes"] == ["built in full, since another engine has changed its rows"]
    assert ids(project, "gold.m") == [1, 2, 3, 4]


def test_diff_shows_the_last_change(project):
    project.table("t", key=["id"])
    run_each(project, "t", [row(1), row(2)], [row(2, 5), row(3)])
    compact(project, "silver.t")
    first, second, rewrite = (str(snapshot["snapshot_id"]) for snapshot in project.snapshots("silver.t"))

    def counts(*args):
        diff = json.loads(project.tarn("diff", "t", "--json", *args).stdout)
        return diff["added"], diff["removed"], diff["changed"]

    assert counts() == counts("--from", first, "--to", rewrite) == (1, 0, 1)
    assert counts("--to", rewrite) == counts("--from", second) == (0, 0, 0)
    assert counts("--from", rewrite, "--to", first) == (0, 1, 1)
    expire(project)
    assert "has expired" in project.tarn("diff", "t", expect=1).stderr


@pytest.mark.parametrize("keys", [{}, {"key": ["id"]}], ids=["appended", "merged"])
def test_checks_of_new_rows_see_only_those(project, keys):
    project.table("t", checks=["completeness = 100", "missing_count(n) = 0"], **keys)
    run_each(project, "t", [row(1)], [row(2)])
    for id in (3, 4):
        project.land("t", row(id))
        project.run("--stage", "bronze")
    compact(project, "bronze.t", "silver.t")
    expire(project)
    project.land("t", row(5))

    assert details(project.run()) == [("pass", "3 of 3 new events accounted for"), ("pass", "0 of 3 new rows")]


def test_times_are_those_of_the_last_change(project):
    project.table("t", key=["id"])
    run_each(project, "t", [row(1)], [row(2)])

    def times():
        project.run()
        metrics = (project.root / ".tarn/metrics.prom").read_text().splitlines()
        return (
            {table["table"]: table["updated_at"] for table in project.status()["tables"]},
            [line for line in metrics if line.startswith("tarn_table_last_commit")],
        )

    before = times()
    compact(project, "bronze.t", "silver.t")
    assert times() == before
    expire(project)
    assert times() == before


def test_a_hold_names_the_run_that_brought_the_rows(project):
    project.table("t", key=["id"], checks=["missing_count(n) = 0"])
    run_each(project, "t", [row(1)], [row(2)])
    project.land("t", row(3, None))
    bad = project.run("--stage", "bronze").run_id
    compact(project, "bronze.t")

    assert f"tarn retract t --run {bad}" in project.run(expect=3).steps["silver.t"]["next_commands"]
    expire(project)
    assert "tarn retract t --file FILE" in project.run(expect=3).steps["silver.t"]["next_commands"]


def test_rollback_undoes_the_last_change_and_not_the_compaction(project):
    project.table("t", "debezium", key=["id"], history=True)
    run_each(
        project,
        "t",
        [update(row(id), id) for id in (1, 2, 3)],
        [delete({"id": 1}, 10)],
        [delete({"id": 2}, 11), update(row(4), 12)],
    )
    compact(project, "bronze.t", "silver.t", "silver.t_history", "state.t_tombstones")

    project.tarn("rollback", "t")

    assert ids(project) == ids(project, "silver.t_history WHERE _is_current") == [2, 3]
    assert ids(project, "state.t_tombstones") == [1]
    project.tarn("resume", "t")
    assert any("all of it was read" in note for note in project.run().steps["silver.t"]["notes"])
    assert ids(project) == ids(project, "silver.t_history WHERE _is_current") == [3, 4]


def test_rollback_to_a_run_that_also_compacted_keeps_its_tombstones(project):
    project.configure()
    project.table("t", key=["id"], source={"path": "landing/t", "operation": "op"})
    for operation, keys in [("I", range(10_002)), ("D", range(10_000)), ("D", [10_000])]:
        project.land_csv("t", "op,id", *(f"{operation},{id}" for id in keys))
        project.run()
    _, change, rewrite, _ = project.snapshots("silver.t")
    assert (rewrite["operation"], rewrite["summary"]["tarn.run-id"]) == ("replace", change["summary"]["tarn.run-id"])

    project.tarn("rollback", "t", "--to", str(change["snapshot_id"]))

    assert ids(project) == [10_000, 10_001]
    assert ids(project, "state.t_tombstones") == list(range(10_000))


def test_rollback_does_not_bring_back_rows_retracted_from_a_compacted_file(project):
    project.table("t")
    run_each(project, "t", [row(1)], [row(2)], [row(3)])
    before_they_came, with_them, _ = (str(snapshot["snapshot_id"]) for snapshot in project.snapshots("silver.t"))
    compact(project, "bronze.t")

    project.tarn("retract", "t", "--file", "0002.json")

    assert ids(project) == [1, 3]
    assert "retracted" in project.tarn("rollback", "t", "--to", with_them, expect=2).stderr
    project.tarn("rollback", "t", "--to", before_they_came)
    project.tarn("resume", "t")
    project.run()
    assert ids(project) == [1, 3]


def test_retracting_merged_rows_from_a_file_compacted_past_a_rollback(project):
    project.table("t", key=["id"])
    run_each(project, "t", [row(1)], [row(2)], [row(3)])
    compact(project, "bronze.t")
    project.tarn("rollback", "t")
    expire(project)
    project.tarn("resume", "t")

    project.tarn("retract", "t", "--file", "0002.json")

    assert ids(project) == [1, 3]


def test_cleartext_is_not_forgotten_with_the_snapshots_that_had_it(project):
    project.table("t")
    run_each(project, "t", [{"email": "ann@example.com"}])
    project.tarn("pause", "t")
    project.tarn("retract", "t", "--file", "0001.json")
    expire(project)
    project.table("t", schema=[{"name": "email", "pii": "tokenize"}])
    project.land("t", {"email": "bob@example.com"})

    assert "cleartext" in project.tarn("run", expect=2).stderr


def test_expiry_neither_forgets_a_volume_baseline_nor_releases_a_hold(project):
    def land(count):
        project.land("v", *({"n": n} for n in range(count)))
        project.tarn("maintain", "--older-than", "0s")

    project.table("v", checks=["volume_sigma < 3"])
    for _ in range(6):
        land(100)
        project.run()
    land(1)
    project.run(expect=3)
    project.tarn("maintain", "--older-than", "0s")

    [check] = project.run(expect=3).steps["silver.v"]["checks"][-1:]
    assert check["detail"].endswith("from the mean of 100 of the 5 before it")
