"""`pii_count` and `pii_percent`: personal data that leaks into free text."""

import hashlib
import json
import random
import uuid
from datetime import datetime, timedelta

import pytest

from harness.checks import check, details, results, verdicts
from harness.labelled_text import CLEAN, HARD, LEAKS
from harness.leaks import find_leaks


def kinds_found(project, texts):
    """For each text, the kinds that a check of that row alone names."""
    project.table("notes", checks=[{"pii_count(note) = 0": {"filter": f"id = {i}"}} for i in range(len(texts))])
    project.land("notes", *({"id": i, "note": text} for i, text in enumerate(texts)))
    report = project.run(expect=3)
    found = [one["detail"].partition(" (")[2] for one in report.steps["silver.notes"]["checks"] if one["kind"] == "pii"]
    return {text: kinds.removesuffix(" in 1)") for text, kinds in zip(texts, found, strict=True)}


def test_the_model_labelled_set(project):
    expected = {text: kind for kind, texts in LEAKS.items() for text in texts} | dict.fromkeys(CLEAN, "")
    found = kinds_found(project, [*expected, *dict(HARD)])
    assert {text: found[text] for text in expected} == expected

    labels = {text: bool(kind) for text, kind in expected.items()} | dict(HARD)
    right = sum(labels[text] and bool(kinds) for text, kinds in found.items())
    print(
        f"of {len(labels)}: precision {right}/{sum(map(bool, found.values()))}, recall {right}/{sum(labels.values())}"
    )


def test_generated_identifiers_raise_no_alarm(project):
    draw = random.Random(1)
    start = datetime(2020, 1, 1)
    forms = [
        lambda: str(uuid.UUID(int=draw.getrandbits(128), version=4)),
        lambda: str(uuid.UUID(int=draw.getrandbits(128), version=4)).upper(),
        lambda: hashlib.sha256(draw.randbytes(8)).hexdigest(),
        lambda: f"tk1_{draw.getrandbits(128):032x}",
        lambda: (start + timedelta(seconds=draw.random() * 3e8)).isoformat(" ") + "+02:00",
        lambda: f"order {draw.randrange(10**16)}",
        lambda: f"ORD-{draw.randrange(10**16)}",
        lambda: str(draw.randrange(10**13)),
        lambda: f"{draw.uniform(-180, 180):+} {draw.random()}",
    ]
    project.table("notes", checks=["pii_count(note) = 0"])
    project.land("notes", *({"note": f"see {form()} for more"} for form in forms for _ in range(10_000)))
    assert details(project.run()) == [("pass", "0 of 90,000 rows")]


def test_kinds_levels_and_filters(project):
    project.table(
        "notes",
        checks=[
            {"pii_count(note)": {"name": "all", "warn": "when > 0", "fail": "when > 3"}},
            {"pii_percent(note) < 25": {"name": "cards", "kinds": ["card", "iban"]}},
            {"pii_count(note) = 0": {"name": "public", "filter": "id > 3"}},
            {"pii_count(extra) = 1": {"name": "nested", "kinds": "email"}},
        ],
    )
    project.land(
        "notes",
        {"id": 1, "note": "ada@example.com or 415-555-2671"},
        {"id": 2, "note": "4111111111111111", "extra": {"cc": ["kim@example.com"]}},
        {"id": 3, "note": "bob@example.com"},
        {"id": 4, "note": "fine"},
        {"id": 5, "note": None},
    )
    report = project.run()
    assert verdicts(report) == {"all": ("warn", 3), "cards": ("pass", 20), "public": ("pass", 0), "nested": ("pass", 1)}
    assert results(report)["all"]["detail"] == "3 of 5 rows (email in 2, phone in 1, card in 1)"


def test_a_gate_reads_only_new_rows(project):
    project.table("notes")
    project.land("notes", {"note": "ada@example.com"}, {"note": "fine"})
    project.run()
    project.table("notes", checks=["pii_count(note) = 0"])
    project.land("notes", {"note": "good"})
    assert details(project.run()) == [("pass", "0 of 1 new row")]
    assert details(check(project, expect=3)) == [("fail", "1 of 3 rows (email in 1)")]

    project.land("notes", {"note": "078-05-1120"})
    assert details(project.run(expect=3)) == [("fail", "1 of 1 new row (government_id in 1)")]
    assert project.value("SELECT count(*) FROM silver.notes") == 3


def test_the_values_are_not_shown_stored_or_sent(project, receiver):
    project.configure(alerts=[{"type": "webhook", "url": receiver.url()}], lineage={"file": "lineage.jsonl"})
    project.table("notes", key=["id"], checks=[{"pii_count(note) = 0": {"kinds": ["card"]}}])
    project.land("notes", {"id": 7, "note": "use 5555555555554444", "sender": "zedzedzed@corp.example", "city": "Oslo"})
    printed = project.tarn("run", expect=3)
    report = project.run(expect=3)

    [found] = results(report).values()
    assert found["samples"] == [{"id": "7", "note": "[card]", "sender": "[email]", "city": "Oslo"}]
    assert project.rows("SELECT DISTINCT outcome, value, held FROM ops.checks WHERE kind = 'pii'") == [
        ("fail", 1, True)
    ]
    assert receiver.taken()
    told = printed.stdout + printed.stderr + json.dumps([report.steps, receiver.taken()])
    told += (project.root / "lineage.jsonl").read_text()
    places = set().union(*find_leaks(project, ["5555555555554444", "zedzedzed@"], told).values())
    assert {place.split("/")[1] for place in places} == {"bronze", "silver"}


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ({"pii_count(note) = 0": {"kinds": ["emial"]}}, "government_id"),
        ({"pii_count(note) = 0": {"kinds": []}}, "`kinds` names none"),
        ({"pii_count(note) = 0": {"rule": "x"}}, "takes no key `rule`"),
        ("pii_count(a, b) = 0", "it takes one column"),
        ("pii_count(a.b) = 0", "not a field of one"),
    ],
)
def test_a_wrong_check_is_refused(project, written, problem):
    project.table("notes", checks=[written])
    told = project.tarn("validate", expect=2).stderr
    assert problem in told
    assert "tables/notes.yml:" in told
