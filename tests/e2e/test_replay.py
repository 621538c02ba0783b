"""`tarn quarantine`: rejected rows are listed, and then replayed or waived, once."""

import json
import time

import pyarrow as pa
import pytest

from harness.changes import run_each
from harness.debezium import delete, insert, update

STRICT = [{"name": "amount", "type": "long", "constraints": {"min": 0}}]
LOOSE = [{"name": "amount", "type": "long"}]
AMOUNTS = "SELECT id, amount FROM silver.t ORDER BY id"


def listed(project, *args):
    return json.loads(project.tarn("quarantine", "list", "t", "--json", *args).stdout)


def land(project, format, *rows):
    ids, amounts = zip(*rows, strict=True)
    if format == "csv":
        return project.land_csv("t", "id;amount", *(f"{id};{amount}" for id, amount in rows))
    if format == "parquet":
        return project.land_parquet("t", {"id": pa.array(ids), "amount": pa.array(amounts)})
    return project.land("t", *({"id": id, "amount": amount} for id, amount in rows))


@pytest.mark.parametrize("format", ["json", "csv", "parquet"])
def test_replayed_rows_take_their_first_place(project, format):
    project.table("t", format, key=["id"], schema=STRICT)
    project.model("total", "SELECT sum(amount)::BIGINT AS amount FROM silver.t")
    file = land(project, format, (1, -1), (1, 10), (2, 20), (2, -2), (3, -3))
    first = project.run()
    land(project, format, (3, 30))
    project.run()
    (project.root / file).unlink()
    project.table("t", format, key=["id"], schema=LOOSE)

    steps = json.loads(project.tarn("quarantine", "replay", "t", "--json").stdout)["steps"]

    assert (steps[0]["rows_written"], steps[0]["rows_quarantined"]) == (3, 0)
    assert project.rows(AMOUNTS) == [(1, 10), (2, -2), (3, 30)]
    assert project.value("FROM gold.total") == 38
    assert project.rows("SELECT DISTINCT _run_id, _source FROM bronze.t WHERE amount < 0") == [(first.run_id, file)]
    assert listed(project) == []
    project.tarn("quarantine", "replay", "t")
    assert project.value("SELECT count(*) FROM bronze.t") == 6


def test_replayed_event_takes_its_place_in_history(project):
    project.table("t", "debezium", key=["id"], history=True, schema=STRICT)
    project.land("t", insert({"id": 1, "amount": 1}, 1), update({"id": 1, "amount": -2, "why": "refund"}, 2))
    project.land("t", update({"id": 1, "amount": 3}, 3))
    project.run()
    project.table("t", "debezium", key=["id"], history=True, schema=LOOSE)

    project.tarn("quarantine", "replay", "t")

    assert project.rows(AMOUNTS) == [(1, 3)]
    assert project.rows("SELECT amount, why, _is_current FROM silver.t_history ORDER BY _position") == [
        (1, None, False),
        (-2, "refund", False),
        (3, None, True),
    ]


def test_row_that_still_fails_stays_with_todays_reason(project):
    project.table("t", "json", schema=STRICT)
    project.write("landing/t/a.json", b'{"amount": -1}\n{"amount": -100}\n{"amount": "\xff"}\n')
    project.run()
    before = listed(project)
    project.table("t", "json", schema=[{"name": "amount", "type": "long", "constraints": {"min": -5}}])

    project.tarn("quarantine", "replay", "t")

    after = listed(project)
    assert project.rows("SELECT amount FROM silver.t") == [(-1,)]
    assert "-5" in after[0]["reason"]
    assert after == [before[1] | {"reason": after[0]["reason"]}, before[2]]


def test_filters_choose_rows_and_waiving_is_recorded(project):
    project.table("t", "json", schema=STRICT)
    project.land("t", {"amount": -1}, "broken", file="a.json")
    project.run()
    project.land("t", {"amount": -2}, file="b.json")
    second = project.run()

    assert [row["line"] for row in listed(project, "--file", "a.json")] == [1, 2]
    assert [row["payload"] for row in listed(project, "--run", second.run_id)] == ['{"amount": -2}']
    assert "The first 1 of 3 rows" in project.tarn("quarantine", "list", "t", "--limit", "1").stdout
    project.tarn("quarantine", "waive", "t", "--file", "landing/t/a.json", "--column", "amount", "--reason", "a test")

    assert sorted(row["payload"] for row in listed(project)) == ["broken", '{"amount": -2}']
    assert project.value("SELECT count(*) FROM bronze.t") == 0
    last = project.value("SELECT steps[1].notes FROM ops.runs ORDER BY started_at DESC LIMIT 1")
    assert last == ["1 quarantined row waived: a test"]


