"""SodaCL's meaning, on data. The values of SODA_CASES are those that Soda Core 3.5.6 gives on DuckDB."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness.project import Project, Row

COLUMNS = ("id", "country", "amount", "qty", "price", "customer", "region")
ORDERS = [
    (1, "DE", 10.0, 1, "1,50", 1, "north"),
    (2, "DE", 20.0, 2, " 2.5 ", 1, "north"),
    (2, "FR", 30.5, 3, "x", 2, "south"),
    (2, "n/a", -5.0, 0, "-4", 3, None),
    (5, None, None, 2, None, None, None),
    (5, "", 40.0, 1, "7", 2, "north"),
    (None, "USA", 999.0, None, "10", 1, None),
]
CUSTOMERS = [(1, "north"), (2, "south")]

DECLARATIONS = {
    "variables": {"LEAST": "2"},
    "filter orders [big]": {"where": "amount >= 20"},
    "filter customers [first]": {"where": "id = 1"},
    "configurations for orders": {"missing values for region": ["south"]},
}

# A line, its keys, the value and the outcome.
Case = tuple[str, Row, float, str]

SODA_CASES: dict[str, list[Case]] = {
    "orders": [
        ("row_count = 7", {}, 7, "pass"),
        ("row_count != 7", {}, 7, "fail"),
        ("row_count > ${LEAST}", {}, 7, "pass"),
        ("row_count between 1 and 7", {}, 7, "pass"),
        ("row_count between 1 and 7)", {}, 7, "fail"),
        ("row_count between (7 and 9]", {}, 7, "fail"),
        ("row_count not between [7 and 9]", {}, 7, "fail"),
        ("row_count not between (7 and 9)", {}, 7, "pass"),
        ("row_count", {"warn": "when > 5", "fail": "when > 7"}, 7, "warn"),
        ("row_count", {"warn": "when > 5", "fail": "when not between 1 and 6"}, 7, "fail"),
        ("row_count = 2", {"filter": "country = 'DE'"}, 2, "pass"),
        ("missing_count(country) = 0", {}, 1, "fail"),
        ("missing_count(country) = 3", {"missing values": ["n/a", ""]}, 3, "pass"),
        ("missing_count(country) = 0", {"missing regex": "/"}, 2, "fail"),
        ("missing_count(price) = 0", {"missing format": "negative integer"}, 2, "fail"),
        ("missing_count(region) = 4", {}, 4, "pass"),
        ("missing_percent(country) = 14.29%", {}, 14.29, "pass"),
        ("missing_percent(country) < 14.29", {}, 14.29, "fail"),
        ("missing_percent(country) < 50 %", {"filter": "id = 5"}, 50, "fail"),
        ("missing_percent(country) = 0", {"filter": "id = 99"}, 0, "pass"),
        ("invalid_count(country) = 0", {"valid values": ["DE", "FR"]}, 3, "fail"),
        ("invalid_count(country) = 0", {"valid values": ["DE", "FR"], "missing values": ["n/a"]}, 2, "fail"),
        ("invalid_count(country) = 0", {"valid length": 2, "include null": True}, 4, "fail"),
        ("invalid_count(country) = 0", {"valid min length": 1, "valid max length": 2}, 3, "fail"),
        ("invalid_count(country) = 0", {"valid regex": "[A-Z]{2}"}, 2, "fail"),
        ("invalid_count(country) = 0", {"invalid regex": "^U", "invalid values": ["FR"]}, 2, "fail"),
        ("invalid_count(qty) = 0", {"valid min": 0.4, "valid max": 2.6}, 2, "fail"),
        ("invalid_count(qty) = 0", {"valid values": [1, 2.5]}, 4, "fail"),
        ("invalid_count(price) = 0", {"valid format": "decimal point"}, 2, "fail"),
        ("invalid_count(price) = 0", {"valid format": "decimal", "valid min": 2}, 3, "fail"),
        ("invalid_count(price) = 0", {"invalid format": "integer"}, 3, "fail"),
        ("invalid_percent(country) < 50%", {"valid values": ["DE", "FR"]}, 42.86, "pass"),
        ("valid_count(country) = 3", {"valid values": ["DE", "FR"]}, 3, "pass"),
        ("duplicate_count(id) = 0", {}, 2, "fail"),
        ("duplicate_count(customer, region) = 0", {}, 1, "fail"),
        ("duplicate_percent(id) < 30%", {}, 28.57, "pass"),
        ("min(amount) >= -5", {}, -5, "pass"),
        ("max(amount) < 100", {}, 999, "fail"),
        ("max(amount) < 100", {"missing values": [999]}, 40, "pass"),
        ("avg(amount) > 0", {"valid min": 0, "valid max": 100}, 25.125, "pass"),
        ("sum(amount) = 30", {"filter": "country = 'DE'"}, 30, "pass"),
        ("sum(price) = 17", {"valid format": "decimal"}, 17, "pass"),
        ("stddev(qty) > 1", {}, 1.049, "pass"),
        ("stddev_pop(qty) > 1", {}, 0.957, "fail"),
        ("variance(qty) > 1", {}, 1.1, "pass"),
        ("percentile(amount, 0.5) = 20", {}, 20, "pass"),
        ("min_length(country) > 0", {}, 0, "fail"),
        ("max_length(country) = 3", {}, 3, "pass"),
        ("avg_length(country) = 2", {}, 2, "pass"),
        ("spread < 3", {"spread expression": "max(qty) - min(qty)"}, 3, "fail"),
        ("known = 5", {"known query": "SELECT count(*) FROM orders o JOIN customers c ON customer = c.id;"}, 5, "pass"),
        ("own = 1", {"own query": "WITH orders AS (SELECT 1) SELECT count(*) FROM orders -- mine"}, 1, "pass"),
        ("failed rows", {"fail condition": "amount < 15"}, 2, "fail"),
        ("failed rows", {"fail condition": "amount < 25", "warn": "when > 0", "fail": "when > 3"}, 3, "warn"),
        ("failed rows", {"fail query": "SELECT orders.id FROM customers, orders WHERE qty = 3"}, 2, "fail"),
        ("values in (customer) must exist in customers (id)", {}, 1, "fail"),
        ("values in (customer, region) must exist in customers (id, region)", {}, 3, "fail"),
        ("values in customer must not exist in customers id", {}, 5, "fail"),
        ("row_count same as customers", {}, 5, "fail"),
        ("row_count same as customers [first]", {}, 6, "fail"),
    ],
    "orders [big]": [
        ("row_count = 4", {}, 4, "pass"),
        ("missing_percent(id) = 25", {}, 25, "pass"),
        ("duplicate_count(id) = 1", {}, 1, "pass"),
        ("sum(qty) = 5", {"filter": "id = 2"}, 5, "pass"),
        ("values in (customer) must exist in customers (id)", {}, 0, "pass"),
        ("whole = 7", {"whole query": "SELECT count(*) FROM orders"}, 7, "pass"),
    ],
}

# Texts that have the format, and texts that lack it.
FORMATS = {
    "integer": (["1", " - 12 ", "+0"], ["1.0", "", "1 2"]),
    "negative integer": (["-1", "00"], ["1", "+0"]),
    "positive decimal comma": (["1,5", ",5", "+3"], ["1.5", "-1", "1,"]),
    "negative percentage": (["-1.5%", "0,0 %"], ["1%", "-1"]),
    "money point": (["1,000.50 USD", "-3eur"], ["1000.50 USD", "1.50", "1 Usd"]),
    "date us": (["12/31/2024", "1-2-24"], ["31/12/2024"]),
    "date eu": (["31.12.2024"], ["12/31/2024"]),
    "date inverse": (["2024-12-31"], ["2024-13-01"]),
    "date iso 8601": (["2024-12-31", "20241231T235959Z", "2024-W52-2", "2024-12-31 10:00:00.5+01:00"], ["2024-12"]),
    "time 24h": (["23:59", "0:0:1.5"], ["24:00"]),
    "time 12h nosec": (["12:30"], ["13:30", "12:30:00"]),
    "timestamp 24h": (["23:59:59"], ["23:59"]),
    "uuid": (["123e4567-E89B-12d3-a456-426614174000"], ["123e4567e89b12d3a456426614174000"]),
    "ip address": (["10.0.0.1"], ["10.0.0"]),
    "ipv6 address": (["::", "::1", "1:2:3:4:5:6:7:8", "fe80::1%eth0", "::ffff:1.2.3.4"], ["1::2::3", "1:2:3:4:5:6:7"]),
    "email": (["é.a+b@example.org"], ["a@example", "a b@example.org"]),
    "phone number": (["+1 (555) 123-4567", "123.4567"], ["5551234567"]),
    "credit card number": (["4111111111111111", "4111 1111 1111 1111"], ["4111"]),
}


def name_of(line: str, keys: Row) -> str:
    return f"{line} {keys}".replace("$", "")


def listed(cases: list[Case]) -> list[Row]:
    return [{line: {**keys, "name": name_of(line, keys)}} for line, keys, _, _ in cases]


def check(project: Project, document: Row | str, *args: str, expect: int = 3) -> dict[str, Row]:
    """The results of a file's checks, by name."""
    text = document if isinstance(document, str) else yaml.safe_dump(document, sort_keys=False)
    file = project.write("soda.yml", text)
    report = json.loads(project.tarn("check", *args, "--file", file, "--json", expect=expect).stdout)
    return {result["name"]: result for step in report["steps"] for result in step["checks"]}


