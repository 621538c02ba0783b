"""Which files a table reads. A file is known by its path and content."""

import os
import shutil

import pytest

from harness.debezium import delete, insert, update

IDS = "SELECT id FROM bronze.t ORDER BY id"


def ids(project):
    return [id for (id,) in project.rows(IDS)]


def land_ids(project, format, values, file):
    if format == "json":
        return project.land("t", *({"id": id} for id in values), file=file)
    if format == "csv":
        return project.land_csv("t", "id", *map(str, values), file=file)
    return project.land_parquet("t", {"id": values}, file=file)


@pytest.mark.parametrize("format", ["json", "csv", "parquet"])
def test_touched_or_rewritten_file_adds_nothing(project, format):
    project.table("t", format)
    file = project.root / land_ids(project, format, [1, 2], f"a.{format}")
    project.run()

    os.utime(file, (2_000_000_000, 2_000_000_000))
    assert project.run().steps["bronze.t"]["rows_written"] == 0
    content = file.read_bytes()
    file.unlink()
    file.write_bytes(content)
    assert project.run().steps["bronze.t"]["rows_written"] == 0

    assert ids(project) == [1, 2]


@pytest.mark.parametrize("format", ["json", "csv", "parquet"])
@pytest.mark.parametrize("replacement", [[3], [3, 4], [3, 4, 5]], ids=["shorter", "as long", "longer"])
def test_replaced_file_is_new(project, format, replacement):
    project.table("t", format)
    land_ids(project, format, [1, 2], f"a.{format}")
    project.run()
    land_ids(project, format, replacement, f"a.{format}")
    project.run()

    assert ids(project) == [1, 2, *replacement]


def test_change_in_the_middle_of_a_large_file_makes_it_new(project):
    project.table("t", "json")
    for middle in (1, 2):
        project.land("t", *['{"id": 0}'] * 100_000, {"id": middle}, *['{"id": 0}'] * 100_000, file="a.json")
        project.run()

    assert project.rows("SELECT id, count(*) FROM bronze.t GROUP BY id ORDER BY id") == [(0, 400_000), (1, 1), (2, 1)]


@pytest.mark.parametrize(
    ("format", "more", "bad_line"), [("json", '{"id": 3}\n{"id": "x"}\n', 4), ("csv", "3\nx\n", 5)], ids=["json", "csv"]
)
def test_grown_file_is_read_on_from_where_it_ended(project, format, more, bad_line):
    project.table("t", format)
    file = land_ids(project, format, [1, 2], f"a.{format}")
    project.run()
    project.append(file, more)

    step = project.run().steps["bronze.t"]

    assert (step["files_read"], step["rows_written"]) == (1, 1)
    assert ids(project) == [1, 2, 3]
    assert project.rows("SELECT source, line FROM quarantine.t") == [(file, bad_line)]


def test_unfinished_last_line_waits_for_its_end(project):
    project.table("t", "json")
    project.write("landing/t/a.json", '{"id": 1}\n{"id": 2')
    project.run()
    assert ids(project) == [1]

    project.append("landing/t/a.json", "3}\n")
    project.run()

    assert ids(project) == [1, 23]
    assert project.sql("FROM quarantine.t") == []


def test_whole_last_line_needs_no_newline(project):
    project.table("t", "json")
    project.write("landing/t/a.json", '{"id": 1}')
    project.run()
    assert ids(project) == [1]

    project.append("landing/t/a.json", '\n{"id": 2}\nnonsense\n')
    project.run()

    assert ids(project) == [1, 2]
    assert project.rows("SELECT line, payload FROM quarantine.t") == [(3, "nonsense")]


def test_same_content_at_another_path_is_new(project):
    project.table("t", "json")
    first = project.land("t", {"id": 1})
    project.run()
    second = project.land("t", {"id": 1})
    project.run()

    assert project.rows("SELECT id, _source FROM silver.t JOIN bronze.t USING (id, _run_id) ORDER BY _source") == [
        (1, first),
        (1, second),
    ]


def test_removed_file_keeps_its_rows_and_is_known_when_it_returns(project):
    project.table("t", "json")
    file = project.land("t", {"id": 1}, file="a.json")
    project.run()
    (project.root / file).unlink()
    project.land("t", {"id": 2}, file="b.json")
    project.run()
    project.land("t", {"id": 1}, file="a.json")
    project.run()

    assert ids(project) == [1, 2]


def test_folder_is_read_with_its_subfolders_and_without_hidden_or_marker_files(project):
    project.table("t", "json")
    project.write("landing/t/day=1/a.json", '{"id": 1}\n')
    project.write("landing/t/empty.json", "")
    project.write("landing/t/.a.json.tmp", '{"id": 2}\n')
    for name in ("_SUCCESS", "B.JSON.TMP", "b.json._COPYING_", "day=1/Thumbs.db"):
        project.write(f"landing/t/{name}", '{"id": 3}\n')

    project.run()

    assert project.rows("SELECT id, _source FROM bronze.t") == [(1, "landing/t/day=1/a.json")]


def test_glob_chooses_files(project):
    project.table("t", source={"path": "drop/orders-*.csv"})
    project.write("drop/orders-1.csv", "id\n1\n")
    project.write("drop/refunds-1.csv", "id\n2\n")

    project.run()

    assert ids(project) == [1]


def test_lake_is_the_only_state(project, write_mode):
    project.table("t", "debezium", key=["id"], write_mode=write_mode)
    project.land("t", insert({"id": 1, "v": "a"}, 1), insert({"id": 2, "v": "b"}, 2), delete({"id": 2}, 9))
    project.run()
    for entry in project.root.iterdir():
        if entry.is_dir() and entry.name not in {"lake", "landing", "tables"}:
            shutil.rmtree(entry)
    project.land("t", update({"id": 1, "v": "c"}, 3), update({"id": 2, "v": "late"}, 4))

    assert project.run().steps["bronze.t"]["rows_written"] == 2
    assert project.rows("SELECT id, v FROM silver.t") == [(1, "c")]
