"""Tables that take their contract from an Open Data Contract Standard file."""

import json

import yaml

from harness.lake import column_types
from harness.people import checked, load_people, verdicts


def warnings_of(project):
    return json.loads(project.tarn("validate", "--json").stdout)["warnings"]


def test_a_contracts_rules_hold_the_rows(project):
    def text(name, **options):
        return {"name": name, "logicalType": "string", "logicalTypeOptions": options}

    properties = [
        {"name": "id", "logicalType": "integer", "primaryKey": True, "logicalTypeOptions": {"exclusiveMinimum": 0}},
        text("country", minLength=2, maxLength=2) | {"required": True},
        text("account", pattern="^ACC[0-9]"),
        {"name": "share", "logicalType": "number", "logicalTypeOptions": {"exclusiveMaximum": 1}},
    ]
    contract = {"apiVersion": "v3.1.0", "kind": "DataContract", "schema": [{"name": "t", "properties": properties}]}
    project.write("t.odcs.yaml", yaml.safe_dump(contract))
    project.table("t", contract="t.odcs.yaml")
    good = {"id": 1, "country": "ÖÉ", "account": "ACC1-x", "share": 0.5}
    faults = [{"id": 0}, {"country": "D"}, {"country": "DEU"}, {"country": None}, {"account": "xACC1"}, {"share": 1}]
    project.land("t", good | {"share": 0}, good, *(good | fault for fault in faults))

    assert warnings_of(project) == []
    project.run()

    assert project.sql("SELECT id, country, account, share FROM silver.t") == [good]
    rejected = project.rows("SELECT column_name FROM quarantine.t ORDER BY line")
    assert rejected == [(column,) for fault in faults for column in fault]


def test_every_object_of_every_public_example_is_a_valid_table(project, public_data):
    examples = sorted((public_data / "odcs/examples").rglob("*.odcs.yaml"))
    assert len(examples) == 18
    for number, file in enumerate(examples):
        objects = yaml.load(file.read_text(), yaml.CSafeLoader).get("schema") or []
        project.table(f"t{number}", contract={"path": str(file)} | ({"object": objects[0]["name"]} if objects else {}))
        for index, entry in enumerate(objects[1:]):
            project.table(f"t{number}_{index}", contract={"path": str(file), "object": entry["name"]})

    warnings = warnings_of(project)

    unenforced = {warning.split(":")[0] for warning in warnings if "`quality`" in warning}
    assert unenforced == {str(public_data / "odcs/examples/quality/column-custom.odcs.yaml")}
    assert not [warning for warning in warnings if "no such key" in warning]


def test_the_public_example_of_all_types(project, public_data):
    project.table("t", contract=str(public_data / "odcs/examples/data-types/all-data-types.odcs.yaml"))
    row = {
        "account_id": "ACC12345678",
        "txn_ref_date": "2020-01-02",
        "txn_timestamp": "2020-06-01 10:00:00",
        "txn_timestamp_tz": "2020-01-01 00:00:00+10:00",
        "txn_time": "10:00:00",
        "amount": 1.5,
        "age": 99,
        "is_open": True,
        "latest_txns": [1],
        "customer_details": {"num_children": 1},
    }
    faults = [
        {"account_id": "ACC1234567x"},
        {"txn_ref_date": "2020-01-01"},
        {"txn_timestamp_tz": "2019-12-31 23:59:59+10:00"},
        {"amount": -1},
        {"age": 100},
    ]
    project.land("t", row, *(row | fault for fault in faults))

    project.run()

    types = column_types(project, "silver.t")
    assert [types[name] for name in list(row)[:8]] == [
        *("string", "date", "timestamp", "timestamptz", "time", "double", "long", "boolean")
    ]
    assert project.value("SELECT count(*) FROM silver.t") == 1
    rejected = project.rows("SELECT column_name FROM quarantine.t ORDER BY line")
    assert rejected == [(column,) for fault in faults for column in fault]
    told = "\n".join(warnings_of(project))
    for rule in ("defaultTimezone", "maxItems", "uniqueItems", "required", "maxProperties"):
        assert f"`{rule}` of" in told


def test_quality_rules_are_checks(project):
    load_people(project)
    project.write(
        "people.odcs.yaml",
        """
apiVersion: v3.1.0
kind: DataContract
schema:
  - name: staff
    quality:
      - {metric: rowCount, mustBeBetween: [5, 6], severity: warning}
      - {metric: duplicateValues, arguments: {properties: [id, years]}, mustBe: 0}
      - {type: sql, query: "SELECT max(id) = 4 FROM staff;", mustBe: true}
    properties:
      - name: years
        physicalName: age
        quality:
          - {metric: nullValues, unit: percent, mustBeLessThan: 20}
          - {metric: missingValues, arguments: {missingValues: [null, N/A, 17]}, mustBeLessOrEqualTo: 2}
          - {metric: duplicateValues, mustBe: 0}
          - {type: sql, query: "SELECT min({property}) FROM {object}", mustBeGreaterThan: 17}
      - name: country
        quality:
          - {metric: invalidValues, arguments: {validValues: [DE, FR]}, mustBe: 0}
          - {metric: invalidValues, arguments: {pattern: "^[A-Z]{2}$"}, mustBe: 0}
""",
    )
    project.table("people", contract="people.odcs.yaml")

    results = verdicts(checked(project, "people"))

    assert results[:3] == [("warn", 5), ("pass", 0), ("pass", 1)]
    assert results[3:] == [("fail", 20), ("pass", 2), ("fail", 1), ("fail", 17), ("fail", 1), ("pass", 0)]


def test_a_misspelt_quality_metric_is_an_error(project):
    contract = "apiVersion: v3.1.0\nkind: DataContract\nschema:\n  - name: t\n    quality: [{metric: rowCont}]\n"
    project.write("t.odcs.yaml", contract)
    project.table("t", contract="t.odcs.yaml")

    assert "t.odcs.yaml:5: `quality` of `t` is not enforced" in project.tarn("validate", expect=2).stderr