def assert_cases(results: dict[str, Row], cases: list[Case]) -> None:
    assert {name: (result["value"], result["outcome"]) for name, result in results.items()} == {
        name_of(line, keys): (pytest.approx(value, abs=0.005), outcome) for line, keys, value, outcome in cases
    }


@pytest.fixture
def shop(project: Project) -> Project:
    project.table("orders")
    project.table("customers")
    project.land("orders", *(dict(zip(COLUMNS, row, strict=True)) for row in ORDERS))
    project.land("customers", *({"id": key, "region": region} for key, region in CUSTOMERS))
    project.run()
    return project


def test_values_and_outcomes_are_sodas(shop: Project) -> None:
    for dataset, cases in SODA_CASES.items():
        results = check(
            shop, {**DECLARATIONS, f"checks for {dataset}": listed(cases)}, expect=0 if "[" in dataset else 3
        )
        assert_cases(results, cases)


def test_formats(project: Project) -> None:
    project.table("texts", schema=[{"name": "text", "type": "string"}])
    rows = [
        {"format": name, "text": text, "good": texts is good}
        for name, (good, bad) in FORMATS.items()
        for texts in (good, bad)
        for text in texts
    ]
    project.land("texts", *rows)
    project.run()
    cases: list[Case] = []
    for name, (_, bad) in FORMATS.items():
        for condition, count in (("good", 0), ("NOT good", len(bad))):
            keys = {"valid format": name, "filter": f"format = '{name}' AND {condition}"}
            cases.append((f"invalid_count(text) = {count}", keys, count, "pass"))
    assert_cases(check(project, {"checks for texts": listed(cases)}, expect=0), cases)


