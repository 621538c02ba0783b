"""What checks read and decide in a gate."""

import json
import random

import pytest

from harness import foreign
from harness.changes import run_each
from harness.checks import check, details, results, verdicts
from harness.project import Report

NOT_NEGATIVE = {"invalid_count(v) = 0": {"valid min": 0}}


def rows(first, count, v=1):
    return [{"id": id, "v": v} for id in range(first, first + count)]


def test_row_level_checks_read_no_old_file(project):
    checks = [NOT_NEGATIVE, "missing_percent(v) < 5", "values in (v) must exist in codes (v)", "row_count > 0"]
    project.table("codes")
    project.table("t", checks=[*checks, "duplicate_count(id) = 0", "completeness = 100", "max(id) < 1000"])
    project.land("codes", {"v": 1})
    run_each(project, "t", rows(0, 10))
    for file in project.root.glob("lake/*/t/data/*.parquet"):
        file.write_text("no longer Parquet")

    project.land("t", *rows(10, 3))
    assert details(project.run()) == [
        ("pass", "0 of 3 new rows"),
        ("pass", "0 of 3 new rows"),
        ("pass", "0 of 3 new rows"),
        ("pass", "13 rows"),
        ("pass", "0 repeated values in 3 new rows"),
        ("pass", "3 of 3 new events accounted for"),
        ("pass", "it is 12"),
    ]

    project.land("t", *rows(13, 2), *rows(15, 1, v=-1))
    held = results(project.run(expect=3))["invalid_count(v) = 0"]
    assert (held["outcome"], held["detail"], held["samples"]) == ("fail", "1 of 3 new rows", [{"v": "-1", "id": "15"}])


def test_a_tolerant_threshold_is_judged_on_the_whole_table(project, write_mode):
    project.table("t", key=["id"], write_mode=write_mode, checks=["missing_count(v) < 3", "missing_percent(v) < 20"])
    run_each(project, "t", rows(0, 9) + rows(9, 1, v=None))

    project.land("t", *rows(9, 1), *rows(10, 2, v=None))  # mends one, and brings two
    assert details(project.run()) == [("pass", "2 of 12 rows"), ("pass", "2 of 12 rows (16.67%)")]

    project.land("t", *rows(0, 1, v=None))
    assert details(project.run(expect=3))[0] == ("fail", "3 of 12 rows; 1 of 1 new row")


def test_old_rows_alone_hold_nothing(project, write_mode):
    project.table("t", key=["id"], write_mode=write_mode)
    project.model("m", "SELECT id, v FROM silver.t")
    run_each(project, "t", rows(0, 2, v=-1) + rows(2, 1))
    checks = [NOT_NEGATIVE, "duplicate_count(v) = 0"]
    project.table("t", key=["id"], write_mode=write_mode, checks=checks)
    project.model("m", "SELECT id, v FROM silver.t", checks=checks)

    project.land("t", {"id": 2, "v": 2, "added": "a column"})
    report = project.run()
    assert report.statuses["silver.t"] == report.statuses["gold.m"] == "done"
    assert report.steps["gold.m"]["checks"][0]["detail"] == "2 of 3 rows, none of them new"
    assert list(verdicts(check(project, "t", expect=3)).values()) == [("fail", 2), ("fail", 1)]

    project.land("t", *rows(3, 1, v=-1))
    assert [outcome for outcome, _ in details(project.run("--select", "t", expect=3))] == ["fail", "fail"]


def test_old_rows_alone_break_no_limit_on_an_extreme(project, write_mode):
    project.table("t", key=["id"], write_mode=write_mode)
    run_each(project, "t", rows(0, 1, v=-5) + rows(1, 1, v=50))
    project.table(
        "t", key=["id"], write_mode=write_mode, checks=["min(v) >= 0", "max(v) between 0 and 9", "max(v) > 99"]
    )

    project.land("t", *rows(2, 1, v=10))

    assert list(verdicts(project.run(expect=3)).values()) == [("warn", -5), ("fail", 50), ("fail", 50)]


def test_ending_an_old_version_is_no_new_fault(project, write_mode):
    project.table("t", key=["id"], write_mode=write_mode, history=True)
    run_each(project, "t", rows(0, 1, v=-1) + rows(1, 3))
    project.write("checks/history.yml", json.dumps({"checks for t_history": [NOT_NEGATIVE]}))

    project.land("t", {"id": 0, "v": 1, "added": "a column"})
    assert details(project.run()) == [("warn", "1 of 5 rows, none of them new")]

    project.land("t", *rows(0, 1, v=-1))
    assert details(project.run(expect=3)) == [("fail", "2 of 6 rows; 1 of 1 new row")]


