"""Nothing that a person would call a secret column is stored in the clear, however it is spelled or wrapped."""

import json

from harness.debezium import insert
from harness.lake import column_types
from harness.leaks import find_leaks

SECRET = "Sb4f09c2e7d1a"
RULES = [
    {"name": "id"},
    {"name": "email", "type": "string", "pii": "tokenize", "renamed_from": ["mailbox"]},
    {"name": "prénom", "pii": "tokenize"},
    {"name": "card_number", "pii": "drop"},
    {"name": "home_addr.street", "pii": "tokenize"},
]


def land_all(project, rows, headers):
    """A table for each case, with the rows in JSON and in Parquet. Gives their names."""
    for n, row in enumerate(rows):
        project.land(f"j{n}", {"id": 1} | row)
        project.land_parquet(f"p{n}", {name: [value] for name, value in ({"id": 1} | row).items()})
    for n, header in enumerate(headers):
        project.land_csv(f"c{n}", f"{header},id", f"{SECRET},1")
    names = [f"{kind}{n}" for kind, cases in {"j": rows, "p": rows, "c": headers}.items() for n in range(len(cases))]
    for name in names:
        project.table(name, schema=RULES)
    return names


def counts(project, names):
    report = project.run("--stage", "bronze")
    assert find_leaks(project, [SECRET], json.dumps(report.steps)) == {}
    steps = {name: report.steps[f"bronze.{name}"] for name in names}
    return {name: (step["rows_written"], step["rows_quarantined"]) for name, step in steps.items()}


def test_rules_go_by_the_words_of_a_name(project):
    rows = [{"email ": SECRET, "Card Number": SECRET, "PRÉNOM": SECRET}, {"Home Addr": [{" Street\u00a0": SECRET}]}]
    headers = ["Email\u00a0", '"Card\nNumber"', "PRE\u0301NOM", '\ufeff\ufeff"email"']
    names = land_all(project, rows, headers)

    assert counts(project, names) == dict.fromkeys(names, (1, 0))
    assert project.value("SELECT email FROM bronze.c0") == project.value('SELECT "email " FROM bronze.j0')


def test_new_field_named_like_a_secret_waits_for_its_own_pii(project):
    rows = [{"data": [{"id": 2, "email": SECRET}]}, {"user": {"cardNumber": SECRET}}, {"Mailbox ": SECRET}]
    names = [*land_all(project, rows, ["E-Mail:", "Street", "home_addr_street"]), "events"]
    project.table("events", schema=RULES)
    project.land("events", insert({"email": SECRET}, 1))

    assert counts(project, names) == dict.fromkeys(names, (0, 1))
    assert project.value("SELECT reason FROM quarantine.j0") == (
        "new field `data.email` is named like a secret one: give it `pii: none`, `tokenize` or `drop`"
    )

    project.table("j0", schema=[*RULES, {"name": "data.email", "pii": "tokenize"}])
    project.tarn("quarantine", "replay", "j0")
    assert project.value("SELECT data[1].email FROM bronze.j0").startswith("tk1_")


def test_parquet_struct_with_other_fields_does_not_bring_the_secret_in(project):
    names = land_all(project, [{"user": {"age": 3, "more": {"email": SECRET}}}], [])

    assert counts(project, names) == dict.fromkeys(names, (0, 1))
    assert "email" not in column_types(project, "bronze.p0").get("user", "")


def test_fragment_of_a_broken_row_is_no_clear_row(project):
    project.table("t", schema=RULES)
    project.land("t", {"id": 0}, '{"id":1,"home_addr":[', {"street": SECRET}, ",oops]}", {"id": 2})

    assert counts(project, ["t"]) == {"t": (2, 3)}


def test_header_that_would_misplace_a_secret_refuses_the_file(project):
    project.table("twice", schema=RULES)
    project.land_csv("twice", "id,card_number,Card Number", f"1,{SECRET},{SECRET}")
    project.table("joined", schema=RULES)
    project.land_csv("joined", "id,email,name", "1,x,a", "\ufeffID,name,Email", f"2,b,{SECRET}")

    result = project.tarn("run", expect=1)

    told = result.stdout + result.stderr
    assert "column 3 in another spelling" in told
    assert "line 3 repeats the header in another order" in told
    assert find_leaks(project, [SECRET], told) == {}


def test_later_header_with_other_names_refuses_the_file(project):
    exports = {
        "renamed": ("id,phone,email", f"2,5,{SECRET}"),
        "one_name": ("customer,town,E-Mail", f"2,b,{SECRET}"),
        "earlier_name": ("customer,town,mailbox", f"2,b,{SECRET}"),
        "other_secret": ("no,town,Card Number", f"2,b,{SECRET}"),
        "only_the_key": ("id,town,contact", f"2,b,{SECRET}"),
        "unnamed": (",town,email", f"2,b,{SECRET}"),
        "wider": ("no,town,email,note", f"2,b,{SECRET}"),
        "semicolons": ("no;email", f"2,5,0;{SECRET}"),
    }
    for name, lines in exports.items():
        project.table(name, schema=RULES)
        project.land_csv(name, "id,email,name", "1,x,a", *lines)
    project.table("channels", schema=RULES)
    project.land_csv("channels", "id,email,channel", f"1,{SECRET},email", "2,,email")

    result = project.tarn("run", "--stage", "bronze", expect=1)

    told = result.stdout + result.stderr
    assert told.count("line 3 repeats the header in another order or with other names") >= len(exports)
    assert find_leaks(project, [SECRET], told) == {}
    assert project.rows("SELECT channel FROM bronze.channels") == [("email",), ("email",)]
