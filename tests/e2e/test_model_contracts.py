"""A model's `schema`: what its SQL must give, and what its readers keep."""

import pytest

from harness.lake import column_types, columns, metadata, schema

ID = {"name": "id", "type": "long", "required": True}
AMOUNT = {"name": "amount", "type": "int"}
READERS = [
    "affects the model gold.middle, owned by ops@example.com",
    "affects the model gold.top",
    "affects the exposure board (dashboard), owned by Ada <ada@example.com>",
]


@pytest.fixture(params=["table", "view"])
def kind(request):
    return request.param


@pytest.fixture
def shop(project):
    owner = {"name": "Ada", "email": "ada@example.com"}
    board = {"name": "board", "type": "dashboard", "owner": owner, "depends_on": ["ref('top')"]}
    project.configure(exposures=[board, {"name": "unrelated", "depends_on": ["gold.apart"]}])
    project.table("orders", key=["id"], schema=columns(id="long", amount="int"))
    project.land("orders", {"id": 1, "amount": 10})
    project.model("m", "SELECT id, amount FROM silver.orders")
    project.model("middle", "SELECT count(*) AS n FROM gold.m", owner="ops@example.com")
    project.model("top", "FROM gold.middle")
    project.model("apart", "SELECT 1 AS n")
    return project


def test_declared_columns_get_their_types_and_descriptions(project, kind):
    sql = """SELECT sum(n) AS Total, 1 AS order, 1.5 AS price, DATE '2026-01-02' AS at, [1] AS l, 'x' AS more
             FROM range(4) t(n)"""
    project.model("m", sql, materialized=kind)
    project.run()
    total = {"name": "total", "type": "decimal(12,0)", "required": True, "description": "Sum", "tags": {"unit": "eur"}}
    others = columns(order="long", price="decimal(10,2)", at="timestamp", l="list<long>")
    project.model("m", sql, materialized=kind, schema=[total, *others])
    project.run("--allow-breaking")

    assert [row[:2] for row in project.rows("DESCRIBE gold.m")] == [
        ("total", "DECIMAL(12,0)"),
        ("order", "BIGINT"),
        ("price", "DECIMAL(10,2)"),
        ("at", "TIMESTAMP"),
        ("l", "BIGINT[]"),
        ("more", "VARCHAR"),
    ]
    assert project.rows("SELECT total, price, l FROM gold.m") == [(6, 1.5, [1])]
    stored = metadata(project, "gold.m")
    first = stored["schemas"][-1]["fields"][0]
    assert (first["required"], first["doc"]) == (True, "Sum")
    assert stored["properties"]["tarn.column-tag.total.unit"] == "eur"


def test_a_column_may_become_required_and_then_takes_no_null(shop):
    shop.run()
    shop.model("m", "SELECT id, amount FROM silver.orders", schema=[ID, AMOUNT | {"required": True}])
    shop.run()
    assert [field["required"] for field in schema(shop, "gold.m")["fields"]] == [True, True]
    shop.land("orders", {"id": 2})
    assert "amount is required" in shop.run(expect=1).steps["gold.m"]["error"]
    assert shop.value("SELECT count(*) FROM gold.m") == 1


def test_a_cast_never_changes_a_value(project):
    project.model("m", "SELECT 3000000000 AS n", schema=columns(n="int"))
    assert "column n" in project.tarn("run", expect=1).stderr


def test_constraints_are_checks(project, kind):
    number = {"name": "n", "type": "long", "constraints": {"min": 1, "exclusive_max": 9, "one_of": [0, 1]}}
    text = {"name": "s", "type": "string", "constraints": {"pattern": "it's", "max_length": 3}}
    project.model("m", "SELECT n, 'it''s' AS s FROM range(2) t(n)", materialized=kind, schema=[number, text])
    checks = project.run(expect=3).steps["gold.m"]["checks"]
    assert len(checks) == 5
    assert {check["name"] for check in checks if check["outcome"] != "pass"} == {"min(n)", "max_length(s)"}


def test_sql_that_breaks_the_contract_is_refused_whatever_the_flags(shop, kind):
    shop.model("m", "SELECT amount / 3 AS amount FROM silver.orders", materialized=kind, schema=[ID, AMOUNT])
    error = shop.run("--allow-breaking", expect=2).steps["gold.m"]["error"]
    assert all(line in error for line in ["no column `id`", "`amount` is double, not int", *READERS])


@pytest.mark.parametrize(
    ("select", "declared", "change"),
    [
        ("id, amount AS total", [ID, {"name": "total"}], "`amount` is dropped or renamed"),
        ("id, amount::TEXT AS amount", [ID, AMOUNT | {"type": "string"}], "`amount` changes from int to string"),
        ("id, amount", [ID | {"required": False}, AMOUNT], "`id` is no longer required"),
        ("id", [], "`amount` is dropped or renamed"),
    ],
)
def test_a_break_needs_the_flag_and_is_audited(shop, kind, select, declared, change):
    shop.model("m", "SELECT id, amount FROM silver.orders", materialized=kind, schema=[ID, AMOUNT])
    shop.run()
    published = metadata(shop, "gold.m")
    shop.model("m", f"SELECT {select} FROM silver.orders", materialized=kind, schema=declared)
    shop.model("apart", "SELECT 2 AS n")

    plan = shop.tarn("plan", expect=2).stderr
    assert all(line in plan for line in [change, *READERS, "--allow-breaking"])
    assert "unrelated" not in plan
    statuses = shop.run(expect=2).statuses
    assert [statuses[f"gold.{name}"] for name in ("m", "top", "apart")] == ["failed", "skipped", "done"]
    assert metadata(shop, "gold.m") == published

    shop.run("--allow-breaking")
    [(action, table, changes)] = shop.rows("SELECT action, table_name, details['changes'] FROM ops.audit")
    assert (action, table) == ("allow-breaking", "gold.m")
    assert change in changes


def test_additions_promotions_and_switches_keep_the_contract(shop):
    shop.model("m", "SELECT id, amount, 1 AS undeclared FROM silver.orders", schema=[ID, AMOUNT])
    shop.run()
    wider = [ID, AMOUNT | {"type": "long"}, {"name": "added"}]
    shop.model("m", "SELECT 1 AS added, amount, id FROM silver.orders", materialized="view", schema=wider)
    shop.run()
    shop.model("m", "SELECT amount, id FROM silver.orders", schema=wider[:2])
    assert "`added` is dropped" in shop.tarn("run", expect=2).stderr
    shop.model("m", "SELECT 1 AS added, amount, id FROM silver.orders", schema=wider)
    shop.run()
    assert column_types(shop, "gold.m") == {"added": "int", "amount": "long", "id": "long"}


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ({"name": "total", "type": "int", "renamed_from": ["amount"]}, "`amount` is renamed to `total`"),
        ({"name": "amount", "type": "string"}, "`amount` changes from int to string"),
    ],
)
def test_a_plan_names_the_readers_of_a_source_column_that_changes(shop, column, change):
    shop.model("m", "SELECT id FROM silver.orders")
    shop.run()
    shop.table("orders", key=["id"], schema=[{"name": "id", "type": "long"}, column])
    plan = shop.tarn("plan").stdout
    assert all(line in plan for line in [f"a breaking change: {change}", "affects the model gold.m\n", *READERS])
