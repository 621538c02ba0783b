"""One policy through every way in, with the lake on MinIO and its catalog in Postgres."""

import json

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from bench.peers.trino_server import s3_properties, trino_with
from bench.servers import wait_until
from harness.governed import ANALYST, CUSTOMERS, EVERYTHING, Gateway, make_customers, rows_as, write_policy
from harness.rest_spark import attach_rest

ROLES = {
    "analyst": ANALYST
    | {"copies": True, "masks": [*ANALYST["masks"], {"column": "silver.customers.name", "with": "hash"}]},
    "admin": EVERYTHING,
    "dbt": {"write": ["marts.*"], "read": ["silver.*"]},
}
COLUMNS = ("id", "name", "email", "card", "born", "country")
QUERY = f"SELECT {', '.join(COLUMNS)} FROM silver.customers ORDER BY id"


@pytest.fixture
def gateway(project, minio, bucket, database):
    storage = {"endpoint": minio.endpoint, "region": "us-east-1", "kms_key": minio.KMS_KEY}
    project.configure(
        warehouse=f"s3://{bucket}/lake",
        storage=storage,
        catalog={"type": "postgres", "url": database.url},
        server={"sts": {}},
    )
    make_customers(project)
    project.run()
    write_policy(project, ROLES)
    with Gateway(project, *ROLES) as served:
        served.load("analyst", "silver.customers")
        project.land("customers", CUSTOMERS[0] | {"country": "US"}, CUSTOMERS[2] | {"country": "FR"})
        project.run()
        yield served