def test_reconciliation_as_a_section_and_as_a_check(shop: Project) -> None:
    queries = {"source query": "SELECT max(id) FROM customers", "target query": "SELECT max(id) FROM orders"}
    section: list[Case] = [
        ("row_count diff = 0", {}, 1, "fail"),
        ("row_count", {"warn": "when diff > 10%", "fail": "when diff > 50%"}, 50, "warn"),
        ("sum(id) diff <= 3", {}, 3, "pass"),
        ("sum(id) diff < 1", {"filter": "id = 2"}, 4, "fail"),
        ("missing_count(region) diff = 1", {}, 1, "pass"),
        ("duplicate_count(id) diff = 0", {}, 1, "fail"),
        ("highest diff < 200%", queries, 150, "pass"),
    ]
    own: list[Case] = [
        ("sum(qty) diff = 200%", {"source": "customers", "source metric": "sum(id)"}, 200, "pass"),
        ("row_count diff = 0", {"source": {"dataset": "silver.customers", "filter": "id > 1"}}, 6, "fail"),
        ("completeness >= 99.9%", {}, 100, "pass"),
    ]
    datasets = {"source": {"dataset": "customers"}, "target": {"dataset": "orders", "filter": "id = 2"}}
    document = {
        "reconciliation nightly": {"label": "Nightly", "datasets": datasets, "checks": listed(section)},
        "checks for orders": listed(own),
    }
    assert_cases(check(shop, document), section + own)


