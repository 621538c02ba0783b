"""The Model Context Protocol's tools, with its official SDK as the client."""

from contextlib import ExitStack

import jsonschema
import pytest

from harness.agent import Agent
from harness.governed import ANALYST, EVERYTHING, SECRETS, Gateway, make_customers, write_policy
from harness.hostile_sql import PROBING_STATEMENTS, refused_statements

READING = [
    "search",
    "describe",
    "query",
    "lineage",
    "status",
    "checks",
    "failing_rows",
    "quarantine",
    "runs",
    "diagnose",
]
REPAIRS = ["publish", "retract", "replay", "rollback", "pause", "resume"]
ROLES = {
    "analyst": ANALYST,
    "admin": EVERYTHING,
    "on_call": {**EVERYTHING, "operate": ["silver.customers"]},
    "other_on_call": {**EVERYTHING, "operate": ["silver.customers"]},
}


@pytest.fixture
def shop(project):
    project.configure(server={"file_interval": "1d", "model_interval": "1d"})
    make_customers(project, description="People who have an account", checks=["max(id) < 100"])
    project.table("salaries", key=["id"], description="What the people on the payroll earn")
    project.land("salaries", {"id": 1, "pay": 987654})
    project.model("by_country", "SELECT country, count(*) AS people FROM silver.customers GROUP BY ALL")
    project.model("countries", "SELECT upper(country) AS code FROM gold.by_country")
    write_policy(project, ROLES)
    project.run()
    return project


def hold_a_batch(shop):
    shop.land("customers", {"id": 500, "name": "Dario", "country": "DE"})
    shop.run(expect=3)


def tool_audit(shop):
    return shop.rows(
        """SELECT via, role, action, details['tool'], details['outcome'], table_name, sum(times) FROM ops.audit
           WHERE action = 'tool' OR details['tool'] IS NOT NULL GROUP BY ALL ORDER BY min(acted_at)"""
    )


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
@pytest.mark.parametrize("way", ["pipe", "http"])
def test_an_agent_finds_describes_and_queries_a_table_under_its_role_and_is_audited(shop, way, mode, version):
    with ExitStack() as stack:
        gateway = stack.enter_context(Gateway(shop, "analyst")) if way == "http" else None
        with Agent.on_http(gateway, "analyst", mode) if gateway else Agent.on_pipe(shop, "analyst", mode) as agent:
            assert agent.server["version"] == version
            assert "search" in agent.server["instructions"]
            tools = agent.tools()
            assert list(tools) == READING
            for tool in tools.values():
                jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
                assert tool["annotations"]["readOnlyHint"]
            assert tools["query"]["inputSchema"]["required"] == ["sql"]

            found = agent.call("search", query="accounts and their cards")["tables"]
            assert (found[0]["name"], found[0]["matching_columns"]) == ("silver.customers", ["card"])
            columns = {
                column["name"]: column["mask"] for column in agent.call("describe", table="customers")["columns"]
            }
            assert (columns["name"], columns["card"], "ssn" in columns) == (None, "last4", False)
            rows = agent.rows("SELECT name, email, right(card, 4) FROM silver.customers ORDER BY id")
            assert rows == [("Anke", None, "0001"), ("Basile", None, "0002")]
            assert "permission denied" in agent.failure("query", sql="FROM silver.salaries")
            assert agent.try_call("pause", table="silver.customers")["refused"] == -32602
        if gateway:
            gateway.stop()
    assert tool_audit(shop) == [
        ("mcp", "analyst", "tool", "search", "done", None, 1),
        ("mcp", "analyst", "tool", "describe", "done", "silver.customers", 1),
        ("mcp", "analyst", "tool", "query", "done", None, 1),
        ("mcp", "analyst", "tool", "query", "failed", None, 1),
        ("mcp", "analyst", "denied", "pause", None, None, 1),
    ]
    reads = "SELECT table_name, list_sort(columns) FROM ops.audit WHERE action = 'read' AND via = 'mcp'"
    assert ("silver.customers", ["card", "email", "id", "name"]) in shop.rows(reads)


