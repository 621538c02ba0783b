"""What Debezium sends beside whole rows: each connector's positions, partial rows, the flattened form and notices."""

import base64
import hashlib
import json
import uuid

import pytest

from harness.changes import reasons, run_each
from harness.debezium import COMMIT_MILLIS, Binlog, delete, event, field, insert, update, with_schema
from harness.lake import column_types, columns

MARKER = "__debezium_unavailable_value"
ROWS = "SELECT k, v FROM silver.t ORDER BY k"
EVENTS = "SELECT _op, k, v FROM bronze.t ORDER BY _position, _op"


@pytest.fixture(autouse=True)
def table(project):
    project.table("t", "debezium", key=["k"])


def row(k, v):
    return {"k": k, "v": v}


def change(op, after, source):
    return {"before": None, "after": after, "source": source, "op": op}


def postgres(lsn, last_commit=None, **more):
    return {"sequence": json.dumps([last_commit and str(last_commit), str(lsn)]), "lsn": lsn, **more}


def sql_server(commit, change=None, serial=None):
    lsn = "00000027:{:08x}:0005".format
    return {"commit_lsn": lsn(commit), "change_lsn": change and lsn(change), "event_serial_no": serial}


def oracle(scn, commit=None, **more):
    return {"scn": str(scn), "commit_scn": commit and str(commit), **more}


def binlog(pos, row=0):
    return {"file": "bin.000003", "pos": pos, "row": row}


# Pairs of (op, source), of which the second must win.
WINNERS = {
    "snapshot without a position": [("r", {"lsn": None}), ("u", postgres(70))],
    "postgres snapshot": [("r", postgres(70)), ("u", postgres(70))],
    "postgres re-snapshot": [("u", postgres(70, 65)), ("r", postgres(90))],
    "postgres open transaction": [("r", postgres(70)), ("u", postgres(60, 70))],
    "postgres open transaction, then a re-snapshot": [("u", postgres(60, 75)), ("r", postgres(90))],
    "postgres one transaction": [("u", postgres(60, 75)), ("u", postgres(62, 75))],
    "postgres one transaction across a commit": [("u", postgres(60, 75)), ("u", postgres(75, 75))],
    "postgres without a sequence": [("u", postgres(60, 75)), ("u", {"lsn": 80})],
    "postgres with a sequence": [("u", {"lsn": 50}), ("u", postgres(60, 55))],
    "postgres incremental snapshot": [("u", postgres(70)), ("r", postgres(80, 75) | {"lsn": None})],
    "postgres change after that": [("r", postgres(80, 75) | {"lsn": None}), ("u", postgres(78, 85))],
    "mysql snapshot": [("c", binlog(70) | {"snapshot": "last"}), ("u", binlog(70))],
    "mysql re-snapshot": [("u", binlog(70, 3)), ("r", binlog(90))],
    "sql server snapshot": [("r", sql_server(70)), ("u", sql_server(70, 69, 2))],
    "sql server open transaction": [("r", sql_server(70)), ("u", sql_server(80, 60, 2))],
    "sql server re-snapshot": [("u", sql_server(80, 60, 2)), ("r", sql_server(90))],
    "sql server hex": [("u", sql_server(0x9F, 0x99, 1)), ("u", sql_server(0x9F, 0x9A, 1))],
    "sql server serial": [("u", sql_server(80, 60, 9)), ("u", sql_server(80, 60, "10"))],
    "oracle snapshot": [("r", oracle(70)), ("u", oracle(70))],
    "oracle open transaction": [("r", oracle(70)), ("u", oracle(60, 80))],
    "oracle re-snapshot": [("u", oracle(60, 80)), ("r", oracle(90))],
    "oracle digits": [("u", oracle(999, 999)), ("u", oracle(1000))],
    "oracle redo address": [
        ("u", oracle(60, 80, rs_id=" 0x000017.00000a2b.0010 ", ssn=3)),
        ("u", oracle(60, 80, rs_id=" 0x000017.00000a2c.0010 ", ssn=0)),
    ],
}


def test_b7_snapshots_and_changes_are_ordered_by_each_connectors_log(project):
    def turn(number):
        for case, pair in WINNERS.items():
            for order, index in (("forward", number), ("reversed", 1 - number)):
                op, source = pair[index]
                yield change(op, row(f"{case}, {order}", ["loser", "winner"][index]), source)

    run_each(project, "t", list(turn(0)), list(turn(1)))

    assert dict(project.rows(ROWS)) == {
        f"{case}, {order}": "winner" for case in WINNERS for order in ("forward", "reversed")
    }


