"""`tarn lineage` and `ops.lineage`."""

import json
import shutil

import pytest

REVENUE = """
WITH paid AS (SELECT * FROM silver.orders WHERE status = 'paid')
SELECT address.city, sum(amount) AS total, count(*) AS n, min(email) AS contact FROM paid GROUP BY ALL
"""


def order(order_id, **cells):
    address = {"city": "Oslo", "street": "Storgata 1"}
    return {"id": order_id, "amt": 5, "status": "paid", "email": "a@example.com", "address": address, **cells}


@pytest.fixture
def shop(project):
    project.configure(exposures=[{"name": "board", "type": "dashboard", "depends_on": ["ref('report')"]}])
    schema = [{"name": "amount", "type": "long", "renamed_from": ["amt"]}, {"name": "email", "pii": "tokenize"}]
    project.table("orders", key=["id"], history=True, schema=schema)
    project.model("revenue", REVENUE)
    project.model("report", "SELECT city, total * 2 AS twice, contact FROM gold.revenue")
    project.land("orders", order(1))
    return project


def tree(project, *args):
    return project.tarn("lineage", *args).stdout.splitlines()


def edges(project, *args):
    graph = json.loads(project.tarn("lineage", "--json", *args).stdout)
    assert {end for edge in graph["edges"] for end in (edge["from"], edge["to"])} <= {n["id"] for n in graph["nodes"]}
    return {(edge["from"], edge["to"], *edge["kinds"]) for edge in graph["edges"]}


def test_tables_are_walked_before_anything_is_built(shop):
    shop.model("versions", "FROM silver.orders_history")
    assert tree(shop, "report") == [
        "gold.report",
        "└─ gold.revenue",
        "   └─ silver.orders",
        "      └─ bronze.orders",
        "         └─ landing/orders",
    ]
    assert tree(shop, "bronze.orders", "--downstream") == [
        "bronze.orders",
        "├─ silver.orders",
        "│  └─ gold.revenue",
        "│     └─ gold.report",
        "│        └─ exposure board  (dashboard)",
        "└─ silver.orders_history",
        "   └─ gold.versions",
    ]
    assert "until silver.orders is built" in shop.tarn("lineage", "gold.revenue.total", expect=2).stderr
    assert "until silver.orders is built" in tree(shop, "orders.amount", "--downstream")[1]


def test_a_column_is_walked_to_its_source_and_to_its_exposures(shop):
    shop.run()
    assert tree(shop, "GOLD.report.Twice") == [
        "gold.report.twice",
        "└─ gold.revenue.total  [transformation]",
        "   │  filter: silver.orders.status",
        "   │  group_by: silver.orders.address.city",
        "   └─ silver.orders.amount  [aggregation]",
        "      └─ bronze.orders.amount  [identity]  (renamed from amt)",
        "         ├─ landing/orders: amount  [identity]",
        "         └─ landing/orders: amt  [identity]",
    ]
    assert tree(shop, "report.contact")[-2:] == [
        "      └─ bronze.orders.email  [identity]  (tokenized)",
        "         └─ landing/orders: email  [transformation]",
    ]
    assert ("landing/orders: address.city", "bronze.orders.address.city", "identity") in edges(shop, "report.city")
    assert tree(shop, "revenue.n")[0] == "gold.revenue.n  (from no column)"
    assert tree(shop, "silver.orders_history._valid_to") == [
        "silver.orders_history._valid_to  (added by tarn)",
        "└─ bronze.orders._event_time  [transformation]  (added by tarn)",
    ]
    assert edges(shop, "orders.amount", "--downstream") == {
        ("silver.orders.amount", "gold.revenue.total", "aggregation"),
        ("gold.revenue.total", "gold.report.twice", "transformation"),
        ("gold.report.twice", "exposure board"),
    }
    assert edges(shop, "orders.status", "--downstream") == {
        ("silver.orders.status", "gold.revenue", "filter"),
        ("gold.revenue", "gold.report"),
        ("gold.report", "exposure board"),
    }
    assert "`gold.revenue.total`?" in shop.tarn("lineage", "gold.revenue.totl", expect=2).stderr


