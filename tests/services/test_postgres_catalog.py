import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

from harness.postgres_relay import cutting_first_commit


def keep_catalog_in(project, url, **settings):
    project.env["CATALOG_URL"] = url
    project.configure(catalog={"type": "postgres", "url": "${CATALOG_URL}"}, **settings)


def pyiceberg_catalog(database, **properties):
    return SqlCatalog("shop", uri=database.url.replace("postgresql:", "postgresql+psycopg:"), **properties)


def test_pyiceberg_and_tarn_share_its_layout_and_a_lake_on_s3(project, database, minio, bucket):
    theirs = pyiceberg_catalog(
        database,
        warehouse=f"s3://{bucket}/theirs",
        **{
            "s3.endpoint": minio.endpoint,
            "s3.region": "us-east-1",
            "s3.access-key-id": minio.USER,
            "s3.secret-access-key": minio.PASSWORD,
        },
    )
    theirs.create_namespace("raw")
    rates = pa.table({"id": [1], "rate": [3]})
    theirs.create_table("raw.rates", rates.schema).append(rates)
    keep_catalog_in(project, database.url, warehouse=f"s3://{bucket}", storage={"endpoint": minio.endpoint})
    project.table("items", key=["id"])
    project.land("items", {"id": 1, "n": 2})
    project.model("priced", "SELECT id, n * rate AS price FROM silver.items JOIN raw.rates USING (id)")
    project.model("seen", "FROM gold.priced", materialized="view")

    project.run()

    assert theirs.load_table("gold.priced").scan().to_arrow().to_pylist() == [{"id": 1, "price": 6}]
    assert project.rows("FROM gold.seen") == [(1, 6)]
    assert not (project.root / "lake").exists()


def test_a_commit_without_an_answer_lands_once(project, postgres):
    project.table("items")
    project.land("items", {"id": 1})
    for is_applied in (True, False):
        database = postgres.new_database()
        with cutting_first_commit(postgres.port, is_applied) as (port, cuts):
            keep_catalog_in(project, database.url.replace(str(postgres.port), str(port)), warehouse=f"{is_applied}")
            assert project.run().statuses == {"bronze.items": "done", "silver.items": "done"}
            assert cuts
            assert len(project.snapshots("bronze.items")) == 1
            assert project.rows("SELECT id FROM silver.items") == [(1,)]
            project.tarn("fsck")


def test_runs_that_start_together_on_an_empty_database_take_each_row_once(project, database):
    keep_catalog_in(project, database.url)
    project.table("items")
    project.land("items", *({"id": n} for n in range(100)))
    runs = [project.start("run") for _ in range(4)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 4
    assert project.value("SELECT count(*) FROM silver.items") == 100


def test_a_role_that_cannot_create_tables_uses_those_that_are_there(project, database):
    pyiceberg_catalog(database)
    role = f"r{database.name}"
    database.execute(f"CREATE ROLE {role} LOGIN", f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
    keep_catalog_in(project, database.server.url(database.name, role))
    project.table("items")
    project.land("items", {"id": 1})
    assert project.run().status == "ok"


def test_no_error_shows_the_password(project, database):
    for url, status in [
        ("postgres://me:hunter2@127.0.0.1:1/lake", 1),
        ("postgres://me:hunter2%zz@127.0.0.1:1/lake", 2),
        ("postgres://me:a@hunter2@127.0.0.1:1/lake", 2),
        ("jdbc:postgresql://127.0.0.1:1/lake?password=hunter2", 2),
    ]:
        keep_catalog_in(project, url)
        message = project.tarn("status", expect=status).stderr
        assert "the catalog" in message
        assert "hunter2" not in message