def test_position_that_cannot_be_read_is_quarantined(project):
    sources = [{"lsn": 1}, {"commit_lsn": "27:758"}, {"scn": "soon"}]
    run_each(project, "t", [change("c", row(k, "a"), source) for k, source in enumerate(sources)])

    assert [reason.split()[0] for reason in reasons(project, "t")] == ["`source.commit_lsn`", "`source.scn`"]


def test_oracle_event_time_is_the_commits(project):
    run_each(project, "t", [change("c", row(1, "a"), oracle(5, 6, ts_ms=1000, commit_ts_ms=2000))])
    assert project.value("SELECT epoch_ms(_event_time) FROM silver.t") == 2000


def marker_forms(marker):
    """Each column's declared type, a value, and what Debezium writes when that is unchanged."""
    encoded = base64.b64encode(marker.encode()).decode()
    named = str(uuid.UUID(bytes=hashlib.md5(marker.encode()).digest(), version=3))
    return {
        "doc": ("string", "X", marker),
        "bytes": ("binary", "YWJj", encoded),
        "texts": ("list<string>", ["a", "b"], [marker]),
        "blobs": ("list<binary>", ["YWJj"], [encoded]),
        "numbers": ("list<int>", [1, 2], list(marker.encode())),
        "days": ("list<date>", ["2024-01-01"], list(marker.encode())),
        "ids": ("list<uuid>", [str(uuid.UUID(int=1))], [named]),
        "pairs": ("map<string, string>", {"a": "b"}, {marker: marker}),
        "pairs_text": ("string", '{"a":"b"}', json.dumps({marker: marker}, separators=(",", ":"))),
    }


@pytest.mark.parametrize(("marker", "is_one_batch"), [(MARKER, True), (MARKER, False), ("n/a here", True)])
def test_c1_unchanged_values_are_carried_forward(project, marker, is_one_batch):
    forms = marker_forms(marker)
    source = {"path": "landing/t", "format": "debezium"} | ({} if marker == MARKER else {"unavailable_value": marker})
    project.table("t", source=source, key=["k"], schema=columns(**{name: form[0] for name, form in forms.items()}))
    whole = {name: form[1] for name, form in forms.items()}
    first = [insert({"k": k, "n": 1} | whole, 1) for k in (1, 2)]
    second = [update({"k": 1, "n": 2} | {name: form[2] for name, form in forms.items()}, 2)]

    run_each(project, "t", *([first + second] if is_one_batch else [first, second]))

    assert project.sql(f"SELECT n, {', '.join(forms)} FROM silver.t ORDER BY k") == [{"n": 2} | whole, {"n": 1} | whole]


def test_c1_unchanged_value_is_taken_from_a_before_image_that_has_it(project):
    images = {1: row(1, "X"), 2: row(2, None), 3: row(3, MARKER), 4: None}
    alike = [insert(row(5, MARKER + "!"), 2)]
    run_each(project, "t", [update(row(k, MARKER), 2, before) for k, before in images.items()] + alike)

    assert project.rows("SELECT k, v, len(_unchanged) FROM bronze.t ORDER BY k") == [
        (1, "X", None),
        (2, None, 1),
        (3, None, 1),
        (4, None, 1),
        (5, MARKER + "!", None),
    ]


def test_c2_delete_needs_only_its_key_and_an_update_moves_its_row(project):
    schema = [
        {"name": "day", "type": "date", "required": True},
        {"name": "v", "type": "long", "constraints": {"min": 1}},
    ]
    project.table("t", "debezium", key=["k"], schema=schema, partition_by=["day"])
    run_each(
        project,
        "t",
        [insert({"k": k, "day": "2024-05-01", "v": 5}, k) for k in (1, 2)],
        [delete({"k": 1, "day": "", "v": 0}, 3), update({"k": 2, "day": "2024-06-01", "v": 5}, 4)],
    )

    assert project.rows("SELECT k, day FROM silver.t") == [(2, "2024-06-01")]
    assert reasons(project, "t") == []


