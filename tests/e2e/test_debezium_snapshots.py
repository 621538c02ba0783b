"""Postgres transactions that were open during a snapshot, and name no commit before theirs."""

import itertools
import json

import pytest

from harness.changes import run_each

DOUBT = "kept a snapshot row over a change that may have committed after it"


def message(op, k, v, source):
    row = {"k": k, "v": v}
    return {"before": row if op == "d" else None, "after": None if op == "d" else row, "source": source, "op": op}


def at(lsn, last_commit=None):
    return {"sequence": json.dumps([last_commit and str(last_commit), str(lsn)]), "lsn": lsn}


# The value that must stand, and a key's events as (op, value, source).
CASES = {
    "open update": ("new", [("r", "old", at(70)), ("u", "new", at(60))]),
    "open delete": (None, [("r", "old", at(70)), ("d", "old", at(60))]),
    "open delete and insert": ("new", [("r", "old", at(70)), ("d", "old", at(60)), ("c", "new", at(62))]),
    "repeated snapshot": ("new", [("r", "old", at(70)), ("r", "old", at(70)), ("u", "new", at(60))]),
    "then a change": ("last", [("r", "old", at(70)), ("u", "new", at(60)), ("u", "last", at(65, 75))]),
    "then a new start": ("last", [("r", "old", at(70)), ("u", "new", at(60)), ("r", "last", at(90))]),
    "incremental snapshot": ("last", [("u", "new", at(60)), ("r", "last", at(70, 65))]),
    "earlier start's snapshot": ("last", [("r", "old", at(50)), ("u", "new", at(60)), ("r", "last", at(70))]),
    "earlier start's change": ("last", [("u", "old", at(60)), ("u", "new", at(66, 65)), ("r", "last", at(70))]),
    "earlier start's insert": ("last", [("c", "new", at(60)), ("r", "last", at(70))]),
}


@pytest.mark.parametrize("settings", [{}, {"history": True}])
@pytest.mark.parametrize("is_one_batch", [True, False])
def test_b7_first_transaction_is_placed_alike_in_every_order_of_arrival(project, settings, is_one_batch):
    project.table("t", "debezium", key=["k"], **settings)
    batches, expected = [[], [], []], {}
    for case, (value, events) in CASES.items():
        for number, order in enumerate(itertools.permutations(events)):
            key = f"{case} {number}"
            expected |= {key: value} if value else {}
            for batch, (op, v, source) in zip(batches, order, strict=False):
                batch.append(message(op, key, v, source))

    run_each(project, "t", *([list(itertools.chain(*batches))] if is_one_batch else batches))

    assert dict(project.rows("SELECT k, v FROM silver.t")) == expected
    if settings:
        assert dict(project.rows("SELECT k, v FROM silver.t_history WHERE _is_current")) == expected


def test_b7_snapshot_that_arrives_alone_and_last_still_gives_its_unchanged_value(project):
    project.table("t", "debezium", key=["k"])
    update = message("u", 1, "__debezium_unavailable_value", at(60))
    update["after"]["n"] = 2
    run_each(project, "t", [update], [message("r", 1, "long", at(70))])

    assert project.rows("SELECT k, v, n FROM silver.t") == [(1, "long", 2)]


def test_b7_snapshot_that_arrives_alone_and_last_loses_to_the_open_transaction(project):
    project.table("t", "debezium", key=["k"])
    run_each(project, "t", [message("u", 1, "new", at(60))], [message("r", 1, "old", at(70))])

    assert project.rows("SELECT k, v FROM silver.t") == [(1, "new")]


def test_b7_changes_that_cannot_be_placed_are_reported(project):
    project.table("t", "debezium", key=["k"])
    run_each(project, "t", [message("r", 1, "first", at(50)), *(message("r", k, "kept", at(70)) for k in range(1, 5))])
    between_two_starts, without_sequence = message("u", 1, "x", at(60)), message("u", 2, "x", {"lsn": 60})
    certainly_older = [message("c", 3, "x", {"lsn": 60}), message("u", 4, "x", at(60, 55))]
    project.land("t", between_two_starts, without_sequence, *certainly_older)

    (note,) = (note for note in project.run().steps["silver.t"]["notes"] if DOUBT in note)

    assert note.startswith("2 keys ")
    assert "incremental snapshot" in note
    assert project.rows("SELECT DISTINCT v FROM silver.t") == [("kept",)]
    project.land("t", message("r", 1, "sure", at(90, 85)))
    assert DOUBT not in " ".join(project.run().steps["silver.t"]["notes"])
