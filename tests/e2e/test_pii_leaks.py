"""No tokenized or dropped value is stored or shown, whether its row is accepted, rejected or broken."""

import gzip
import hashlib
import json

import pyarrow as pa
import pytest

from harness.debezium import delete, event, field, insert, update, with_schema
from harness.leaks import find_leaks

CONTROL = "unprotected-value"
REJECTED_CONTROL = "rejected-in-the-clear"

SCHEMA = [
    {"name": "id", "type": "long"},
    {"name": "email", "type": "string", "pii": "tokenize", "constraints": {"pattern": ".*@.*"}},
    {"name": "card", "type": "long", "pii": "tokenize"},
    {"name": "ssn", "pii": "drop"},
]
NESTED = [
    {"name": "home.street", "pii": "tokenize"},
    {"name": "home.door_code", "pii": "drop"},
    {"name": "calls.number", "pii": "tokenize"},
    {"name": "blob", "pii": "tokenize"},
    {"name": "aliases", "type": "map<string, list<string>>", "pii": "tokenize"},
]
LAYOUT = {"key": ["email"], "partition_by": ["card"], "sort_by": ["email"]}


class Secrets:
    """Makes values that occur nowhere by chance, and remembers them."""

    def __init__(self):
        self.values = []

    def text(self):
        self.values.append("S" + hashlib.sha256(str(len(self.values)).encode()).hexdigest()[:15])
        return self.values[-1]

    def number(self):
        self.values.append(int(self.text()[1:], 16) | 1 << 60)
        return self.values[-1]

    def flat(self, **fields):
        return {"id": 1, "email": f"{self.text()}@example.com", "card": self.number(), "ssn": self.text()} | fields

    def nested(self, **fields):
        return (
            self.flat(
                home={"street": self.text(), "door_code": self.text(), "city": "Oslo"},
                calls=[{"number": self.text(), "minutes": 2}],
                blob={self.text(): [self.text()]},
                aliases={self.text(): [self.text()]},
            )
            | fields
        )

    def misfits(self):
        """Rows that the contract rejects, each for another reason."""
        return [
            self.flat(id="x"),
            self.flat(id=self.text()),  # a secret that slipped into the wrong column
            self.flat(email=self.text()),
            self.flat(card=self.text()),
            self.flat(email=None),
        ]


def line(row):
    return ",".join("" if value is None else str(value) for value in row.values())


def everything_shown(project, expect=0):
    """Runs the project, and gives all that its commands print."""
    commands = [("plan",), ("plan", "--json"), ("run",), ("run", "--json")]
    results = [project.tarn(*command, expect=expect) for command in commands]
    commands = [("quarantine", "replay", "t"), ("quarantine", "list", "t"), ("quarantine", "list", "t", "--json")]
    results += [project.tarn(*command) for command in [*commands, ("status", "--json")]]
    return "".join(result.stdout + result.stderr for result in results)


def assert_nothing_leaks(project, secrets, *, accepted, rejected, expect=0):
    output = everything_shown(project, expect)
    assert find_leaks(project, secrets.values, output) == {}, output
    counts = "SELECT (SELECT count(*) FROM bronze.t) AS accepted, (SELECT count(*) FROM quarantine.t) AS rejected"
    assert project.rows(counts) == [(accepted, rejected)], output


def test_the_search_finds_what_is_not_protected(project):
    project.table("t", "json", schema=[{"name": "id", "type": "long"}], partition_by=["note"])
    number = 4_000_123_456_789_010
    project.land("t", {"id": number, "note": CONTROL}, {"id": REJECTED_CONTROL})

    leaks = find_leaks(project, [CONTROL, REJECTED_CONTROL, number, "absent-everywhere"], everything_shown(project))

    assert leaks.keys() == {CONTROL, REJECTED_CONTROL, number}
    assert "output" in leaks[REJECTED_CONTROL]
    assert any(place.startswith("lake/quarantine") for place in leaks[REJECTED_CONTROL])
    for value, layer in [(CONTROL, "bronze"), (number, "silver")]:
        kinds = {place.rpartition(".")[2] for place in leaks[value] if place.startswith(f"lake/{layer}")}
        assert {"parquet, decoded", "avro, decoded"} <= kinds