def test_c3_update_of_the_key_deletes_the_old_one(project):
    run_each(
        project,
        "t",
        [insert(row(1, "a"), 1), insert(row(3, "c"), 2)],
        [update(row(2, "a"), 3, row(1, "a")), update(row(3, "d"), 4, row(3, "c")), update(row(3, "e"), 5, {"v": "d"})],
    )

    assert project.rows(ROWS) == [(2, "a"), (3, "e")]
    assert project.rows(EVENTS)[2:] == [("d", 1, None), ("u", 2, "a"), ("u", 3, "d"), ("u", 3, "e")]
    assert project.value("SELECT count(DISTINCT _position) FROM bronze.t") == 5


def test_c3_new_key_whose_value_was_left_out_is_reported(project):
    with_the_value = update(row(6, MARKER), 5, row(5, "e"))
    project.land(
        "t", update(row(2, MARKER), 3, {"k": 1}), delete({"k": 3}, 4), insert(row(4, MARKER), 4), with_the_value
    )

    notes = project.run().steps["silver.t"]["notes"]

    assert project.rows(ROWS) == [(2, None), (4, None), (6, "e")]
    assert any("2 unchanged cells had no earlier value" in note for note in notes)


def test_c3_key_change_is_rejected_whole(project):
    project.table("t", "debezium", key=["k"], schema=columns(k="long", v="long"))
    bad_row, bad_key = update(row(2, "x"), 2, row(1, 1)), update(row(2, 1), 3, row("x", 1))
    run_each(project, "t", [insert(row(1, 1), 1), bad_row, bad_key])

    assert project.rows(EVENTS) == [("c", 1, 1)]
    assert len(reasons(project, "t")) == 2


def test_c3_key_of_variable_scale_changes(project):
    fields = [field("k", "struct", "io.debezium.data.VariableScaleDecimal"), field("v", "string")]
    one, two = ({"scale": 0, "value": value} for value in ("AQ==", "Ag=="))
    events = [
        insert(row(one, "a"), 1),
        update(row(one, "b"), 2, row(one, "a")),
        update(row(two, "b"), 3, row(one, "b")),
    ]
    run_each(project, "t", [with_schema(each, fields) for each in events])

    assert project.rows(EVENTS) == [("c", "1", "a"), ("u", "1", "b"), ("d", "1", None), ("u", "2", "b")]


def test_c4_delete_and_its_tombstone_are_one_delete(project):
    run_each(project, "t", [insert(row(1, "a"), 1), delete({"k": 1}, 2), "null"])
    assert project.rows(EVENTS) == [("c", 1, "a"), ("d", 1, None)]


def test_c4_kafka_records_give_one_delete_each(project):
    def record(offset, k, value):
        return {"topic": "t", "partition": 0, "offset": offset, "key": {"k": k}, "value": value}

    as_strings = {"offset": 6, "key": json.dumps({"schema": None, "payload": {"k": 3}}), "value": None}
    enveloped = [record(1, 1, insert(row(1, "a"), 1)), record(2, 1, delete({"k": 1}, 2)), record(3, 1, None)]
    flattened = [record(5, 2, None), record(4, 2, row(2, "b") | {"__lsn": 9}), as_strings, record(0, 3, row(3, "c"))]
    run_each(project, "t", [*enveloped, *flattened, record(7, 4, json.dumps(row(4, "d")))])

    assert project.rows("SELECT k FROM bronze.t WHERE _op = 'd' ORDER BY k") == [(1,), (2,), (3,)]
    assert project.rows(ROWS) == [(4, "d")]


def test_c4_flattened_rows_are_changes(project):
    def flat(k, v, lsn, **marks):
        return row(k, v) | {"op": "own", "__v": 0, "__lsn": lsn, "__table": "t", "__source_ts_ms": 5000} | marks

    run_each(
        project,
        "t",
        [
            flat(1, "new", "20", __op="u", __deleted="false"),
            flat(1, "old", 10, __op="c"),
            flat(2, "", 40, __deleted="true"),
            flat(2, "b", 30, __deleted=False),
            flat(3, "c", 50, __op="r"),
            flat(3, None, 50, __op="d"),
            flat(4, "d", 60, __deleted="perhaps"),
        ],
    )

    assert project.rows("SELECT k, v, op, epoch_ms(_event_time) FROM silver.t") == [(1, "new", "own", 5000)]
    assert list(column_types(project, "silver.t")) == ["k", "v", "op", "__v"]
    assert reasons(project, "t") == ['`__deleted` is "perhaps", not true or false']


