"""`silver.T_history`, truncates and unchanged cells: what more than a key's last change decides."""

import itertools
import math
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from harness import debezium, lake
from harness.lake import columns

UNCHANGED = "__debezium_unavailable_value"
SCHEMA = columns(k="long", v="string")


def put(k, v, at, **cells):
    """An event's time, in milliseconds, is its position."""
    return debezium.update({"k": k, "v": v, **cells}, at, ts_ms=at)


def delete(k, at):
    return debezium.delete({"k": k}, at, ts_ms=at)


def truncate(at):
    return debezium.event("t", None, None, at, ts_ms=at)


def apply(project, *batches):
    """Runs after each batch, and returns the last run's silver step."""
    for batch in batches:
        project.land("t", *batch)
        step = project.run().steps["silver.t"]
    return step


def versions(project, cells="k, v"):
    return project.rows(
        f"SELECT {cells}, epoch_ms(_valid_from) AS since, "
        "CASE WHEN _is_current = (_valid_to IS NULL) THEN epoch_ms(_valid_to) ELSE error('_is_current') END AS until "
        "FROM silver.t_history ORDER BY 1, _position"
    )


def silver(project, cells="k, v"):
    return project.rows(f"SELECT {cells} FROM silver.t ORDER BY 1")


def data_files(project, table):
    folder = lake.local_path(lake.metadata(project, table)["location"])
    return set(folder.glob("data/*"))


@pytest.fixture(params=["together", "one by one"])
def batches(request):
    return lambda *events: [events] if request.param == "together" else [[event] for event in events]


@pytest.fixture
def kept(project, write_mode):
    project.table("t", "debezium", key=["k"], schema=SCHEMA, history=True, write_mode=write_mode)
    return project


def test_c1_unchanged_cell_keeps_its_value(kept, batches):
    apply(kept, *batches(put(1, "X", 1, n=1), put(1, UNCHANGED, 2, n=2), put(1, UNCHANGED, 3, n=2)))
    assert silver(kept, "k, v, n") == [(1, "X", 2)]
    assert versions(kept, "k, v, n") == [(1, "X", 1, 1, 2), (1, "X", 2, 2, None)]


def test_c1_late_change_reaches_a_cell_that_was_carried_past_it(project):
    project.table("t", "debezium", key=["k"], schema=SCHEMA)
    apply(project, [put(k, "X", k) for k in (1, 2, 3)], [put(k, UNCHANGED, 20 + k) for k in (1, 2, 3)])
    step = apply(project, [put(1, "Y", 10), delete(2, 11)])
    assert silver(project) == [(1, "Y"), (2, None), (3, "X")]
    assert step["rows_written"] == 2
    apply(project, [truncate(15)])
    assert silver(project) == [(1, None), (2, None), (3, None)]


def test_c1_unchanged_cell_without_an_earlier_value_is_null_and_counted(project):
    project.table("t", "debezium", key=["k"], schema=[SCHEMA[0], SCHEMA[1] | {"required": True}], history=True)
    step = apply(project, [put(2, "X", 1)], [put(1, UNCHANGED, 2), delete(2, 3), put(2, UNCHANGED, 4)])
    assert silver(project) == [(1, None), (2, None)]
    assert "2 unchanged cells had no earlier value, and became null" in step["notes"]


def test_c1_lists_and_bytes_are_carried(project):
    project.table("t", "debezium", key=["k"], schema=columns(k="long", v="list<string>", b="binary"))
    marker = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
    apply(project, [put(1, ["a", None, ""], 1, b="aGk=")], [put(1, [UNCHANGED], 2, b=marker), put(2, [], 3, b=None)])
    assert silver(project, "k, v, decode(b)") == [(1, ["a", None, ""], "hi"), (2, [], None)]


@pytest.mark.parametrize("format_version", [2, 3])
@pytest.mark.parametrize("order", ["together", "one by one", "backwards"])
def test_c3_unchanged_cell_follows_a_chain_of_key_changes(project, order, format_version):
    project.table("t", "debezium", key=["k"], schema=SCHEMA, history=True, format_version=format_version)
    events = [
        put(1, "X", 1),
        debezium.update({"k": 2, "v": UNCHANGED}, 2, {"k": 1}, ts_ms=2),
        delete(2, 3),
        debezium.insert({"k": 3, "v": UNCHANGED}, 3, ts_ms=3),
    ]
    reused = put(1, "Y", 4)
    singly = [[event] for event in events]
    runs = {"together": [[*events, reused]], "one by one": [*singly, [reused]], "backwards": [[reused], *singly[::-1]]}

    step = apply(project, *runs[order])

    assert silver(project) == [(1, "Y"), (3, "X")]
    assert versions(project) == [(1, "X", 1, 2), (1, "Y", 4, None), (2, "X", 2, 3), (3, "X", 3, None)]
    assert not any("no earlier value" in note for note in step["notes"])