def test_no_tool_and_no_statement_gets_anything_past_the_role(shop):
    hold_a_batch(shop)
    with Agent.on_pipe(shop, "analyst") as agent:
        for statement in PROBING_STATEMENTS:
            agent.try_call("query", sql=statement)
        for words in ("", "payroll pay", "Carlotta", "078 05 1120", "mail example"):
            found = agent.call("search", query=words)["tables"]
            assert bool(found) == (words == "")
        for tool, about in agent.tools().items():
            if "table" in about["inputSchema"]["properties"]:
                for table in ("silver.customers", "bronze.customers", "gold.by_country"):
                    agent.try_call(tool, table=table)
                denied = agent.failure(tool, table="silver.salaries")
                assert denied == agent.failure(tool, table="silver.nothing")
            if not about["inputSchema"]["required"]:
                agent.try_call(tool)
        for secret in [*SECRETS, "salaries", "payroll", "ssn"]:
            assert secret not in agent.heard
        for statement in refused_statements(shop):
            agent.failure("query", sql=statement)
        assert "has no column" in agent.failure("lineage", table="silver.customers", column="ssn")
        assert not [secret for secret in [*SECRETS, "987654"] if secret in agent.heard]
    assert not list(shop.root.glob("stolen*"))


def test_a_result_is_bounded_in_rows_and_bytes_and_loses_no_digit(shop):
    with Agent.on_pipe(shop, "admin") as agent:
        endless = agent.call("query", sql="FROM range(100_000_000_000)")
        assert (len(endless["rows"]), endless["truncated"]) == (100, True)
        exact = agent.call("query", sql="FROM range(1000)", max_rows=1000)
        assert (len(exact["rows"]), exact["truncated"]) == (1000, False)
        assert len(agent.call("query", sql="FROM range(9)", max_rows=2.0)["rows"]) == 2
        assert "whole number" in agent.failure("query", sql="SELECT 1", max_rows=2.5)
        assert "from 1 to 1000" in agent.failure("query", sql="SELECT 1", max_rows=1001)

        wide = agent.call("query", sql="SELECT 'a' || repeat('é', 100_000) AS text FROM range(1000)", max_rows=1000)
        assert (len(wide["rows"]), wide["truncated"]) == (64, True)
        assert wide["rows"][0]["text"] == "a" + "é" * 2047 + "…"

        sql = "SELECT 12345678901234567.89 AS a, 1.50 AS a, {'x': [1, NULL]} AS s, DATE '2026-01-02' AS d, NULL AS n"
        typed = agent.call("query", sql=sql)
        assert typed["rows"] == [
            {"a": "12345678901234567.89", "a_1": 1.5, "s": {"x": [1, None]}, "d": "2026-01-02", "n": None}
        ]
        assert typed["columns"][0] == {"name": "a", "type": "DECIMAL(19,2)"}
        nested = "SELECT [12345678901234567.89] AS a, [1.50] AS b, (repeat('[', 999) || repeat(']', 999))::JSON AS c"
        assert agent.rows(nested) == [("[12345678901234567.89]", [1.5], "[" * 999 + "]" * 999)]
        [row] = agent.rows("SELECT " + ", ".join(f"repeat('x', 4000) AS c{n}" for n in range(512)))
        assert set(row) == {"x" * 512 + "…"}
        assert len(agent.failure("query", sql="SELECT error(repeat('é', 1_000_000))")) < 4096
        none = agent.call("query", sql="SELECT 1 AS one WHERE false")
        assert none == {"columns": [{"name": "one", "type": "INTEGER"}], "rows": [], "truncated": False}

        assert "it takes sql, max_rows" in agent.failure("query", query="SELECT 1")
        assert "`sql` is missing" in agent.failure("query")
        assert "must be a string" in agent.failure("query", sql=["SELECT 1"])


def test_an_agent_follows_lineage_and_learns_what_is_wrong(shop):
    hold_a_batch(shop)
    with Agent.on_pipe(shop, "admin") as agent:
        tables = agent.call("lineage", table="gold.by_country")
        assert [edge["from"] for edge in tables["upstream"]][:2] == ["silver.customers", "bronze.customers"]
        assert tables["downstream"] == [{"from": "gold.by_country", "to": "gold.countries"}]
        onward = agent.call("lineage", table="silver.customers", column="COUNTRY")["downstream"]
        assert {"table": "gold.countries", "column": "code"} in [edge["to"] for edge in onward]
        assert agent.call("lineage", table="silver.customers", column="name")["downstream"] == []

        profile = agent.call("describe", table="salaries")["profile"]
        assert {column["column"]: column["max"] for column in profile}["pay"] == "987654"

        status = agent.call("status")
        assert status["attention"][0]["subject"] == "silver.customers"
        assert {table["name"]: table["states"] for table in status["tables"]}["silver.customers"] == ["held"]
        check = agent.call("checks")["checks"][0]
        assert (check["name"], check["outcome"], check["value"], check["held"]) == ("max(id) < 100", "fail", 500, True)
        assert agent.call("failing_rows", table="silver.customers")["checks"][0]["name"] == "max(id) < 100"
        assert [run["status"] for run in agent.call("runs", table="silver.customers")["runs"]] == ["held", "ok"]
        assert len(agent.call("runs", limit=1)["runs"]) == 1
        assert "max(id) < 100" in str(agent.call("diagnose"))

        make_customers(shop)
        assert "max(id) < 100" not in [check["name"] for check in agent.call("checks")["checks"]]


