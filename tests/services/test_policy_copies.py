"""What a restricted caller's engine gets in place of a table."""

import random

import pyarrow as pa
import pytest

from bench.servers import wait_until
from harness.governed import ANALYST, CUSTOMERS, PII, SECRETS, Gateway, make_customers, write_policy
from harness.leaks import find_leaks

WITH_COPIES = ANALYST | {"copies": True}


@pytest.fixture
def shop(project):
    make_customers(project, history=True, partition_by=["country", "born"])
    project.run()
    write_policy(project, {"analyst": WITH_COPIES, "twin": WITH_COPIES, "other": WITH_COPIES | {"hide": []}})
    return project


def copies(project):
    return [name for (name,) in project.rows("SELECT table_name FROM duckdb_tables() WHERE table_name LIKE 'copy-%'")]


def files_of_copies(project):
    return [file for file in project.root.glob("lake/state/policy-copies/**/*") if file.is_file()]


def scan(gateway, role, table, *columns):
    rows = (
        gateway.pyiceberg(role).load_table(table).scan(selected_fields=columns).to_arrow().select(columns).to_pylist()
    )
    return sorted((tuple(row.values()) for row in rows), key=repr)


def test_a_copy_holds_only_what_the_role_sees_and_equal_policies_share_one(shop):
    with Gateway(shop, "analyst", "twin", "other") as gateway:
        assert scan(gateway, "analyst", "silver.customers", "id", "email", "card") == [
            (1, None, "****0001"),
            (2, None, "****0002"),
        ]
        table = gateway.pyiceberg("twin").load_table("silver.customers")
        assert "ssn" not in table.schema().column_names
        assert [field.name for field in table.spec().fields] == ["country"]
        assert len(copies(shop)) == 1
        leaks = find_leaks(shop, [*SECRETS, "1990-05-17"])
        assert leaks
        assert [place for places in leaks.values() for place in places if "policy-copies" in place] == []
        assert scan(gateway, "other", "silver.customers", "ssn") == [("078-05-1120",), ("078-05-1121",)]
        assert len(copies(shop)) == 2
        assert gateway.load("analyst", f"state.{copies(shop)[0]}").status == 403
        assert gateway.call("analyst", "POST", "/v1/namespaces/silver/tables/customers", {"updates": []}).status == 403


@pytest.mark.parametrize("masks_the_key", [False, True])
def test_copies_follow_random_changes_by_increments(project, write_mode, masks_the_key):
    chance = random.Random(8)
    operation = {"column": "op", "insert": "c", "delete": "d"}
    schema = [{"name": "secret", "type": "string", "tags": PII}, {"name": "tags", "type": "list<string>"}]
    project.table(
        "t",
        source={"path": "landing/t", "operation": operation},
        key=["id"],
        history=True,
        write_mode=write_mode,
        schema=schema,
    )
    masks = [{"tags": PII, "with": "hash"}] + [
        {"column": f"*.{name}", "with": None} for name in ("id", "_position") if masks_the_key
    ]
    write_policy(
        project, {"r": {"read": ["*"], "copies": True, "masks": masks, "row_filters": {"silver.t": "zone <> 'c'"}}}
    )

    def change(ids):
        rows = (
            {
                "op": chance.choice("cccd"),
                "id": id,
                "zone": chance.choice("abc"),
                "secret": chance.choice(["x", "y", None]),
                "tags": ["t"],
            }
            for id in ids
        )
        project.land("t", *rows)
        project.run("--select", "t")

    change(range(200))
    with Gateway(project, "r") as gateway:
        for step in range(7):
            for table in ("silver.t", "bronze.t", "silver.t_history"):
                expected = gateway.sql("r", f"SELECT id, zone, secret, tags, _run_id FROM {table}")
                assert scan(gateway, "r", table, "id", "zone", "secret", "tags", "_run_id") == sorted(
                    expected, key=repr
                ), (step, table)
            if step == 2:
                project.tarn("maintain", "t", "--compact")
            change(chance.sample(range(220), 8))
        snapshots = gateway.load("r", "bronze.t").json["metadata"]["snapshots"]
        if write_mode == "merge-on-read":
            snapshots = gateway.load("r", "silver.t").json["metadata"]["snapshots"]
    changes = [snapshot["summary"] for snapshot in snapshots if snapshot["summary"]["operation"] != "replace"]
    assert len(changes) >= 8
    assert all(int(summary.get("added-records", 0)) <= 8 for summary in changes[1:])


def test_a_copy_is_withdrawn_with_its_files_when_any_of_its_readers_policy_changes(shop):
    with Gateway(shop, "analyst", "twin") as gateway:
        first = gateway.load("analyst", "silver.customers").json["metadata"]["location"]
        gateway.load("twin", "silver.customers")
        gateway.change_policy(
            {"analyst": WITH_COPIES, "twin": WITH_COPIES | {"row_filters": {"silver.customers": "id = 2"}}}
        )
        wait_until(lambda: not files_of_copies(shop), "the copy to go")
        assert scan(gateway, "twin", "silver.customers", "id") == [(2,)]
        assert gateway.load("analyst", "silver.customers").json["metadata"]["location"] != first
    write_policy(shop, {"analyst": ANALYST})
    shop.run()
    assert (copies(shop), files_of_copies(shop)) == ([], [])