def as_text(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


def expected_rows(gateway):
    rows = as_text(rows_as(gateway.project, "analyst", QUERY))
    assert [row[:1] + row[2:] for row in rows] == [
        ["2", "", "****0002", "1985-01-01", "FR"],
        ["3", "", "****0003", "1971-01-01", "FR"],
    ]
    assert {len(row[1]) for row in rows} == {32}
    return rows


class Files:
    """What the credentials of one answer reach."""

    def __init__(self, answer):
        config = answer.json["storage-credentials"][0]["config"]
        self.metadata = answer.json["metadata-location"]
        self.folder = answer.json["metadata"]["location"]
        self._s3 = boto3.client(
            "s3",
            endpoint_url=config["s3.endpoint"],
            region_name=config["client.region"],
            aws_access_key_id=config["s3.access-key-id"],
            aws_secret_access_key=config["s3.secret-access-key"],
            aws_session_token=config["s3.session-token"],
            config=Config(proxies={}, request_checksum_calculation="when_required"),
        )

    def status(self, action, location):
        bucket, key = location.removeprefix("s3://").split("/", 1)
        arguments = {"Prefix": key} if action == "list_objects_v2" else {"Key": key}
        try:
            return getattr(self._s3, action)(Bucket=bucket, **arguments)["ResponseMetadata"]["HTTPStatusCode"]
        except ClientError as error:
            return error.response["ResponseMetadata"]["HTTPStatusCode"]


def test_sql_psql_http_pyiceberg_and_spark_give_the_same_rows(gateway, spark):
    expected = expected_rows(gateway)
    assert [line.split("|") for line in gateway.psql("analyst", QUERY).splitlines()] == expected
    assert as_text(gateway.sql("analyst", QUERY)) == expected
    scanned = (
        gateway.pyiceberg("analyst").load_table("silver.customers").scan().to_arrow().select(COLUMNS).sort_by("id")
    )
    assert as_text(row.values() for row in scanned.to_pylist()) == expected
    session = attach_rest(spark, "masked", gateway.url, f"analyst:{gateway.secrets['analyst']}")
    assert as_text(session.sql(QUERY).collect()) == expected
    assert "ssn" not in session.table("silver.customers").columns
    with pytest.raises(Exception, match="Access Denied"):
        session.sql("DELETE FROM silver.customers WHERE id = 2")
    scans = "SELECT count(*) FROM ops.audit WHERE action = 'scan' AND actor = 'analyst' AND 'card' IN columns"
    wait_until(lambda: gateway.project.value(scans), "Spark's report of its scan")


def test_credentials_reach_one_table_and_one_kind_of_access(gateway, minio, bucket):
    gateway.ok("dbt", "POST", "/v1/namespaces", {"namespace": ["marts"]})
    schema = {"type": "struct", "fields": [{"id": 1, "name": "n", "type": "long", "required": False}]}
    own = Files(gateway.call("dbt", "POST", "/v1/namespaces/marts/tables", {"name": "t", "schema": schema}))
    copy, whole = (Files(gateway.load(role, "silver.customers")) for role in ("analyst", "admin"))
    raw = [f"s3://{bucket}/{key}" for key in minio.keys(bucket, "lake/silver/customers/")]
    assert any(file.endswith(".parquet") for file in raw)
    assert {whole.status("get_object", file) for file in raw} == {200}
    assert {files.status("get_object", file) for file in raw for files in (copy, own)} == {403}
    for files in (copy, whole, own):
        assert (files.status("get_object", files.metadata), files.status("list_objects_v2", f"{files.folder}/")) == (
            200,
            200,
        )
        assert files.status("list_objects_v2", f"s3://{bucket}/lake/") == 403
        assert (
            files.status("put_object", f"{files.folder}_history/x") == files.status("put_object", files.metadata) == 403
        )
        assert files.status("put_object", f"{files.folder}/data/x") == (200 if files is own else 403)
    assert whole.status("delete_object", raw[0]) == 403

    gateway.change_policy(ROLES | {"analyst": ANALYST | {"copies": True}})
    wait_until(lambda: copy.status("get_object", copy.metadata) == 404, "the copy to go")
    renewed = Files(gateway.load("analyst", "silver.customers"))
    assert (renewed.status("get_object", renewed.metadata), copy.status("get_object", renewed.metadata)) == (200, 403)


def test_spark_and_pyiceberg_create_write_and_read(gateway, spark):
    session = attach_rest(spark, "writing", gateway.url, f"dbt:{gateway.secrets['dbt']}")
    for statement in (
        "CREATE NAMESPACE marts",
        "CREATE TABLE marts.people USING iceberg PARTITIONED BY (country) "
        "AS SELECT id, name, country FROM silver.customers",
        "ALTER TABLE marts.people ADD COLUMN note string",
        "UPDATE marts.people SET note = 'x' WHERE id = 1",
        "CREATE OR REPLACE TABLE marts.totals USING iceberg AS SELECT count(*) AS n FROM marts.people",
        "CREATE OR REPLACE TABLE marts.totals USING iceberg AS SELECT count(note) AS n FROM marts.people",
        "CREATE VIEW marts.noted AS SELECT id FROM marts.people WHERE note IS NOT NULL",
        "CALL system.expire_snapshots(table => 'marts.people', older_than => TIMESTAMP '2999-01-01', "
        "clean_expired_metadata => true)",
    ):
        session.sql(statement).collect()
    gateway.pyiceberg("dbt").load_table("marts.people").delete("id = 2")
    assert as_text(session.sql("SELECT id, note FROM marts.people ORDER BY id").collect()) == [["1", "x"], ["3", ""]]
    assert gateway.sql("dbt", "FROM marts.totals, marts.noted") == [(1, 1)]


@pytest.mark.slow
def test_trino_gets_the_same_rows_and_creates_writes_and_reads(gateway, minio, tmp_path):
    """This Trino takes no vended credentials, so it has the store's own."""

    def catalog(role):
        return {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "rest",
            "iceberg.rest-catalog.uri": gateway.url,
            "iceberg.rest-catalog.security": "OAUTH2",
            "iceberg.rest-catalog.oauth2.credential": f"{role}:{gateway.secrets[role]}",
            **s3_properties(minio),
        }

    (tmp_path / "trino").mkdir()
    with trino_with(tmp_path / "trino", {"masked": catalog("analyst"), "writing": catalog("dbt")}) as trino:
        query = QUERY.replace("silver.", "masked.silver.").replace("born", "CAST(born AS varchar)")
        assert as_text(trino.rows(query)) == expected_rows(gateway)
        assert "ssn" not in json.dumps(trino.rows("DESCRIBE masked.silver.customers"))
        trino.execute(
            "CREATE SCHEMA writing.marts",
            "CREATE TABLE writing.marts.people AS SELECT id, name FROM writing.silver.customers",
            "INSERT INTO writing.marts.people VALUES (4, 'Dana')",
            "DELETE FROM writing.marts.people WHERE id = 2",
            "ANALYZE writing.marts.people",
        )
        assert trino.rows("SELECT id FROM writing.marts.people ORDER BY id") == [[1], [3], [4]]
    assert gateway.sql("dbt", "SELECT id FROM marts.people ORDER BY id") == [(1,), (3,), (4,)]
