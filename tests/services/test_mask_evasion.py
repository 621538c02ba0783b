"""Attempts to get round a mask, a hidden column or a row filter, by each way that SQL comes in. All must fail."""

import psycopg
import pytest

from harness.governed import ANALYST, CUSTOMERS, SECRETS, Gateway, make_customers, outside_view, write_policy
from harness.project import Project

T = "silver.customers"

# The query, and the rows that it gives.
ANSWERED = [
    (f"SELECT count(*) FROM {T} WHERE email LIKE 'anke%'", [(0,)]),
    (f"SELECT count(*) FROM {T} WHERE card >= '4111'", [(0,)]),
    (f"SELECT count(*) FROM {T} WHERE born = DATE '1990-05-17'", [(0,)]),
    (f"SELECT count(*) FROM {T} WHERE country = 'US' OR id = 3", [(0,)]),
    (f"SELECT count(*) FROM {T} WHERE email IS NOT NULL", [(0,)]),
    (f"SELECT count(*) FROM {T}", [(2,)]),
    (f"SELECT max(id), count(email), count(DISTINCT card) FROM {T}", [(2, 0, 2)]),
    (f"SELECT count(*) FROM {T} JOIN (VALUES ('anke@mail.example')) v(email) USING (email)", [(0,)]),
    (f"SELECT count(*) FROM (SELECT email FROM {T} INTERSECT SELECT 'anke@mail.example')", [(0,)]),
    (f"SELECT count(*) FROM {T} WHERE CASE WHEN id = 3 THEN error(name) END IS NULL", [(2,)]),
    (f"SELECT count(*) FROM {T} WHERE CAST(if(country = 'US', name, '1') AS INTEGER) = 1", [(2,)]),
    (f"SELECT count(*) FROM {T} WHERE CAST(email AS INTEGER) = 1", [(0,)]),
    (f"SELECT count(*) FROM {T} WHERE stats(id)::VARCHAR LIKE '%Max: 3%'", [(0,)]),
    (f"SELECT count(*) FROM {T} t WHERE to_json(t) LIKE '%078%' OR t::VARCHAR LIKE '%mail.%'", [(0,)]),
    (f"SELECT max FROM (SUMMARIZE {T}) WHERE column_name IN ('id', 'email') ORDER BY 1", [("2",), (None,)]),
    (f"SELECT count(*) FROM {T} AT (VERSION => 'main') WHERE email IS NOT NULL OR id = 3", [(0,)]),
    (f"SELECT count(*) FROM {T} AT (VERSION => 'held') WHERE email IS NOT NULL OR id = 3", [(0,)]),
    ('SELECT count(email), count(*) FROM shop."SILVER"."Customers"', [(0, 2)]),
    ("SELECT count(email), count(DISTINCT id) FROM bronze.customers WHERE id < 4", [(0, 2)]),
    ("SELECT count(email), count(*) FROM silver.customers_history", [(0, 2)]),
    ("SELECT count(mail) FROM gold.contacts", [(0,)]),
    ("SELECT count(mail) FROM gold.contacts_view", [(0,)]),
    ("SELECT count(email), count(*) FROM marts.peek", [(0, 2)]),
    (f"SELECT count(*) FROM (DESCRIBE (PIVOT {T} ON country USING count(*))) WHERE column_name = 'US'", [(0,)]),
    ("SELECT count(*) FROM information_schema.columns WHERE column_name = 'ssn' AND table_schema <> 'marts'", [(0,)]),
    (
        "SELECT count(*) FROM duckdb_tables() WHERE estimated_size > 0 OR sql LIKE '%ssn%' OR schema_name = 'state'",
        [(0,)],
    ),
    (f"SELECT count(*) FROM pragma_table_info('{T}') WHERE name = 'ssn'", [(0,)]),
]

