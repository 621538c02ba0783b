"""`tarn erase` on tables that have been widened, rolled back, or cut by retention."""

import shutil

import pytest

from harness.changes import run_each
from harness.leaks import find_leaks
from harness.upkeep import erase, retain

NAME = "Annika Zettergren"
OLD, NEW = "annika-then@example.com", "zz-annika-now@example.com"


def declare(project, keys, **types):
    project.table("people", schema=[{"name": name, "type": type} for name, type in types.items()], **keys)


def column(project, name="id", table="silver.people"):
    return [value for (value,) in project.rows(f"SELECT {name} FROM {table} ORDER BY 1")]


def test_a_column_of_another_type_does_not_pass_for_null(project):
    project.table("people", key=["id"])
    run_each(project, "people", [{"id": 1, "phone": 11}, {"id": 2, "phone": None}])
    declare(project, {"key": ["id"]}, phone="string")
    run_each(project, "people", [{"id": 3, "phone": "+49 30"}])

    assert erase(project, "phone IS NULL")["keys"] == 1
    assert column(project) == [1, 3]


@pytest.mark.parametrize("widened", ["id", "phone"])
def test_a_value_that_only_files_of_earlier_columns_have_finds_its_key(project, widened):
    phone = 4915112345678
    project.table("people", key=["id"])
    run_each(project, "people", [{"id": 1, "phone": phone}, {"id": 2, "phone": 2}], [{"id": 1, "phone": 7}])
    retain(project, "people")
    declare(project, {"key": ["id"]}, **{widened: "string"})
    run_each(project, "people", [{"id": 3, "phone": 3}])

    erase(project, f"phone = '{phone}'")

    assert column(project, "id::INT") == [2, 3]
    assert find_leaks(project, [phone]) == {}


@pytest.mark.parametrize(
    ("before", "after", "value"),
    [("float", "double", 0.1), ("decimal(5,2)", "string", "1.50"), ("timestamptz", "string", "2020-01-01T01:00:00Z")],
)
def test_a_row_without_a_key_is_known_under_each_of_its_types(project, before, after, value):
    declare(project, {}, v=before)
    run_each(project, "people", [{"name": NAME, "v": value}, {"name": "b", "v": value}])
    declare(project, {}, v=after)
    run_each(project, "people", [{"name": "c", "v": value}])

    erase(project, "name LIKE 'Annika%'")
    if after != "string":
        run_each(project, "people", [{"name": NAME, "v": value}])

    assert column(project, "name") == ["b", "c"]
    assert find_leaks(project, [NAME]) == {}


def test_an_original_whose_events_were_dropped_leaves_the_vault(project):
    project.table("people", key=["id"], schema=[{"name": "email", "type": "string", "pii": "tokenize"}])
    run_each(project, "people", [{"id": 1, "email": OLD}, {"id": 2, "email": "bob"}], [{"id": 1, "email": NEW}])
    project.tarn("maintain", "people", "--compact")
    retain(project, "people", "--older-than", "0s")

    unknown = erase(project, f"email = '{OLD}'")
    assert (unknown["status"], "by the key" in unknown["notes"][0]) == ("no_match", True)
    erase(project, "id = 1")

    assert project.value("SELECT count(*) FROM state.vault") == 1
    assert "bob" in project.tarn("detokenize", *column(project, "email")).stdout


def test_an_extract_whose_last_rejected_row_is_erased_deletes_what_it_lacks(project):
    declare(project, {"key": ["id"], "mode": "snapshot"}, v="long")
    run_each(project, "people", [{"id": id, "v": 0} for id in (1, 2, 3)], [{"id": 1, "v": NAME}, {"id": 2, "v": 0}])

    erase(project, "id = 1")
    project.run()

    assert column(project) == [2]
    assert find_leaks(project, [NAME]) == {}


