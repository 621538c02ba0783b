"""Views that tarn defines, as Spark and PyIceberg find them, and the other way round."""

from harness.lake import columns


def test_spark_and_tarn_read_each_others_views(project, engines):
    project.table("orders", key=["id"], schema=columns(id="long", amount="int"))
    project.land("orders", {"id": 1, "amount": 10}, {"id": 2, "amount": 20})
    project.model("big", "SELECT id, amount FROM {{ ref('orders') }} WHERE amount > 10; -- a view", materialized="view")
    project.model("total", "SELECT 0 AS value")
    project.run()
    total = "SELECT sum(amount) AS value FROM {{ ref('big') }}"
    project.model("total", total, materialized="view", schema=columns(value="long"))
    project.run()

    assert sorted(row[1] for row in engines.spark("SHOW VIEWS IN gold")) == ["big", "total"]
    assert engines.spark("SHOW TABLES IN gold") == []
    assert engines.spark("SELECT * FROM gold.big") == [(2, 20)]
    assert engines.spark("SELECT value FROM gold.total") == [(20,)]
    assert engines.ids("silver.orders") == [1, 2]

    engines.spark("CREATE VIEW gold.theirs (doubled) AS SELECT amount * 2 FROM gold.big")
    engines.spark("CREATE VIEW gold.unportable AS SELECT id FROM silver.orders o SORT BY id")
    project.model("mine", "SELECT doubled FROM gold.theirs")
    project.run()
    assert project.rows("FROM gold.mine") == [(40,)]
    assert ("unportable",) in project.rows("SHOW TABLES FROM gold")
    assert "the view gold.unportable" in project.tarn("sql", "FROM gold.unportable", expect=1).stderr
