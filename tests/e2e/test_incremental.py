"""Incremental models in a project. tests/model has the proofs' property test."""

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