def test_an_incremental_model_is_held_only_for_new_rows(project, write_mode):
    project.table("t", key=["id"])
    model = {"materialized": "incremental", "key": ["g"], "write_mode": write_mode}
    project.model("m", "SELECT id, id // 2 AS g, v FROM silver.t", **model)
    run_each(project, "t", rows(0, 1, v=-1) + rows(1, 99))
    project.model("m", "SELECT id, id // 2 AS g, v FROM silver.t", checks=[NOT_NEGATIVE], **model)

    project.land("t", *rows(1, 1, v=2))  # in the group of the old fault
    report = project.run()
    assert report.steps["gold.m"]["notes"][0].startswith("incremental")
    assert details(report) == [("warn", "1 of 100 rows, none of them new")]

    project.land("t", *rows(1, 1, v=-1))
    assert details(project.run(expect=3)) == [("fail", "2 of 100 rows; 1 of 1 new row")]


def test_a_rebuild_and_a_retraction_bring_no_new_rows(project):
    project.table("t", key=["id"])
    run_each(project, "t", rows(0, 1, v=-1) + rows(1, 2))
    project.table("t", key=["id"], checks=[NOT_NEGATIVE])
    file = project.land("t", *rows(3, 1))
    project.run()

    assert "1 of 4 rows, none of them new" in project.tarn("rebuild", "t", "--json").stdout
    assert "1 of 3 rows, none of them new" in project.tarn("retract", "t", "--file", file, "--json").stdout


@pytest.mark.parametrize("keys", [{"key": ["id"]}, {"key": ["id"], "format_version": 3, "history": True}, {}])
def test_a_rebuild_of_some_hours_is_held_only_for_new_rows(project, keys):
    def rebuild(expect=0):
        hours = ["--from", "2020-01-01", "--to", "2999-01-01"]
        return details(Report.parse(project.tarn("rebuild", "t", *hours, "--json", expect=expect).stdout))

    project.table("t", write_mode="merge-on-read", **keys)
    run_each(project, "t", rows(0, 1, v=-1) + rows(1, 2), rows(2, 2))
    project.table("t", write_mode="merge-on-read", checks=[NOT_NEGATIVE], **keys)
    count = project.value("SELECT count(*) FROM silver.t")

    assert rebuild() == [("warn", f"1 of {count} rows, none of them new")]

    project.land("t", *rows(4, 1))
    project.run("--stage", "bronze")
    assert rebuild() == [("warn", f"1 of {count + 1} rows, none of them new")]

    project.land("t", *rows(5, 1, v=-1))
    project.run("--stage", "bronze")
    assert rebuild(expect=3) == [("fail", f"2 of {count + 2} rows; 1 of 1 new row")]
    assert project.value("SELECT count(*) FROM silver.t") == count + 1


def test_a_gate_leaves_out_rows_that_another_engine_deleted_by_equality(project, write_mode):
    keys = {"key": ["id"], "write_mode": write_mode}
    project.table("t", **keys)
    run_each(project, "t", rows(0, 2, v=-9) + rows(2, 3))
    foreign.delete_by_equality(foreign.open_catalog(project).load_table("silver.t"), id=[0, 1])
    tolerant = {"invalid_count(v) < 2": {"valid min": 0}}
    project.table("t", checks=["row_count < 5", "min(v) > -5", tolerant], **keys)

    project.land("t", *rows(1, 1, v=-1), *rows(2, 1, v=2))  # a deleted key comes back, and another changes
    expected = {"row_count < 5": ("pass", 4), "min(v) > -5": ("pass", -1), "invalid_count(v) < 2": ("pass", 1)}
    assert verdicts(project.run()) == expected
    assert verdicts(check(project)) == expected

    project.land("t", *rows(0, 1, v=-9))  # as it was before the delete, yet new
    assert [outcome for outcome, _ in details(project.run(expect=3))] == ["fail"] * 3
    assert project.rows("SELECT id, v FROM silver.t ORDER BY id") == [(1, -1), (2, 2), (3, 1), (4, 1)]


def test_new_rows_may_not_break_the_last_alternative(project):
    project.table("t")
    project.write("checks/t.dqdl", 'Rules = [(IsComplete "a") or (IsComplete "b")]')
    run_each(project, "t", [{"a": 1, "b": 1}, {"a": None, "b": 1}], [{"a": None, "b": 1}])

    project.land("t", {"a": 1, "b": None})

    assert project.run(expect=3).statuses["silver.t"] == "held"


def test_a_models_new_column_makes_all_its_rows_new(project):
    project.model("m", "SELECT 1 AS id")
    project.run()
    project.model("m", "SELECT 1 AS id, NULL::INT AS v", checks=["missing_count(v) = 0"])

    assert project.run(expect=3).statuses["gold.m"] == "held"


def test_the_merge_key_needs_no_scan(project):
    project.table("t", key=["id"], checks=["duplicate_count(v, ID) = 0", "duplicate_count(id, absent) = 0"])
    project.land("t", *rows(0, 2), *rows(0, 2))

    by_key, misspelled = details(project.run(expect=3))

    assert by_key == ("pass", "none, as rows are merged by their key")
    assert misspelled[0] == "could-not-run"