def test_flattened_row_takes_types_from_its_schema(project):
    fields = [field("k", "int32"), field("v", "int32", "io.debezium.time.Date")]
    marks = {"__source_file": "bin.000001", "__source_pos": 4}
    schema = {"type": "struct", "name": "shop.t.Value", "fields": fields}
    marked = schema | {"fields": [*fields, field("__source_file", "string"), field("__source_pos", "int64")]}
    run_each(project, "t", [{"schema": marked, "payload": row(1, 1) | marks}, {"schema": schema, "payload": row(2, 2)}])

    assert column_types(project, "silver.t") == {"k": "int", "v": "date"}
    assert project.rows(ROWS) == [(1, "1970-01-02"), (2, "1970-01-03")]


def test_truncate_removes_what_came_before_it(project):
    at = [Binlog("bin.1", pos) for pos in (10, 20, 30)]
    run_each(project, "t", [insert(row(2, "b"), at[2]), event("t", None, None, at[1]), insert(row(1, "a"), at[0])])
    assert project.rows(ROWS) == [(2, "b")]


def test_messages_without_a_change_are_counted(project):
    source = insert({}, 1)["source"]
    heartbeat = {"ts_ms": COMMIT_MILLIS}
    heartbeat_schema = {"type": "struct", "fields": [field("ts_ms", "int64")], "name": "io.debezium.Heartbeat"}
    project.land(
        "t",
        heartbeat,
        {"schema": heartbeat_schema, "payload": heartbeat},
        {"status": "BEGIN", "id": "5:7", "event_count": None, "data_collections": None, "ts_ms": 1},
        insert(row(1, "a"), 1),
        {"source": source, "databaseName": "shop", "ddl": "ALTER TABLE t ADD w int", "tableChanges": []},
        {"source": source, "op": "m", "message": {"prefix": "p", "content": "YQ=="}},
        "null",
    )

    step = project.run().steps["bronze.t"]

    assert (step["rows_written"], step["rows_quarantined"]) == (1, 0)
    assert list(column_types(project, "bronze.t")) == ["k", "v"]
    notes = " ".join(step["notes"])
    for count in ("2 heartbeats", "1 transaction marker", "1 schema-change", "1 logical decoding", "1 tombstone"):
        assert count in notes


def test_row_in_a_record_is_not_taken_for_a_wrapper_or_a_notice(project):
    project.table("t", "debezium", key=["id"])
    values = [
        {"id": 1, "payload": None, "v": 1},
        {"id": 2, "payload": {"id": 9, "v": 3}, "v": 2},
        {"id": 3, "status": "x", "event_count": 3, "v": 3},
    ]
    project.land("t", *({"key": {"id": value["id"]}, "value": value} for value in values), {"key": 1, "value": None})
    project.run()

    assert project.rows("SELECT id, v FROM silver.t ORDER BY id") == [(1, 1), (2, 2), (3, 3)]
    assert "not an object" in project.value("SELECT reason FROM quarantine.t")


def test_numeric_of_over_a_thousand_digits_is_quarantined_for_that(project):
    fields = [field("k", "int32"), field("v", "struct", "io.debezium.data.VariableScaleDecimal")]
    values = [{"scale": 0, "value": base64.b64encode(b"\1" * size).decode()} for size in (1, 500)]
    run_each(project, "t", [with_schema(insert(row(k, v), 1), fields) for k, v in enumerate(values)])

    assert project.rows(ROWS) == [(0, "1")]
    assert "at most 1,000 digits" in reasons(project, "t")[0]


def test_c3_key_change_is_seen_wherever_the_images_have_the_key(project):
    project.table("t", "debezium", key=["k", "j"])
    old = [{"v": {"k": 9}, "k": k, "w": "k", "j": 1, "x": [1]} for k in (1, 2, 3)]
    changes = [update(old[0] | {"w": "same"}, 2, old[0]), update(old[1] | {"j": 2}, 3, old[1])]
    after_first = dict(reversed(update(old[2] | {"k": 4}, 4, old[2]).items()))
    run_each(project, "t", [*(insert(each, 1) for each in old), *changes, after_first, update(old[0], 5, {})])

    assert project.rows("SELECT k, j FROM silver.t ORDER BY k") == [(1, 1), (2, 2), (4, 1)]