def test_what_the_checkpoint_would_escape_is_refused_before_anything_is_recorded(project):
    project.table("people")
    run_each(project, "people", [{"id": 1, "email": OLD}], [{"id": 2, "extra": 1}])
    retain(project, "people")

    def refusal(where):
        return project.tarn("erase", "people", "--where", where, "--yes", expect=2).stderr

    assert "only in silver" in refusal("_source LIKE '%0001.json'")
    project.tarn("rollback", "people")
    assert "tarn resume people" in refusal("id = 1")
    assert "state.erasures" not in project.tables()
    project.tarn("resume", "people")
    project.run()
    erase(project, "id = 1")

    assert project.rows("SELECT id, extra FROM silver.people") == [(2, 1)]
    assert find_leaks(project, [OLD]) == {}


def test_retention_goes_on_after_all_waiting_events_are_erased(project):
    project.table("people", key=["id"])
    run_each(project, "people", [{"id": 2}])
    project.land("people", {"id": 1})
    project.run("--stage", "bronze")

    erase(project, "id = 1")

    assert "dropped 1 event" in retain(project, "people")


def test_a_restore_can_leave_out_a_model_that_the_backup_does_not_fit(project, tmp_path):
    project.table("people", key=["id"])
    project.model("m", "SELECT id, email FROM silver.people")
    run_each(project, "people", [{"id": 1, "email": OLD}, {"id": 2, "email": "b"}])
    project.tarn("backup", tmp_path / "safe")
    project.model("m", "SELECT id, email, city FROM silver.people")
    run_each(project, "people", [{"id": 3, "city": "x"}])
    erase(project, "id = 1")
    shutil.rmtree(project.root / "lake")

    assert "--without" in project.tarn("restore", tmp_path / "safe", expect=1).stderr
    project.tarn("restore", tmp_path / "safe", "--without", "gold.m")
    project.run()

    assert column(project, table="gold.m") == [2, 3]
    assert find_leaks(project, [OLD]) == {}


def rename(project, keys, old, new):
    project.table("people", schema=[{"name": new, "type": "string", "renamed_from": [old]}], **keys)


@pytest.mark.parametrize("keys", [{"key": ["id"]}, {}])
def test_a_name_that_another_column_has_taken_means_that_column(project, keys):
    project.table("people", **keys)
    run_each(project, "people", [{"id": 1, "email": "x"}, {"id": 9, "email": OLD}])
    erase(project, f"email = '{OLD}'")
    rename(project, keys, "email", "work")
    run_each(project, "people", [{"id": 2, "work": "y"}])
    project.table("people", **keys)
    run_each(project, "people", [{"id": 3, "email": "x"}, {"id": 9, "work": OLD}, {"id": 4, "email": OLD}])

    erase(project, "email = 'x'")

    assert column(project) == [1, 2, 4]


def test_a_rename_that_was_undone_is_no_rollback(project):
    project.table("people")
    run_each(project, "people", [{"id": 1, "a": "x"}])
    rename(project, {}, "a", "b")
    run_each(project, "people", [{"id": 2, "b": "y"}])
    retain(project, "people")
    rename(project, {}, "b", "a")
    run_each(project, "people", [{"id": 3, "a": "z"}])

    erase(project, "a = 'x'")
    project.tarn("rebuild", "people")

    assert column(project, "a") == ["y", "z"]


def test_a_real_that_has_become_text_is_found_only_by_its_value(project):
    declare(project, {"key": ["id"]}, v="double")
    run_each(project, "people", [{"id": 1, "v": 1.0}, {"id": 2, "v": 2.5}], [{"id": 1, "v": 7.0}])
    retain(project, "people")
    declare(project, {"key": ["id"]}, v="string")
    run_each(project, "people", [{"id": 3, "v": "x"}])

    assert "has become text" in project.tarn("erase", "people", "--where", "v <> '7'", "--yes", expect=2).stderr
    erase(project, "v IN ('1', 'y')")

    assert column(project) == [2, 3]


def test_a_table_whose_file_has_lost_its_rule_keeps_its_originals(project):
    secret = [{"name": "email", "type": "string", "pii": "tokenize"}]
    for table, email in (("people", OLD), ("others", NEW)):
        project.table(table, key=["id"], schema=secret)
        run_each(project, table, [{"id": 1, "email": email}])
    retain(project, "people")
    project.table("others", key=["id"])

    erase(project, "id = 1")

    assert NEW in project.tarn("detokenize", *column(project, "email", "silver.others")).stdout