def test_overlapping_replays_take_each_row_once(project):
    project.table("t", "json", schema=STRICT)
    project.land("t", *({"amount": -n} for n in range(1, 2001)))
    project.run()
    project.table("t", "json", schema=LOOSE)

    for process in [project.start("quarantine", "replay", "t") for _ in range(3)]:
        output = process.communicate()
        assert process.returncode == 0, output

    assert project.rows("SELECT count(*), count(DISTINCT amount) FROM silver.t") == [(2000, 2000)]


def test_encrypted_row_is_replayed_with_tokens(project):
    email = {"name": "email", "type": "string", "pii": "tokenize"}
    project.table("t", "csv", schema=[*STRICT, email])
    project.land_csv("t", "amount,email", "1,ann@example.com", "-1,ann@example.com")
    project.run()
    assert "ann@" not in json.dumps(listed(project))
    assert [row["payload"] for row in listed(project, "--reveal")] == ["-1,ann@example.com"]
    project.table("t", "csv", schema=[*LOOSE, email])

    project.tarn("quarantine", "replay", "t")

    [(token, rows)] = project.rows("SELECT email, count(*) FROM silver.t GROUP BY ALL")
    assert rows == 2
    assert "ann@" not in token


def test_unclassified_column_waits_for_its_class(project):
    known = [{"name": "id", "type": "long", "pii": "none"}]
    project.table("t", "json", schema=known, require_classification=True)
    project.land("t", {"id": 1}, {"id": 2, "phone": "555-0100", "tier": "gold"})
    project.run()
    assert [row["column_name"] for row in listed(project)] == ["phone"]
    classes = [{"name": "phone", "pii": "drop"}, {"name": "tier", "pii": "none"}]
    project.table("t", "json", schema=known + classes, require_classification=True)

    project.tarn("quarantine", "replay", "t")

    query = "SELECT COLUMNS('^[a-z]') FROM silver.t ORDER BY id"
    assert project.sql(query) == [{"id": 1, "tier": None}, {"id": 2, "tier": "gold"}]


def test_unknown_table_is_wrong_usage(project):
    project.table("orders", "json")

    assert "did you mean `orders`" in project.tarn("quarantine", "list", "order", expect=2).stderr


def on_one_day(*amounts):
    return [{"id": 1, "day": "2026-01-01", "amount": amount} for amount in amounts]


@pytest.mark.parametrize(
    ("format", "events", "left"),
    [
        ("json", on_one_day(-1, 5), [(1, 5)]),
        ("debezium", [insert({"id": 1, "amount": -1}, 7), update({"id": 1, "amount": 5}, 7)], [(1, 5)]),
        ("debezium", [insert({"id": 1, "amount": -1}, 7), delete({"id": 1}, 7)], []),
    ],
)
@pytest.mark.parametrize("in_one_file", [False, True])
def test_a_replayed_row_gives_way_to_a_later_one_at_its_position(project, format, events, left, in_one_file):
    keys = {"key": ["id"], "history": True, **({"sequence_by": ["day"]} if format == "json" else {})}
    project.table("t", format, schema=[{"name": "id", "type": "long"}, *STRICT], **keys)
    for batch in [events] if in_one_file else [events[:1], events[1:]]:
        project.land("t", *batch)
    project.run()
    project.table("t", format, schema=LOOSE, **keys)

    assert "1 replayed row gave way" in project.tarn("quarantine", "replay", "t").stdout

    assert project.rows(AMOUNTS) == left
    assert project.rows("SELECT amount FROM silver.t_history WHERE NOT _is_current") == [(-1,)]
    project.tarn("rebuild", "t")
    assert project.rows(AMOUNTS) == left


@pytest.mark.parametrize("in_one_run", [False, True])
def test_a_replayed_row_overrides_an_earlier_one_at_its_position(project, in_one_run):
    project.table("t", key=["id"], sequence_by=["day"], schema=STRICT)
    project.land("t", *on_one_day(5))
    if not in_one_run:
        project.run()
        time.sleep(1)
    run_each(project, "t", on_one_day(-1))
    project.table("t", key=["id"], sequence_by=["day"], schema=LOOSE)

    project.tarn("quarantine", "replay", "t")

    assert project.rows(AMOUNTS) == [(1, -1)]
    assert project.value("SELECT count(DISTINCT _position) FROM bronze.t") == 1