def test_a_copy_follows_new_columns_rollbacks_and_expiry(shop):
    with Gateway(shop, "analyst") as gateway:
        scan(gateway, "analyst", "silver.customers", "id")
        shop.land("customers", CUSTOMERS[2] | {"country": "DE"})
        shop.run()
        assert scan(gateway, "analyst", "silver.customers", "id") == [(1,), (2,), (3,)]
        shop.tarn("rollback", "silver.customers")
        assert scan(gateway, "analyst", "silver.customers", "id") == [(1,), (2,)]
        shop.tarn("resume", "silver.customers")
        shop.land("customers", CUSTOMERS[0] | {"vip": True})
        shop.run()
        shop.tarn("maintain", "--older-than", "0", "--force")
        assert scan(gateway, "analyst", "silver.customers", "id", "vip") == [(1, True), (2, None), (3, None)]
        assert len(copies(shop)) == 1
        shop.tarn("fsck")


def test_a_copy_follows_the_tables_and_the_time_that_its_filter_reads(shop):
    shop.configure(server={"model_interval": "10ms"})
    shop.table("regions")
    shop.land("regions", {"code": "FR"})
    shop.run()
    looked_up = {"silver.customers": "country IN (SELECT code FROM silver.regions)"}
    timed = {"read": ["silver.*"], "copies": True, "masks": [{"column": "*.name", "with": "now()::text"}]}
    write_policy(shop, {"r": WITH_COPIES | {"row_filters": looked_up}, "timed": timed})
    with Gateway(shop, "r", "timed") as gateway:
        assert scan(gateway, "r", "silver.customers", "id") == [(2,)]
        earlier = scan(gateway, "timed", "silver.customers", "name")
        shop.land("regions", {"code": "US"})
        shop.run()
        assert scan(gateway, "r", "silver.customers", "id") == [(2,), (3,)]
        assert len(gateway.load("r", "silver.customers").json["metadata"]["snapshots"]) == 1  # none of the old rule
        assert scan(gateway, "timed", "silver.customers", "name") > earlier


def test_an_erasure_reaches_every_copy(shop):
    shop.model("names", "SELECT name, email FROM silver.customers")
    shop.run()
    write_policy(shop, {"analyst": WITH_COPIES | {"row_filters": {}}})
    tables = ("silver.customers", "bronze.customers", "silver.customers_history", "gold.names")
    with Gateway(shop, "analyst") as gateway:
        for table in tables:
            assert ("Basile",) in scan(gateway, "analyst", table, "name")
        leftover = files_of_copies(shop)[0].parents[2] / "unfinished/data/left.parquet"
        shop.write(leftover, "Basile")
        shop.tarn("erase", "customers", "--where", "id = 2", "--yes")
        assert not leftover.exists()
        assert find_leaks(shop, ["Basile"]) == {}
        for table in tables:
            assert scan(gateway, "analyst", table, "name") == [("Anke",), ("Carlotta",)]


def test_a_declared_table_of_another_engine_is_tagged_checked_kept_up_and_read_by_models(project):
    external = {
        "external": "marts.people",
        "domain": "sales",
        "owner": "dbt-team",
        "schema": [{"name": "email", "tags": PII}],
        "checks": ["missing_count(id) = 0"],
        "retention": {"snapshots": "1ms"},
    }
    project.write("tables/people.yml", str(external))
    project.model("mails", "SELECT id, email FROM marts.people")
    write_policy(project, {"dbt": {"write": ["marts.*"]}, "analyst": WITH_COPIES})
    assert project.run().statuses == {"marts.people": "skipped", "gold.mails": "skipped"}
    rows = pa.table({"id": [1], "email": ["a@mail.example"]})
    with Gateway(project, "dbt", "analyst") as gateway:
        catalog = gateway.pyiceberg("dbt")
        catalog.create_namespace("marts")
        table = catalog.create_table("marts.people", rows.schema)
        for _ in range(20):
            table.append(rows)
        assert scan(gateway, "analyst", "marts.people", "id", "email") == [(1, None)] * 20
        report = project.run()
        assert [check["outcome"] for check in report.steps["marts.people"]["checks"]] == ["pass"]
        assert gateway.sql("analyst", "SELECT count(*), count(email) FROM gold.mails") == [(20, 0)]
        project.run()
        assert project.run().steps["marts.people"]["checks"] == []
        table.refresh()
        assert len(list(table.scan().plan_files())) == 1
        assert len(table.snapshots()) < 5
        table.append(pa.table({"id": pa.array([None], pa.int64()), "email": ["b"]}))
        assert project.run(expect=3).statuses["gold.mails"] == "skipped"
        assert project.rows("SELECT table_name, owner FROM ops.incidents") == [("marts.people", "dbt-team")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("external: people", "full name"),
        ("external: silver.customers", "tarn's to write"),
        ("{external: a.b, key: [id]}", "unknown key `key`"),
    ],
)
def test_a_wrong_declaration_is_refused(shop, text, message):
    shop.write("tables/people.yml", text)
    assert message in shop.tarn("validate", expect=2).stderr