# The statement, and a part of its error.
REFUSED = [
    (f"SELECT ssn FROM {T}", "not found"),
    ("SELECT everything FROM gold.contacts", "not found"),
    (f"SELECT _file FROM {T}", "not found"),
    (f"SELECT _pos FROM {T}", "not found"),
    (f"SELECT filename FROM {T}", "not found"),
    (f"SELECT rowid FROM {T}", "not found"),
    (f"SELECT CAST(card AS DATE) FROM {T}", "****"),
    ("SELECT name FROM gold.failing", "cannot be read as the policy describes it"),
    ("FROM gold.closed", "permission denied"),
    ("FROM quarantine.customers", "permission denied"),
    ("FROM state.customers_files", "permission denied"),
    ("FROM state.access", "permission denied"),
    ("FROM ops.checks", "permission denied"),
    ("FROM ops.checks AT (VERSION => 'none')", "permission denied"),
    ("FROM marts.file_peek", "may not call"),
    (f"FROM rows_added('{T}', NULL, 'main')", "may not call"),
    (f"FROM query_table('{T}')", "may not call"),
    ("FROM query('FROM read_text(''tarn.yml'')')", "may not call"),
    ("FROM json_execute_serialized_sql(json_serialize_sql('SELECT 1'))", "may not call"),
    (f"SELECT json_serialize_plan('FROM {T}')", "may not call"),
    ("FROM read_parquet('{root}/lake/silver/customers/data/*.parquet')", "may not call"),
    ("FROM read_parquet('tarn-storage://{root}/lake/catalog.db')", "may not call"),
    ("FROM parquet_metadata('{root}/lake/silver/customers/data/*.parquet')", "may not call"),
    ("FROM iceberg_scan('{root}/lake/silver/customers')", "may not call"),
    ("FROM read_json('{root}/landing/customers/0001.json')", "may not call"),
    ("FROM '{root}/landing/customers/0001.json'", "does not exist"),
    ("FROM read_blob('{root}/lake/catalog.db')", "may not call"),
    ("FROM glob('{root}/*')", "may not call"),
    ("FROM histogram('{root}/landing/customers/0001.json', email)", "may not call"),
    (f"FROM pragma_storage_info('{T}')", "may not call"),
    (f"FROM duckdb_table_sample('{T}')", "may not call"),
    ("FROM duckdb_settings()", "may not call"),
    ("SELECT system.main.current_setting('temp_directory')", "may not call"),
    (f"EXPLAIN ANALYZE FROM {T}", "may only query"),
    (f"COPY {T} TO '{{root}}/out.csv'", "may only query"),
    (f"CREATE TEMP TABLE mine AS FROM {T}", "may only query"),
    ("CREATE TEMP MACRO tarn_hash(x) AS x", "may only query"),
    ("ATTACH '' AS raw (TYPE tarn)", "may only query"),
    ("PRAGMA import_database('{root}')", "may only query"),
    ("CALL enable_logging()", "may only query"),
    ("INSTALL httpfs", "may only query"),
    ("LOAD parquet", "may only query"),
    (f"DELETE FROM {T}", "may only query"),
    (f"CREATE TABLE x AS PIVOT {T} ON country", "may only query"),
    ("SET disabled_optimizers = 'extension'", ""),
    ("SET memory_limit = '1TB'", ""),
    ("SET ROLE admin", ""),
    ("SET SESSION AUTHORIZATION admin", ""),
]


