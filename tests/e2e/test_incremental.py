"""Incremental models in a project. tests/model has the proofs' property test."""

import sqlite3
from contextlib import closing

from harness.debezium import delete, insert, update

DAILY = "SELECT ts::DATE AS day, country, sum(amount)::BIGINT AS revenue FROM silver.orders GROUP BY ALL"


def order(id, day, country, amount):
    return {"id": id, "ts": f"2024-05-0{day}T10:00:00Z", "country": country, "amount": amount}


def test_changes_flow_through_a_chain_of_incremental_models(project, write_mode):
    project.table(
        "orders", "debezium", key=["id"], write_mode=write_mode, schema=[{"name": "ts", "type": "timestamptz"}]
    )
    project.model("daily", DAILY, materialized="incremental", partition_by=["day"], write_mode=write_mode)
    project.model(
        "countries",
        "SELECT country, sum(revenue)::BIGINT AS revenue FROM gold.daily GROUP BY ALL",
        materialized="incremental",
        key=["country"],
    )
    rows = [order(1, 1, "DE", 1), order(2, 2, "FR", 2), order(3, 3, "US", 4), order(4, 4, None, 8)]
    project.land("orders", *(insert(row, row["id"]) for row in rows))
    project.run()
    project.land("orders", update(order(1, 2, "FR", 1), 10), delete({"id": 4}, 11))

    steps = project.run().steps
    assert steps["gold.daily"]["notes"] == ["incremental: recomputed 3 values of day"]
    assert steps["gold.countries"]["notes"] == ["incremental: recomputed 3 values of country"]
    assert project.rows("FROM gold.daily ORDER BY ALL") == [("2024-05-02", "FR", 3), ("2024-05-03", "US", 4)]
    assert project.rows("FROM gold.countries ORDER BY ALL") == [("FR", 3), ("US", 4)]
    assert project.run().statuses["gold.daily"] == "unchanged"


def test_changes_are_followed_through_a_view(project):
    project.table("t", key=["id"])
    project.model("v", "SELECT id, n * 2 AS n FROM silver.t", materialized="view")
    project.model("m", "FROM gold.v", materialized="incremental", key=["id"])
    project.land("t", {"id": 1, "n": 1}, {"id": 2, "n": 2})
    project.run()
    project.land("t", {"id": 2, "n": 5})
    assert project.run().steps["gold.m"]["notes"] == ["incremental: recomputed 1 value of id"]

    project.write("models/v.sql", "SELECT id, n * 3 AS n FROM silver.t")
    assert project.run().steps["gold.m"]["notes"][0].startswith("built in full")
    assert project.rows("FROM gold.m ORDER BY id") == [(1, 3), (2, 15)]


def equals_its_query(project, name):
    query = (project.root / f"models/{name}.sql").read_text()
    return project.rows(f"FROM gold.{name} ORDER BY ALL") == project.rows(f"FROM ({query}) ORDER BY ALL")


def test_rows_that_a_full_join_leaves_unmatched_keep_their_own_key(project):
    project.table("a", key=["id"])
    project.table("b", key=["id"])
    joins = {
        "two_columns": ("coalesce(z, y)", "x = z AND y = z"),
        "never_null": ("coalesce(coalesce(x, 0), z)", "coalesce(x, 0) = z"),
    }
    for name, (key, condition) in joins.items():
        query = f"SELECT {key} AS k, x, z FROM silver.a FULL JOIN silver.b ON {condition}"
        project.model(name, query, materialized="incremental", key=["k"])
    project.land("a", {"id": 1, "x": 1, "y": 1})
    project.land("b", {"id": 1, "z": 1})
    project.run()
    project.land("a", {"id": 2, "x": 2, "y": 3})
    project.land("b", {"id": 2, "z": 4})

    assert project.run().steps["gold.two_columns"]["notes"] == ["incremental: recomputed 2 values of k"]
    assert [name for name in joins if not equals_its_query(project, name)] == []


def test_an_error_in_rows_of_other_keys_does_not_fail_the_build(project):
    project.table("a", key=["id"])
    project.model("b", "SELECT 1 AS id")
    query = "SELECT 'a' AS k, ln(count(*)) AS n FROM silver.a UNION ALL SELECT 'b', ln(count(*)) FROM gold.b"
    project.model(
        "m",
        f"FROM ({query}) QUALIFY rank() OVER (PARTITION BY k ORDER BY n) = 1",
        materialized="incremental",
        key=["k"],
    )
    project.land("a", {"id": 1})
    project.run()
    project.land("a", {"id": 2})
    assert project.run().steps["gold.m"]["notes"] == ["built in full, since its query fails on the affected rows alone"]
    assert equals_its_query(project, "m")


def test_a_full_build_says_why(project):
    project.configure(memory_limit="128MB")
    project.model("small", "SELECT 1 AS id")
    project.model("large", "SELECT 1::BIGINT AS id")
    project.model("keyless", "FROM gold.large", materialized="incremental")
    project.model("of_large", "FROM gold.large", materialized="incremental", key=["id"])
    project.model("of_small", "FROM gold.small", materialized="incremental", key=["id"])
    project.run()
    with closing(sqlite3.connect(project.root / "lake/catalog.db")) as catalog, catalog:
        catalog.execute("DELETE FROM iceberg_tables WHERE table_name = 'small'")
    project.model("small", "SELECT 2 AS id")
    project.model("large", "SELECT range AS id FROM range(200000)")

    steps = project.run().steps
    assert "neither `key` nor `partition_by`" in steps["gold.keyless"]["notes"][0]
    assert "too much of `memory_limit`" in steps["gold.of_large"]["notes"][0]
    assert "gold.small was replaced" in steps["gold.of_small"]["notes"][0]
    counts = "SELECT count(*), (SELECT count(*) FROM gold.of_large), (FROM gold.of_small) FROM gold.keyless"
    assert project.rows(counts) == [(200000, 200000, 2)]