def test_c3_key_change_in_order_goes_on_from_silver(project):
    project.table("t", "debezium", key=["k"], schema=SCHEMA)
    step = apply(project, [put(1, "X", 1)], [delete(1, 2), put(2, UNCHANGED, 2)])
    assert silver(project) == [(2, "X")]
    assert step["notes"] == []


def test_c3_no_value_is_guessed_where_one_position_deletes_several_keys(project, batches):
    project.table("t", "debezium", key=["k"], schema=SCHEMA)
    apply(project, *batches(put(1, "X", 1), put(2, "Y", 2), delete(1, 3), put(3, UNCHANGED, 3), delete(2, 3)))
    assert silver(project) == [(3, None)]


def test_c3_key_change_closes_one_key_and_opens_the_other(kept):
    step = apply(kept, [put(1, "a", 1)], [delete(1, 2), put(2, "a", 2)])
    assert silver(kept) == [(2, "a")]
    assert versions(kept) == [(1, "a", 1, 2), (2, "a", 2, None)]
    assert step["notes"] == ["silver.t_history: 2 versions written, 1 replaced"]


def test_c5_truncate_closes_history(kept, batches):
    apply(kept, *batches(put(1, "a", 10), truncate(20), put(2, "b", 30), put(1, "a", 10)))
    assert silver(kept) == [(2, "b")]
    assert versions(kept) == [(1, "a", 10, 20), (2, "b", 30, None)]


def test_c5_late_truncates_end_versions_sooner(kept):
    apply(kept, [put(1, "a", 10), truncate(30), put(2, "b", 40), put(2, "b", 60)], [truncate(20)], [truncate(50)])
    assert versions(kept) == [(1, "a", 10, 20), (2, "b", 40, 50), (2, "b", 60, None)]


@pytest.mark.parametrize("history", [False, True])
def test_truncate_comes_first_at_its_position_and_deletes_only_keys_that_are_gone(project, history):
    project.table("t", "debezium", key=["k"], schema=SCHEMA, history=history)
    step = apply(project, [put(k, "a", 1) for k in (1, 2, 3)], [put(1, "a", 5), put(2, "b", 5), truncate(5)])
    assert silver(project) == [(1, "a"), (2, "b")]
    assert step["rows_deleted"] == 1
    if history:
        assert versions(project) == [(1, "a", 1, None), (2, "a", 1, 5), (2, "b", 5, None), (3, "a", 1, 5)]


def test_b2_only_the_outcome_of_a_position_is_a_version(kept, batches):
    apply(kept, *batches(put(1, "a", 7), delete(1, 7), put(1, "b", 7)))
    assert versions(kept) == [(1, "b", 7, None)]


def test_e1_value_that_comes_back_is_a_new_version_and_a_rerun_adds_none(kept):
    events = [put(1, "A", 1), delete(1, 2), put(1, "A", 3), put(2, "A", 4), put(2, "B", 5), put(2, "A", 6)]
    expected = [(1, "A", 1, 2), (1, "A", 3, None), (2, "A", 4, 5), (2, "B", 5, 6), (2, "A", 6, None)]
    apply(kept, events)
    assert versions(kept) == expected
    files = data_files(kept, "silver.t_history")
    apply(kept, events)
    assert versions(kept) == expected
    assert data_files(kept, "silver.t_history") == files
    tables = lake.metadata_files(kept)
    assert kept.run().statuses["silver.t"] == "unchanged"
    assert lake.metadata_files(kept)["silver.t_history"] == tables["silver.t_history"]


def test_e2_keys_do_not_run_together(project):
    project.table("t", key=["a", "b"], history=True, schema=columns(a="string", b="string"))
    rows = [{"a": "1", "b": None}, {"a": "1", "b": ""}, {"a": "a|b", "b": "c"}, {"a": "a", "b": "b|c"}]
    apply(project, rows, rows)
    assert project.rows("SELECT a, b, _is_current FROM silver.t_history ORDER BY a") == [
        ("1", "", True),
        ("a", "b|c", True),
        ("a|b", "c", True),
    ]
    assert project.value("SELECT count(*) FROM quarantine.t") == 2