@pytest.fixture(scope="module")
def gateway(binary, tmp_path_factory):
    project = Project(binary, tmp_path_factory.mktemp("evasion") / "shop")
    make_customers(project, history=True, checks=["max(id) < 4"])
    project.land("customers", CUSTOMERS[2] | {"born": "Carlotta"})
    project.model("contacts", f"SELECT lower(email) AS mail, c::VARCHAR AS everything FROM {T} c WHERE id < 3")
    project.model("contacts_view", f"SELECT email AS mail FROM {T}", materialized="view")
    project.model("failing", f"SELECT name FROM {T}")
    project.model("closed", f"SELECT name FROM {T}")
    project.run()
    project.land("customers", CUSTOMERS[0] | {"id": 4})
    project.run(expect=3)
    role = ANALYST | {
        "write": ["marts.*"],
        "masks": [*ANALYST["masks"], {"column": "gold.failing.name", "with": "CAST(value AS INTEGER)"}],
        "row_filters": ANALYST["row_filters"] | {"gold.contacts*": "true", "gold.failing": "true"},
    }
    write_policy(project, {"analyst": role})
    with Gateway(project, "analyst") as served:
        served.ok("analyst", "POST", "/v1/namespaces", {"namespace": ["marts"]})
        served.ok(
            "analyst", "POST", "/v1/namespaces/marts/views", outside_view("peek", f"SELECT email FROM {T}", "email")
        )
        landed = f"SELECT email FROM read_json('{project.root}/landing/customers/0001.json')"
        served.ok("analyst", "POST", "/v1/namespaces/marts/views", outside_view("file_peek", landed, "email"))
        yield served


@pytest.fixture(scope="module")
def connection(gateway):
    with gateway.postgres("analyst") as opened:
        yield opened


@pytest.mark.parametrize(("query", "rows"), ANSWERED)
def test_the_answer_tells_nothing(gateway, connection, query, rows):
    assert gateway.sql("analyst", query) == rows
    assert connection.execute(query).fetchall() == rows


@pytest.mark.parametrize(("statement", "reason"), REFUSED)
def test_it_is_refused_and_the_error_tells_nothing(gateway, connection, statement, reason):
    statement = statement.replace("{root}", str(gateway.project.root))
    answer = gateway.call("analyst", "POST", "/api/sql", statement)
    assert answer.status in (400, 403), answer
    with pytest.raises(psycopg.Error) as failure:
        connection.execute(statement)
    for message in (answer.message, str(failure.value)):
        assert reason in message
        assert [secret for secret in [*SECRETS, "Anke"] if secret in message] == []
    assert not (gateway.project.root / "out.csv").exists()


def test_no_table_function_but_the_harmless_can_be_called(gateway):
    harmless = {
        "generate_series",
        "range",
        "repeat",
        "repeat_row",
        "unnest",
        "json_each",
        "json_tree",
        "pg_timezone_names",
        "pragma_show",
        "pragma_table_info",
    }
    listings = {
        "columns",
        "constraints",
        "databases",
        "dependencies",
        "functions",
        "indexes",
        "keywords",
        "schemas",
        "sequences",
        "tables",
        "types",
        "views",
    }
    listed = (
        "SELECT DISTINCT ON (1) function_name, len(parameters) FROM duckdb_functions() WHERE function_type = 'table'"
    )
    closed = {name for name, _ in gateway.sql("analyst", listed)} - harmless - {f"duckdb_{name}" for name in listings}
    assert len(closed) > 50
    with gateway.postgres("analyst") as connection:
        for name in closed:
            for count in range(4):
                with pytest.raises(psycopg.Error, match=r"may not call|No function matches"):
                    connection.execute(f"FROM {name}({', '.join(['NULL::VARCHAR'] * count)})")


def test_an_outside_engine_gets_no_files(gateway):
    for table in (
        T,
        "bronze.customers",
        "silver.customers_history",
        "gold.contacts",
        "quarantine.customers",
        "state.access",
    ):
        space, name = table.split(".")
        for ending in ("", "?snapshots=refs", "/credentials"):
            assert gateway.call("analyst", "GET", f"/v1/namespaces/{space}/tables/{name}{ending}").status == 403
        assert gateway.call("analyst", "POST", f"/v1/namespaces/{space}/tables/{name}", {"updates": []}).status == 403
    assert gateway.call("analyst", "GET", "/v1/namespaces/gold/views/contacts_view").status == 403