def test_volume_is_judged_by_the_tables_own_batches(project):
    project.table("t", key=["id"], write_mode="copy-on-write", checks=["volume_sigma < 3"])
    run_each(project, "t", rows(0, 2000), *(rows(0, 100) for _ in range(4)))
    project.land("t", *rows(0, 100))
    [(outcome, detail)] = details(project.run())
    assert (outcome, detail.split(":")[0]) == ("pass", "no baseline yet")

    project.land("t", *rows(0, 105))
    assert verdicts(project.run()) == {"volume_sigma < 3": ("pass", 1)}

    project.land("t", *rows(0, 10))
    held = project.run(expect=3)
    assert held.statuses["silver.t"] == "held"
    assert details(held)[0][1].startswith("a batch of 10 rows, 18.0 standard deviations")


def test_a_batch_that_was_taken_back_is_no_part_of_the_volume_baseline(project):
    def detail_for(count, expect):
        project.land("t", *rows(0, count))
        return details(project.run(expect=expect))[0][1]

    project.table("t", checks=["volume_sigma < 3"])
    run_each(project, "t", *(rows(0, 100) for _ in range(6)))
    flood = "a batch of 1,000 rows, 180.0 standard deviations from the mean of 100 of the 5 before it"
    assert detail_for(1000, expect=3) == flood
    project.start("publish", "t", "--reason", "a sale").communicate()
    assert details(check(project, expect=3)) == [("fail", flood)]

    project.tarn("rollback", "t")
    project.tarn("resume", "t")
    assert details(project.run(expect=3)) == [("fail", flood)]

    project.start("publish", "t", "--reason", "a sale after all").communicate()
    project.tarn("retract", "t", "--file", "0007.json")
    assert project.value("SELECT count(*) FROM silver.t") == 600
    assert detail_for(1000, expect=3) == flood


def test_a_held_batch_is_judged_by_what_a_retraction_leaves_of_it(project):
    def retract(file, expect):
        report = Report.parse(project.tarn("retract", "t", "--file", file, "--json", expect=expect).stdout)
        return details(report)[0][1].split(" rows")[0]

    project.table("t", checks=["volume_sigma < 3"])
    run_each(project, "t", *(rows(0, 100) for _ in range(6)))
    files = [project.land("t", *rows(0, count)) for count in (500, 100, 700)]
    project.run(expect=3)

    assert retract(files[0], expect=3) == "a batch of 800"
    assert retract(files[2], expect=0) == "a batch of 100"


def test_a_models_volume_is_the_rows_of_each_build(project):
    def build(count, expect=0):
        project.model("m", f"FROM range({count})", checks=["volume_sigma < 3"])
        return verdicts(project.run(expect=expect))["volume_sigma < 3"]

    for count in (5000, 98, 99, 100, 101, 102):
        build(count)

    assert [build(count, expect=3) for count in (200, 50, 0)] == [("fail", 20), ("fail", 10), ("fail", 20)]
    assert build(110) == ("pass", 2)


def test_tables_that_checks_read_come_first_unless_that_is_a_cycle(project):
    project.table("a", checks=["values in (id) must exist in z (id)"])
    project.table("z", checks=[{"failed rows": {"fail query": "FROM gold.codes WHERE id < 0"}}])
    project.model("codes", "SELECT 1 AS id")
    project.model("after", "FROM silver.a")
    project.table("b", checks=[{"failed rows": {"fail query": "FROM gold.of_b WHERE id < 0"}}])
    project.model("of_b", "FROM silver.b")
    for table in "abz":
        project.land(table, {"id": 1})

    report = project.run(expect=3)

    order = [table for table, status in report.statuses.items() if status == "done" and not table.startswith("bronze")]
    assert order == ["gold.codes", "silver.z", "silver.a", "gold.after"]
    assert report.statuses["silver.b"] == "held"


def test_a_gate_holds_just_when_the_table_fails_and_a_new_row_is_at_fault(project, write_mode):
    generator = random.Random(1)
    project.table("t", key=["id"], write_mode=write_mode, checks=["missing_percent(v) < 30"])
    table = dict.fromkeys(range(6), 1)
    run_each(project, "t", rows(0, 6))
    for _ in range(6):
        batch = {id: generator.choice([1, 1, None]) for id in generator.sample(range(9), 3)}
        table |= batch
        project.land("t", *({"id": id, "v": v} for id, v in batch.items()))
        holds = None in batch.values() and list(table.values()).count(None) >= 0.3 * len(table)

        project.run(expect=3 if holds else 0)

        if holds:
            assert "written" in project.start("publish", "t", "--reason", "known").communicate()[0]