def test_e3_changes_that_altered_nothing_are_remembered(kept):
    apply(kept, [put(1, "A", 1), put(2, "A", 1)], [put(1, "A", 2), put(2, "A", 5)], [delete(1, 3), put(1, "B", 5)])
    assert versions(kept) == [(1, "A", 1, 3), (1, "B", 5, None), (2, "A", 1, None)]
    step = apply(kept, [put(2, "B", 3)])
    assert versions(kept)[2:] == [(2, "A", 1, 3), (2, "B", 3, 5), (2, "A", 5, None)]
    assert (silver(kept), step["rows_written"]) == ([(1, "B"), (2, "A")], 0)


def test_e4_new_column_opens_a_version_only_where_it_has_a_value(kept):
    apply(
        kept,
        [put(k, "a", 1, s={"p": 1}) for k in (1, 2, 3)],
        [put(1, "a", 2, s={"p": 1}, c="x"), put(2, "a", 2, s={"p": 1}, c=None), put(3, "a", 2, s={"p": 1, "q": 2})],
    )
    assert versions(kept, "k, c, s.q") == [
        (1, None, None, 1, 2),
        (1, "x", None, 2, None),
        (2, None, None, 1, None),
        (3, None, None, 1, 2),
        (3, None, 2, 2, None),
    ]


def test_values_compare_deeply_and_nan_equals_itself(project):
    project.table("t", key=["k"], history=True)
    column_of = {1: "x", 2: "x", 3: "m", 4: "l", 5: "l", 6: "m"}
    pairs = [
        (math.nan, -math.nan),
        (None, math.nan),
        ([("a", 1), ("b", 2)], [("b", 2), ("a", 1)]),
        ([["a"], ["b"]], [["a", "b"], []]),
        ([None], [[]]),
        ([("a", 1)], [("a", None)]),
    ]
    types = {"x": pa.float64(), "m": pa.map_(pa.string(), pa.int64()), "l": pa.list_(pa.list_(pa.string()))}
    for side in (0, 1):
        rows = [{"k": k, name: pair[side]} for (k, name), pair in zip(column_of.items(), pairs, strict=True)]
        project.land_parquet("t", pa.Table.from_pylist(rows, pa.schema({"k": pa.int64(), **types})))
        project.run()
    assert project.rows("SELECT k FROM silver.t_history WHERE NOT _is_current ORDER BY k") == [(2,), (4,), (5,), (6,)]


def test_without_a_source_time_a_version_begins_with_its_run(project):
    project.table("t", key=["k"], history=True)
    project.land("t", {"k": 1, "v": "a"})
    started = datetime.strptime(project.run().run_id[:16], "%Y%m%dT%H%M%S%z").astimezone(UTC)
    assert versions(project) == [(1, "a", started.timestamp() * 1000, None)]


def test_untracked_columns_update_the_version_in_place(project, batches):
    project.table("t", "debezium", key=["k"], schema=SCHEMA, history={"track": ["v"]})
    apply(project, *batches(put(1, "a", 1, n=1), put(1, "a", 2, n=2), put(1, "b", 4, n=3), put(1, "a", 3, n=9)))
    assert versions(project, "k, v, n") == [(1, "a", 9, 1, 4), (1, "b", 3, 4, None)]


def test_tracking_a_column_that_no_row_has_is_refused(project):
    project.table("t", "debezium", key=["k"], history={"track": ["w"]})
    project.land("t", put(1, "a", 1))
    assert "`w`" in project.tarn("run", expect=2).stderr


def test_history_may_be_turned_on_off_and_on_and_track_other_columns(project):
    def run_with(history, *events):
        project.table("t", "debezium", key=["k"], schema=SCHEMA, history=history)
        return apply(project, events)

    run_with(False, put(1, "a", 1, n=1), put(1, "a", 2, n=2))
    files = data_files(project, "silver.t")
    assert run_with(True)["status"] == "done"
    assert versions(project) == [(1, "a", 1, 2), (1, "a", 2, None)]
    assert data_files(project, "silver.t") == files

    assert run_with(False, put(1, "b", 3, n=2))["notes"] == ["silver.t_history is no longer kept, and stays as it is"]
    assert run_with(False, put(1, "c", 4, n=2))["notes"] == []
    assert versions(project) == [(1, "a", 1, 2), (1, "a", 2, None)]

    run_with(True)
    assert versions(project) == [(1, "a", 1, 2), (1, "a", 2, 3), (1, "b", 3, 4), (1, "c", 4, None)]
    run_with({"track": ["n"]})
    assert versions(project) == [(1, "a", 1, 2), (1, "c", 2, None)]