def test_schema_and_each_dataset(shop: Project) -> None:
    results = check(
        shop,
        """
for each dataset D:
  datasets: ["%s", exclude c%]
  checks:
    - schema:
        name: ${D} has its columns
        fail:
          when required column missing: [ID, country]
          when wrong column type: {id: bigint, country: character varying, amount: double}
          when wrong column index: {country: 1}
        warn:
          when forbidden column present: ["c%", ssn]
checks for customers:
  - schema:
      fail: {when mismatching columns: {id: varchar}}
""",
    )
    assert {name: (result["outcome"], result["value"]) for name, result in results.items()} == {
        "orders has its columns": ("pass", 0),
        "orders has its columns (warn)": ("warn", 2),
        "schema": ("fail", 2),
    }


def test_freshness_fields_and_odd_names(project: Project) -> None:
    project.table("events", schema=[{"name": "at", "type": "timestamptz"}])
    at = (datetime.now(UTC) - timedelta(hours=30)).isoformat()
    project.land("events", {"at": at, 'Unit "Price"': "it's", "address": {"city": None}}, {"address": {"city": "Ulm"}})
    project.run()
    checks: list[Any] = [
        "freshness(at) < 1d12h",
        {"freshness(at)": {"warn": "when > 1d", "fail": "when > 2d"}},
        "missing_count(address.city) = 0",
        {'invalid_count("Unit ""Price""") = 0': {"valid values": ["it's"]}},
    ]
    results = check(project, {"checks": checks}, "events")
    assert [result["outcome"] for result in results.values()] == ["pass", "warn", "fail", "pass"]


def test_a_query_with_a_bare_name_sees_the_staged_rows(project: Project) -> None:
    project.table("orders", checks=[{"failed rows": {"fail query": "SELECT * FROM orders WHERE amount < 0"}}])
    project.land("orders", {"amount": 1})
    project.run()
    project.land("orders", {"amount": -1})
    project.run(expect=3)
    assert project.rows("SELECT amount FROM silver.orders") == [(1,)]


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("batch-data-pipeline/checks.yml", 20),
        ("flink-and-iceberg/checks.yml", 20),
        ("soda-core-v3/example_checks.yml", 1),
        ("soda-github-action/checks_fail.yaml", 10),
        ("soda-github-action/checks_pass.yaml", 6),
        ("soda-github-action/checks_warn.yaml", 1),
        ("soda-github-action/checks_error.yaml", None),
    ],
)
def test_public_files_load_or_name_the_line(project: Project, public_data: Path, file: str, count: int | None) -> None:
    text = (public_data / "sodacl" / file).read_text()
    for table in ["dim_organization", *(header.split()[-1] for header in yaml.safe_load(text))]:
        project.table(table)
    project.write("checks/soda.yml", text)
    if count is None:
        assert "checks/soda.yml:2: `aaaaaaa`: tarn knows no such metric" in project.tarn("validate", expect=2).stderr
    else:
        assert f" {count} check" in project.tarn("validate").stdout
