"""tarn diff."""

import json
from decimal import Decimal

import pyarrow as pa
from pyiceberg.types import LongType, StringType

from harness.debezium import delete, insert, update
from harness.foreign import append, create_table
from harness.lake import local_path


def diff(project, *args):
    return json.loads(project.tarn("diff", "--json", *args).stdout, parse_float=Decimal)


def counts(report):
    return report["added"], report["removed"], report["changed"]


def test_last_commit_by_the_tables_key(project, write_mode):
    project.table("t", "debezium", key=["id"], write_mode=write_mode)
    project.land("t", *(insert({"id": n, "a": "x", "b": n}, n + 1) for n in range(5)))
    project.run()
    assert counts(diff(project, "t")) == (5, 0, 0)
    project.land(
        "t",
        update({"id": 0, "a": "x", "b": 0}, 10),
        update({"id": 1, "a": None, "b": 1}, 11),
        update({"id": 2, "a": "\x1b[2J", "b": 20}, 12),
        delete({"id": 3}, 13),
        insert({"id": 9, "a": "new", "b": 9}, 14),
    )
    project.run()

    report = diff(project, "t", "--limit", "1")
    assert (report["key"], counts(report), report["changed_columns"]) == (["id"], (1, 1, 2), {"a": 2, "b": 1})
    assert report["added_rows"] == [{"id": 9, "a": "new", "b": 9}]
    assert report["removed_rows"] == [{"id": 3, "a": "x", "b": 3}]
    assert report["changed_rows"] == [
        {"key": {"id": 1}, "columns": ["a"], "old": {"id": 1, "a": "x", "b": 1}, "new": {"id": 1, "a": None, "b": 1}}
    ]
    backwards = diff(project, "t", "--from", "main", "--to", str(report["from"]))
    assert backwards["added_rows"] == report["removed_rows"]

    text = project.tarn("diff", "silver.t").stdout
    assert "1 row added, 1 removed, 2 changed\n  a changed in 2 rows\n  b changed in 1 row\n" in text
    cells = [[cell.strip() for cell in line.split("│")[1:-1]] for line in text.splitlines()]
    assert ["2", "b", "2", "20"] in cells
    assert "\x1b" not in text


def test_rows_without_a_key_are_multisets(project):
    table = create_table(project, "x.t", pa.schema([("n", pa.int64()), ("sign", pa.decimal128(30, 2))]))
    exact = Decimal("1234567890123456789012345678.91")
    first = append(table, n=[1, 1, 2, None], sign=[None] * 4)
    table.overwrite(pa.table({"n": [1, 2, 2, 2, None], "sign": [None] * 4 + [exact]}, schema=table.schema().as_arrow()))

    report = diff(project, "x.t", "--from", str(first))
    assert (report["key"], counts(report)) == ([], (3, 2, 0))
    assert [tuple(row.values()) for row in report["added_rows"]] == [(2, None), (2, None), (None, exact)]
    assert counts(diff(project, "x.t", "--from", str(first), "--key", "N")) == (2, 1, 1)


def test_files_that_both_have_are_not_read(project):
    table = create_table(project, "x.t", pa.schema([("n", pa.int64())]))
    append(table, n=[1])
    [shared] = table.scan().plan_files()
    append(table, n=[2])
    local_path(shared.file.file_path).unlink()
    assert diff(project, "x.t")["added_rows"] == [{"n": 2}]


def test_columns_are_followed_through_schema_changes(project):
    table = create_table(project, "x.t", pa.schema([("id", pa.int32()), ("a", pa.string()), ("gone", pa.string())]))
    first = append(table, id=[1, 2], a=["x", "y"], gone=["g", "g"])
    with table.update_schema() as schema:
        schema.update_column("id", LongType()).rename_column("a", 'b "c"').delete_column("gone")
        schema.add_column("more", StringType())
    table.overwrite(pa.table([[1, 2], ["x", "z"], ["m", "m"]], schema=table.schema().as_arrow()))

    report = diff(project, "x.t", "--from", str(first), "--key", "id")
    assert (counts(report), report["changed_columns"]) == ((0, 0, 1), {'b "c"': 1})
    assert [tuple(side and side["name"] for side in change.values()) for change in report["schema_changes"]] == [
        ("id", "id"),
        ("a", 'b "c"'),
        (None, "more"),
        ("gone", None),
    ]
    refused = project.tarn("diff", "x.t", "--from", str(first), "--key", "more", expect=2)
    assert "is not a column of x.t in both snapshots" in refused.stderr
    assert "has no branch or tag" in project.tarn("diff", "x.t", "--to", "nope", expect=1).stderr


def test_held_rows_are_compared_with_main_or_with_nothing(project):
    for name in ("new", "old"):
        project.table(name, key=["id"], schema=[{"name": "id", "type": "long"}], max_rejected=0)
    project.land("old", {"id": 1, "a": "x"})
    project.run()
    for name in ("new", "old"):
        project.land(name, {"id": 1, "a": "y", "b": 1}, {"id": "bad"})
    project.run(expect=3)

    report = diff(project, "new")
    assert (report["from"], counts(report)) == (None, (1, 0, 0))
    report = diff(project, "old")
    assert counts(report) == (0, 0, 1)
    assert report["schema_changes"] == [{"old": None, "new": {"name": "b", "type": "long"}}]


def test_model_whose_column_changes_type(project):
    project.model("m", "SELECT 1 AS id, 5 AS v UNION ALL SELECT 2, 6", materialized="incremental", key=["id"])
    project.run()
    project.write("models/m.sql", "SELECT 1 AS id, '5' AS v UNION ALL SELECT 2, 'six'")
    project.run()
    report = diff(project, "m")
    assert (report["key"], counts(report)) == (["id"], (0, 0, 1))