def test_history_does_not_replace_another_table_of_its_name(project):
    project.table("t_history", key=["k"])
    project.land("t_history", {"k": 7})
    project.run()
    (project.root / "tables/t_history.yml").unlink()
    project.table("t", "debezium", key=["k"], history=True)
    project.land("t", put(1, "a", 1))
    assert "silver.t_history exists" in project.tarn("run", expect=1).stderr
    assert project.rows("SELECT k FROM silver.t_history") == [(7,)]


def test_d7_renamed_key_partition_and_tracked_columns_keep_their_rows(project):
    def declare(key, value, schema):
        keys = {"key": [key], "partition_by": [value], "sort_by": [key], "history": {"track": [value]}}
        project.table("t", "debezium", schema=schema, **keys)

    declare("k", "v", SCHEMA)
    apply(project, [put(1, "a", 1), put(2, "a", 2), delete(3, 9)])
    tables = ["silver.t", "silver.t_history", "state.t_tombstones"]
    files = [data_files(project, table) for table in tables]

    renamed = columns(id="long", c="string")
    declare("id", "c", [renamed[0] | {"renamed_from": ["k"]}, renamed[1] | {"renamed_from": ["v"]}])
    project.run()
    assert [data_files(project, table) for table in tables] == files

    declare("id", "c", renamed)
    apply(project, [debezium.update({"id": k, "c": "b"}, 5, ts_ms=5) for k in (1, 3)])
    assert silver(project, "id, c") == [(1, "b"), (2, "a")]
    assert versions(project, "id, c") == [(1, "a", 1, 5), (1, "b", 5, None), (2, "a", 2, None), (3, "b", 5, 9)]


def test_d8_promoted_key_finds_its_row_tombstone_and_version(project, write_mode):
    def declare(key_type):
        schema = columns(k=key_type, v="string")
        project.table("t", "debezium", key=["k"], schema=schema, history=True, write_mode=write_mode)

    declare("int")
    apply(project, [put(-5, "a", 1), put(-6, "a", 1), delete(-7, 9)])
    declare("long")
    apply(project, [put(-5, "b", 2), put(-6, "a", 2), put(-7, "b", 2), put(5_000_000_000, "c", 2)])
    assert silver(project) == [(-6, "a"), (-5, "b"), (5_000_000_000, "c")]
    assert versions(project)[:4] == [(-7, "b", 2, 9), (-6, "a", 1, None), (-5, "a", 1, 2), (-5, "b", 2, None)]


def test_key_and_partition_source_may_change_type(project):
    def declare(key_type):
        keys = {"key": ["k"], "partition_by": ["bucket(2, k)"], "sort_by": ["k"], "history": True}
        project.table("t", "debezium", schema=columns(k=key_type, v="string"), **keys)

    declare("long")
    apply(project, [put(1, "a", 1), put(2, "a", 1), delete(2, 9)])
    declare("string")
    apply(project, [put("1", "b", 2)], [put("2", "b", 3), put("x", "c", 3)])
    assert silver(project) == [("1", "b"), ("x", "c")]
    assert versions(project)[:4] == [("1", "a", 1, 2), ("1", "b", 2, None), ("2", "a", 1, 3), ("2", "b", 3, 9)]


def test_v3_rows_and_versions_keep_their_ids(project, write_mode):
    project.table("t", "debezium", key=["k"], schema=SCHEMA, history=True, format_version=3, write_mode=write_mode)
    lineage = "k, _row_id, _last_updated_sequence_number"
    apply(project, [put(k, "a", 1) for k in (1, 2, 3)], [put(2, "b", 2), delete(3, 3), put(4, "a", 4)])

    *old, (_, new_id, _) = silver(project, lineage)
    assert old == [(1, 0, 1), (2, 1, 2)]
    assert new_id > 2
    history = project.rows(f"SELECT {lineage} FROM silver.t_history ORDER BY _position, k")
    assert history[:3] == [(1, 0, 1), (2, 1, 2), (3, 2, 2)]
    assert all(left[1] != right[1] for left, right in itertools.combinations(history, 2))
