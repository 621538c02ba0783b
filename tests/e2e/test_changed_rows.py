"""rows_added and rows_removed: what one snapshot has and another lacks."""

import itertools

import pyarrow as pa
import pytest

from harness.debezium import delete, insert, update
from harness.foreign import append, create_table, files_read


@pytest.mark.parametrize("version", [2, 3])
def test_any_two_snapshots_differ_by_file_and_position(project, write_mode, version):
    project.table("t", "debezium", key=["id"], write_mode=write_mode, format_version=version)
    for batch in (
        [insert({"id": n, "v": 0}, n + 1) for n in range(5000)],
        [update({"id": 7, "v": 1}, 6000), delete({"id": 4500}, 6001), insert({"id": -1, "v": 0}, 6002)],
        [delete({"id": 8}, 7000), delete({"id": -1}, 7001)],
    ):
        project.land("t", *batch)
        project.run()
    ids = [snapshot["snapshot_id"] for snapshot in project.snapshots("silver.t")]

    def listed(rows):
        return f"(SELECT coalesce(list((id, v, _file, _pos)::VARCHAR ORDER BY id), []) FROM {rows})"

    comparisons = []
    for old, new in itertools.product(ids, ids):
        at = "SELECT id, v, _file, _pos FROM silver.t AT (VERSION => {})".format
        expected = listed(f"({at(new)} EXCEPT {at(old)})")
        comparisons += [
            f"{listed(f"rows_added('silver.t', {old}, {new})")} = {expected}",
            f"{listed(f"rows_removed('silver.t', {new}, {old})")} = {expected}",
        ]
    assert project.value(f"SELECT [{', '.join(comparisons)}]") == [True] * 18


def test_only_the_files_that_differ_are_read(project):
    table = create_table(project, "x.t", pa.schema([("id", pa.int64())]))
    first = append(table, id=[1, 2])
    second = append(table, id=[3])
    append(table, id=[4])

    assert files_read(project, f"FROM rows_added('x.t', {second}, 'main')") == [1]
    assert files_read(project, f"FROM rows_added('x.t', {first}, 'main') WHERE id = 3") == [1]
    assert project.rows(
        """SELECT (SELECT count(*) FROM rows_added('X.T', NULL, 'main')),
                  (SELECT count(*) FROM rows_removed('x.t', NULL, 'main')),
                  (SELECT count(*) FROM rows_removed('x.t', 'main', NULL))"""
    ) == [(4, 0, 4)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM rows_added('x.t', 'gone', 'main')", "x.t has no branch or tag"),
        ("FROM rows_added('x.u', NULL, 'main')", "does not exist"),
        ("FROM rows_removed(NULL, NULL, 'main')", "rows_removed: the table's name is null"),
        ("CREATE TEMP TABLE s (a INT); FROM rows_added('s', NULL, 'main')", "has no snapshots"),
    ],
)
def test_bad_arguments(project, query, message):
    append(create_table(project, "x.t", pa.schema([("id", pa.int64())])), id=[1])
    assert message in project.tarn("sql", query, expect=1).stderr