def test_a_repair_acts_only_after_its_own_preview(shop):
    hold_a_batch(shop)
    count = "SELECT count(*) FROM silver.customers"
    publish = {"table": "silver.customers", "reason": "the id is right"}
    with Agent.on_pipe(shop, "on_call") as agent, Agent.on_pipe(shop, "other_on_call") as other:
        tools = agent.tools()
        assert list(tools) == READING + REPAIRS
        assert tools["rollback"]["annotations"]["destructiveHint"]
        assert "`operate`" in agent.failure("pause", table="silver.salaries")

        preview = agent.call("publish", **publish)
        assert (preview["dry_run"], preview["steps"][0]["rows_written"], shop.value(count)) == (True, 1, 3)
        confirm = preview["confirm"]
        until, _, proof = confirm.partition("-")
        for forged in ("yes", f"{int(until) + 1}-{proof}"):
            assert "new preview" in agent.failure("publish", **publish, confirm=forged)
        assert "new preview" in agent.failure("publish", **publish | {"reason": "another"}, confirm=confirm)
        assert "new preview" in agent.failure("rollback", **publish, confirm=confirm)
        assert "new preview" in other.failure("publish", **publish, confirm=confirm)
        assert "takes no" in agent.failure("publish", **publish, dry_run=False)
        assert shop.value(count) == 3

        done = agent.call("publish", **publish, confirm=confirm)
        assert (done["dry_run"], done["status"], "confirm" in done, shop.value(count)) == (False, "ok", False, 4)

        confirm = agent.call("rollback", table="silver.customers")["confirm"]
        agent.call("rollback", table="silver.customers", confirm=confirm)
        assert "has changed since" in agent.failure("rollback", table="silver.customers", confirm=confirm)
        assert shop.value(count) == 3
    repairs = (
        "SELECT action, role, via, reason FROM ops.audit WHERE action IN ('publish', 'rollback') ORDER BY acted_at"
    )
    assert shop.rows(repairs) == [
        ("publish", "on_call", "mcp", "the id is right"),
        ("rollback", "on_call", "mcp", None),
    ]


@pytest.mark.parametrize("table", ["silver.customers", "gold.pay"])
def test_a_publish_lets_through_no_row_that_came_after_its_preview(shop, table):
    shop.model("all_pay", "FROM silver.salaries", materialized="view")
    shop.model("pay", "FROM gold.all_pay", checks=["max(id) < 100"])
    write_policy(shop, {"on_call": {**EVERYTHING, "operate": [table]}})
    shop.run()

    def hold(id):
        shop.land("customers", {"id": id, "name": "Dario", "country": "DE"})
        shop.land("salaries", {"id": id, "pay": 1})
        shop.run(expect=3)

    publish = {"table": table, "reason": "500 is right"}
    with Agent.on_pipe(shop, "on_call") as agent:
        hold(500)
        confirm = agent.call("publish", **publish)["confirm"]
        hold(666)
        assert "its input has changed" in agent.failure("publish", **publish, confirm=confirm)
        assert shop.value(f"SELECT max(id) FROM {table}") < 100

        confirm = agent.call("publish", **publish)["confirm"]
        shop.run(expect=3)
        agent.call("publish", **publish, confirm=confirm)
        assert shop.value(f"SELECT max(id) FROM {table}") == 666


def test_a_change_of_the_policy_holds_from_the_next_call(shop):
    with Agent.on_pipe(shop, "on_call") as agent:
        assert agent.rows("SELECT pay FROM silver.salaries") == [(987654,)]
        confirm = agent.call("pause", table="silver.customers")["confirm"]
        write_policy(shop, {"on_call": ANALYST})
        assert "permission denied" in agent.failure("query", sql="SELECT pay FROM silver.salaries")
        assert agent.try_call("pause", table="silver.customers", confirm=confirm)["refused"] == -32602
        shop.write("tables/salaries.yml", "sorce: landing")
        broken = agent.try_call("query", sql="SELECT 1")
        assert (broken["refused"], "salaries" in broken["message"]) == (-32603, False)


def test_no_answer_leaves_unless_it_is_in_the_audit(shop):
    blocker = shop.write("lake/ops/audit", "")
    with Agent.on_pipe(shop, "admin") as agent:
        assert agent.try_call("query", sql="SELECT pay FROM silver.salaries")["refused"] == -32603
        blocker.unlink()
        assert agent.rows("SELECT pay FROM silver.salaries") == [(987654,)]