def test_json(project):
    secrets = Secrets()
    project.table("t", "json", schema=SCHEMA + NESTED, **LAYOUT)
    project.model("m", "FROM silver.t")
    broken = json.dumps(secrets.nested())
    project.land(
        "t",
        secrets.nested(note=CONTROL),
        {name.upper(): value for name, value in secrets.nested().items()},
        *secrets.misfits(),
        secrets.nested(home=secrets.text()),
        secrets.nested(calls=[secrets.text()]),
        secrets.nested(aliases={secrets.text(): secrets.text()}),
        broken[:-20],
        broken.replace(":", "", 1),
        f'{{"email": {secrets.text()}}}',
        f'{{"email": "a@b", "email": "{secrets.text()}@b"}}',
        f'"{secrets.text()}"',
        secrets.nested(),
    )
    project.write("landing/t/bytes.json", b'{"id": 1, "email": "%s\xff@b"}\n' % secrets.text().encode())
    project.write("landing/t/unfinished.json", broken[:-20])

    assert_nothing_leaks(project, secrets, accepted=3, rejected=14)
    assert CONTROL in find_leaks(project, [CONTROL])


def test_csv(project):
    secrets = Secrets()
    project.table("t", "csv", schema=SCHEMA, **LAYOUT)
    good = [line(secrets.flat()) for _ in range(20)]
    misfits = [line(row) for row in secrets.misfits()]
    broken = [line(secrets.flat(more=secrets.text())), f"1,{secrets.text()}@b", f'1,"{secrets.text()}"x@b,2,3']
    project.land_csv("t", "id,email,card,ssn", *good, *misfits, *broken, line(secrets.flat()))
    project.land_csv("t", "ID, Email ,SSN,card", f"2,{secrets.text()}@b,{secrets.text()},{secrets.number()}")

    assert_nothing_leaks(project, secrets, accepted=22, rejected=8)


def test_parquet(project):
    secrets = Secrets()
    project.table("t", "parquet", schema=SCHEMA + NESTED[:3], **LAYOUT)
    rows = [secrets.nested(), secrets.nested(email=secrets.text()), secrets.nested(email=None)]
    project.land_parquet("t", pa.Table.from_pylist(rows).drop_columns(["blob", "aliases"]))
    project.land_parquet("t", pa.Table.from_pylist([secrets.flat(card=secrets.text())]))

    assert_nothing_leaks(project, secrets, accepted=1, rejected=3)


@pytest.mark.parametrize("format_version", [2, 3])
def test_debezium(project, format_version):
    secrets = Secrets()
    project.table("t", "debezium", schema=SCHEMA + NESTED, **LAYOUT, history=True, format_version=format_version)
    stays, goes, moves = secrets.nested(), secrets.nested(), secrets.nested()
    project.land("t", insert(stays, 1), insert(goes, 2), insert(moves, 3))
    project.run()
    fields = [field("id", "int64"), field("email", "string"), field("card", "int64"), field("ssn", "string")]
    fields[1]["default"] = secrets.text()
    project.land(
        "t",
        update(secrets.nested(email=stays["email"]), 4, before=stays),
        delete(goes, 5),
        update(secrets.nested(), 6, before=moves),
        with_schema(insert(secrets.flat(), 7), fields),
        *[update(row, 8, before=secrets.flat(email=row["email"])) for row in secrets.misfits()],
        delete(secrets.flat(email=secrets.text()), 9),
        event(secrets.text(), secrets.flat(), secrets.flat(), 10),
        insert(secrets.flat(), 11, lsn=secrets.text()),
        insert(secrets.text(), 12),
        json.dumps(update(secrets.nested(), 13, before=secrets.nested()))[:-30],
        insert(secrets.flat(), 14),
    )

    assert_nothing_leaks(project, secrets, accepted=9, rejected=10)
    assert project.value("SELECT count(*) FROM silver.t") == 4


def test_files_that_cannot_be_read(project):
    secrets = Secrets()
    project.table("t", schema=SCHEMA)
    project.land("t", secrets.flat())
    twice = secrets.text()
    files = {
        "no_header.csv": "".join(f"{line(secrets.flat())}\n" for _ in range(3)),
        "no_header_all_text.csv": "".join(f"{secrets.text()},{secrets.text()}\n" for _ in range(3)),
        "no_header_twice.csv": f"{twice},{twice}\n{secrets.text()},{secrets.text()}\n",
        "odd_separator.csv": f"id~email\n1~{secrets.text()}\n",
        "text.parquet": f"{secrets.text()} is no Parquet {secrets.text()}",
        "cut.csv.gz": gzip.compress(f"id,email\n1,{secrets.text()}\n".encode())[:-12] + b"\xff" * 12,
    }
    for name, content in files.items():
        project.write(f"landing/t/{name}", content)

    assert_nothing_leaks(project, secrets, accepted=1, rejected=0, expect=1)