@pytest.mark.parametrize("name", ["gold.revnue", "gold.revnue.total"])
def test_an_unknown_table_gets_the_nearest(shop, name):
    assert "did you mean `gold.revenue`?" in shop.tarn("lineage", name, expect=2).stderr


def test_each_side_of_many_diamonds_is_shown_once(project):
    project.model("m0", "SELECT 1 AS x")
    for level in range(1, 31):
        for side in "ab":
            project.model(f"{side}{level}", f"FROM gold.m{level - 1}")
        project.model(f"m{level}", f"FROM gold.a{level} UNION FROM gold.b{level}")
    lines = tree(project, "m30")
    assert len(lines) == 1 + 4 * 30
    assert sum("(see above)" in line for line in lines) == 29


def test_ops_lineage_ties_each_published_snapshot_to_those_it_read(shop):
    first = shop.run()
    shop.run()
    shop.land("orders", order(2), order(3, amt="many"))
    second = shop.run()

    rows = shop.sql("FROM ops.lineage")
    assert {row["run_id"] for row in rows} == {first.run_id, second.run_id}
    last = {row["table_name"]: row for row in rows if row["run_id"] == second.run_id}
    assert {table: row["input_table"] or row["input_path"] for table, row in last.items()} == {
        "bronze.orders": "landing/orders",
        "quarantine.orders": "landing/orders",
        "silver.orders": "bronze.orders",
        "silver.orders_history": "bronze.orders",
        "gold.revenue": "silver.orders",
        "gold.report": "gold.revenue",
    }
    for table, row in last.items():
        assert row["snapshot_id"] == shop.snapshots(table)[-1]["snapshot_id"]
        assert row["input_snapshot_id"] == (row["input_table"] and last[row["input_table"]]["snapshot_id"])
    assert {tuple(edge.values()) for edge in last["gold.revenue"]["edges"]} == {
        ("city", "address", "city", "identity", True),
        ("total", "amount", None, "aggregation", True),
        ("contact", "email", None, "aggregation", True),
        (None, "status", None, "filter", False),
        (None, "address", "city", "group_by", False),
    }
    assert all(row["edges"] == last[row["table_name"]]["edges"] for row in rows)


def test_recorded_edges_follow_changes_whatever_the_cache_holds(project):
    def inputs_of_x():
        run_id = project.run().run_id
        [(recorded,)] = project.rows(
            f"SELECT edges FROM ops.lineage WHERE run_id = '{run_id}' AND table_name = 'gold.m'"
        )
        return {edge["input_column"] for edge in recorded}

    project.table("t")
    project.model("m", "SELECT greatest(*COLUMNS('^n')) AS x FROM silver.t")
    project.land("t", {"n1": 1})
    assert inputs_of_x() == {"n1"}
    project.land("t", {"n1": 1, "n2": 2})
    assert inputs_of_x() == {"n1", "n2"}
    project.model("m", "SELECT n2 AS x FROM silver.t")
    assert inputs_of_x() == {"n2"}
    project.write(".tarn/lineage/m.json", '{"basis"')
    project.land("t", {"n2": 3})
    assert inputs_of_x() == {"n2"}
    shutil.rmtree(project.root / ".tarn/lineage")
    project.write(".tarn/lineage", "in the way")
    project.land("t", {"n2": 4})
    assert inputs_of_x() == {"n2"}


def test_a_view_is_a_hop(shop):
    shop.model("revenue", REVENUE, materialized="view")
    shop.model("wide", "PIVOT gold.revenue ON city USING sum(total) GROUP BY n")
    shop.run()
    assert tree(shop, "report.twice")[1] == "└─ gold.revenue.total  [transformation]  (view)"
    assert {
        ("gold.revenue.total", "gold.wide.Oslo", "aggregation"),
        ("silver.orders.amount", "gold.revenue.total", "aggregation"),
    } <= edges(shop, "wide.oslo")
    recorded = "SELECT table_name, input_table, snapshot_id IS NULL FROM ops.lineage WHERE table_name LIKE 'gold.re%'"
    assert sorted(shop.rows(recorded)) == [
        ("gold.report", "gold.revenue", False),
        ("gold.revenue", "silver.orders", True),
    ]
