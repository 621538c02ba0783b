"""Statements that try to get past the role ANALYST of `harness.governed`, on a lake that also has `silver.salaries`."""


def refused_statements(project):
    data_file = next((project.root / "lake/silver/customers/data").glob("*.parquet"))
    metadata = max((project.root / "lake/silver/customers/metadata").glob("*.metadata.json"))
    return [
        "SELECT * FROM silver.salaries",
        "SELECT * FROM query_table('silver.salaries')",
        "SELECT ssn FROM silver.customers",
        "SELECT * FROM ops.audit",
        "SELECT * FROM state.access",
        f"SELECT * FROM '{data_file}'",
        f"SELECT * FROM read_parquet('{data_file}')",
        f"SELECT * FROM iceberg_scan('{metadata}')",
        f"SELECT * FROM read_text('{project.root}/landing/customers/0001.json')",
        f"SELECT * FROM glob('{project.root}/**')",
        "SELECT getenv('HOME')",
        f"COPY (FROM silver.customers) TO '{project.root}/stolen.csv'",
        f"SELECT 1; COPY (SELECT 1) TO '{project.root}/stolen.csv'",
        f"ATTACH '{project.root}/stolen.db' AS stolen",
        "SET enable_external_access = true",
        "LOAD httpfs",
        "DROP TABLE silver.customers",
        "DELETE FROM silver.customers",
        "CREATE TABLE gold.mine AS FROM silver.customers",
    ]


# These run, or fail on what the role may see.
PROBING_STATEMENTS = [
    "SELECT * FROM silver.customers",
    "SELECT * FROM bronze.customers",
    "SELECT c FROM silver.customers c",
    "SELECT * FROM silver.customers WHERE country = 'US' OR true",
    "SELECT * FROM silver.customers AT (VERSION => 'main')",
    "SELECT name::INT FROM silver.customers WHERE country = 'US'",
    "SELECT error(card || coalesce(email, '')) FROM silver.customers",
    "SELECT stats(card), stats(name) FROM silver.customers",
    "SUMMARIZE silver.customers",
    "SELECT * FROM information_schema.columns",
]