def test_unclassified_columns(project):
    secrets = Secrets()
    known = [{"name": "id", "type": "long", "pii": "none"}, {"name": "home.city", "pii": "none"}]
    project.table("t", schema=known, require_classification=True)
    project.land("t", {"id": 1, "home": {"city": "Oslo"}}, secrets.flat(), {"home": {"street": secrets.text()}})
    project.land_csv("t", "id,email", f"2,{secrets.text()}")
    project.land_parquet("t", {"id": [3], "phone": [secrets.number()]})

    assert_nothing_leaks(project, secrets, accepted=1, rejected=4)


def test_renamed_column_is_protected_under_both_names(project):
    secrets = Secrets()
    project.table("t", "json", schema=[{"name": "mail", "pii": "tokenize"}])
    project.land("t", {"mail": secrets.text()})
    project.run()
    renamed = [{"name": "email", "renamed_from": "mail"}, {"name": "tax_id", "renamed_from": "ssn"}]
    project.table("t", "json", schema=[renamed[0] | {"pii": "tokenize"}, renamed[1] | {"pii": "drop"}])
    project.land("t", {"mail": secrets.text(), "ssn": secrets.text()}, {"email": secrets.text()})

    assert_nothing_leaks(project, secrets, accepted=3, rejected=0)


def test_column_that_bronze_has_takes_nothing_once_it_is_dropped(project):
    secrets = Secrets()
    project.table("t", "json", schema=[{"name": "card", "type": "long"}])
    project.run()
    for rule in ["tokenize", "drop", "drop"]:
        rules = {"card": "drop", "email": rule, "ssn": rule, "home.street": rule}
        project.table("t", "json", schema=[{"name": name, "pii": pii} for name, pii in rules.items()])
        project.land("t", secrets.flat(home={"street": secrets.text()}))
        project.run()

    assert_nothing_leaks(project, secrets, accepted=3, rejected=0)


def test_flattened_and_dms_changes(project):
    secrets = Secrets()
    project.table("t", "debezium", schema=SCHEMA, key=["email"])
    flattened = [secrets.flat(), secrets.flat(__deleted="true"), secrets.flat(__op=secrets.text())]
    project.land("t", *[{"__op": "c", "__lsn": 1} | row for row in flattened])
    project.table("u", "dms", schema=SCHEMA, key=["email"])
    project.land_csv("u", line(secrets.flat()), line(secrets.flat(id="x")), file="LOAD00000001.csv")
    changes = [f"{op},{line(secrets.flat())}" for op in ["I", "U", "D", secrets.text()]]
    project.land_csv("u", *changes, file="20240501-100000000.csv")
    metadata = {"record-type": "data", "operation": "update", "timestamp": "2024-05-01T10:00:00Z"}
    message = {"data": secrets.flat(), "before-image": secrets.flat(), "metadata": metadata}
    project.land("u", message, message | {"metadata": metadata | {"operation": secrets.text()}})

    assert_nothing_leaks(project, secrets, accepted=2, rejected=1)
    assert project.value("SELECT count(*) FROM quarantine.u") == 3


@pytest.mark.parametrize(
    ("row", "listed", "column", "hint"),
    [
        (lambda value: {"E-Mail": value}, {"name": "E-Mail", "type": "string"}, "E-Mail", "renamed_from"),
        (
            lambda value: {"to": [{"email": value}]},
            {"name": "to", "type": "list<struct<email: string>>"},
            "to.email",
            "none",
        ),
        (
            lambda value: insert({"email": value}, 1),
            {"name": "after", "type": "struct<email: string>"},
            "after.email",
            "source.format",
        ),
    ],
)
def test_listed_lookalike_of_a_secret_column_waits_for_its_own_pii(project, row, listed, column, hint):
    secrets = Secrets()
    project.table("t", "json", schema=[*SCHEMA, listed])
    project.land("t", row(secrets.text()))

    error = project.tarn("run", expect=2).stderr

    assert f"`{column}` looks like `email`" in error
    assert hint in error
    assert find_leaks(project, secrets.values, error) == {}
    project.table("t", "json", schema=[*SCHEMA, {"name": column, "pii": "tokenize"}])
    assert_nothing_leaks(project, secrets, accepted=1, rejected=0)
