import gzip
import io
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench.s3_proxy import S3Proxy
from bench.servers import free_port
from harness.project import Project, json_lines

TOKEN_KEY = "0123456789abcdef" * 4
ENCRYPTION = "x-amz-server-side-encryption"


@pytest.fixture
def proxy(minio):
    with S3Proxy(minio.port) as running:
        yield running


def keep_on_s3(project, bucket, endpoint, **storage):
    project.configure(warehouse=f"s3://{bucket}/lake/", storage={"endpoint": endpoint, **storage})


def land_noise(project, rows):
    """Enough that does not compress for a multipart upload."""
    noise = random.Random(1)
    project.table("noise")
    project.land_parquet("noise", {"id": range(rows), "bytes": [noise.randbytes(1000) for _ in range(rows)]})


def test_a_project_moves_to_s3_by_its_settings_alone(project, minio, bucket):
    keep_on_s3(project, bucket, minio.endpoint)
    project.table("items", key=["id"], history=True, checks=["row_count > 0"])
    project.model("total", "SELECT sum(n) AS n FROM silver.items")
    for batch in range(3):
        project.land("items", {"id": 1, "n": batch}, {"id": 2 + batch, "n": 10})
        project.run()

    project.tarn("maintain", "--older-than", "0s", "--force")

    assert project.value("FROM gold.total") == 32
    assert project.value("SELECT count(*) FROM silver.items_history") == 6
    assert len([key for key in minio.keys(bucket, "lake/silver/items/") if key.endswith(".parquet")]) == 1
    assert [path.name for path in (project.root / "lake").iterdir()] == ["catalog.db"]
    pages = ["gold.total", "index", "silver.items", "silver.items_history"]
    assert sorted(minio.keys(bucket, "lake/docs/")) == [f"lake/docs/{name}.md" for name in pages]
    project.tarn("fsck", "--deep")
    latest = max(key for key in minio.keys(bucket, "lake/silver/items/") if key.endswith(".metadata.json"))
    assert project.value(f"SELECT count(*) FROM iceberg_scan('s3://{bucket}/{latest}')") == 4


def test_a_catalog_of_local_tables_is_not_taken_for_that_of_a_warehouse_on_s3(project, minio, bucket):
    land_noise(project, 1)
    project.run()
    keep_on_s3(project, bucket, minio.endpoint)
    assert "a `catalog` of its own" in project.tarn("run", expect=2).stderr


def test_files_land_on_s3_under_any_name_and_are_taken_once(project, minio, bucket):
    def land(key, body):
        minio.s3.put_object(Bucket=bucket, Key=f"in/{key}", Body=body)

    parquet = io.BytesIO()
    pq.write_table(pa.table({"id": [4]}), parquet)
    land("a b+c%20&é?#.json", json_lines([{"id": 1}]))
    land("day=1/b.csv", "id\n2\n")
    land("c.json.gz", gzip.compress(b'{"id": 3}'))
    land("d.parquet", parquet.getvalue())
    for ignored in ("empty.json", "folder/", "_SUCCESS"):
        land(ignored, b"")
    minio.s3.put_object(Bucket=bucket, Key="inner/other.json", Body=b'{"id": 9}')
    project.configure(storage={"endpoint": minio.endpoint})
    project.table("items", source=f"s3a://{bucket}/in")
    project.table("days", source=f"s3://{bucket}/in/day=*/*.csv")

    project.run()
    assert project.run().statuses["bronze.items"] == "unchanged"
    land("day=1/b.csv", "id\n2\n5\n")
    project.run()

    assert project.rows("SELECT id FROM silver.items ORDER BY id") == [(1,), (2,), (3,), (4,), (5,)]
    assert project.rows("SELECT id FROM silver.days ORDER BY id") == [(2,), (5,)]
    assert project.value("SELECT _source FROM bronze.items WHERE id = 1") == f"s3://{bucket}/in/a b+c%20&é?#.json"


def test_a_listing_of_several_pages_is_whole_and_ingested_files_can_be_deleted(project, minio, bucket):
    with ThreadPoolExecutor(4) as pool:
        for n in range(1010):
            pool.submit(minio.s3.put_object, Bucket=bucket, Key=f"in/{n}.json", Body=json.dumps({"id": n}))
    project.configure(storage={"endpoint": minio.endpoint})
    project.table("items", source={"path": f"s3://{bucket}/in", "after_ingest": "delete"})

    project.run()

    assert project.value("SELECT count(DISTINCT id) FROM silver.items") == 1010
    assert minio.keys(bucket) == []


def test_add_samples_a_prefix(project, minio, bucket):
    minio.s3.put_object(Bucket=bucket, Key="in/orders/1.csv", Body="id,n\n1,2\n")
    project.configure(storage={"endpoint": minio.endpoint})
    project.tarn("add", f"s3://{bucket}/in/orders/")
    project.run()
    assert project.rows("SELECT id, n FROM silver.orders") == [(1, 2)]


def test_a_large_file_goes_up_in_parts_and_comes_back_in_few_reads(project, bucket, proxy):
    keep_on_s3(project, bucket, proxy.endpoint)
    land_noise(project, 20_000)
    project.run()
    assert sum("partNumber" in request.path and "/bronze/" in request.path for request in proxy.requests) == 3

    proxy.requests.clear()
    project.tarn("fsck", "bronze.noise", "--deep")

    reads = [request for request in proxy.requests if request.method == "GET" and request.path.endswith(".parquet")]
    assert 2 <= len(reads) <= 16
    digest = "SELECT bit_xor(hash(id, bytes)) FROM "
    assert project.value(digest + "silver.noise") == project.value(digest + "'landing/noise/*.parquet'")


@pytest.mark.parametrize("fault", ["slow down", "lose the answer"])
def test_a_request_of_each_kind_that_fails_once_is_made_again(project, minio, bucket, proxy, fault):
    failed = set()

    def fail_first_of_its_kind(request):
        kind = request.method, *(word in request.path for word in ("?uploads", "uploadId", "list-type"))
        return None if kind in failed or failed.add(kind) else fault

    proxy.fault = fail_first_of_its_kind
    keep_on_s3(project, bucket, proxy.endpoint)
    land_noise(project, 10_000)

    project.run()

    assert project.value("SELECT count(*) FROM silver.noise") == 10_000
    assert len(failed) >= 7


def test_a_failed_upload_is_aborted_and_the_next_run_takes_the_rows(project, bucket, proxy):
    proxy.fault = lambda request: "slow down" if "partNumber=2" in request.path else None
    keep_on_s3(project, bucket, proxy.endpoint)
    land_noise(project, 10_000)

    failed = project.tarn("run", expect=1, env={"AWS_MAX_ATTEMPTS": "1"})

    assert f"cannot write s3://{bucket}/lake/bronze/noise/data/" in failed.stderr
    assert sum(request.method == "DELETE" and "uploadId" in request.path for request in proxy.requests) == 1
    proxy.fault = lambda _: None
    project.run()
    assert project.value("SELECT count(*) FROM silver.noise") == 10_000


def test_every_put_passes_a_policy_that_denies_unencrypted_ones(project, minio, bucket):
    resources = [f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"]
    statements = [
        {"Effect": "Allow", "Action": ["s3:*"], "Resource": resources},
        {
            "Effect": "Deny",
            "Action": ["s3:PutObject"],
            "Resource": resources[1:],
            "Condition": {"Null": {f"s3:{ENCRYPTION}": "true"}},
        },
    ]
    granted = minio.client("sts").assume_role(
        RoleArn="arn:aws:iam::000000000000:role/lake",
        RoleSessionName="tarn",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": statements}),
    )["Credentials"]
    project.env |= {
        "AWS_ACCESS_KEY_ID": granted["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": granted["SecretAccessKey"],
        "AWS_SESSION_TOKEN": granted["SessionToken"],
    }
    land_noise(project, 10)
    keep_on_s3(project, bucket, minio.endpoint)
    assert "needs `storage.kms_key`" in project.tarn("run", expect=1).stderr

    keep_on_s3(project, bucket, minio.endpoint, kms_key=minio.KMS_KEY)
    project.run()
    project.tarn("backup", f"s3://{bucket}/backup")

    assert project.value("SELECT count(*) FROM silver.noise") == 10
    heads = [minio.s3.head_object(Bucket=bucket, Key=key) for key in minio.keys(bucket)]
    assert {head["ServerSideEncryption"] for head in heads} == {"aws:kms"}


def test_each_zone_has_its_key_also_for_multipart_uploads(project, minio, bucket, proxy):
    keys = {"bronze": minio.KMS_KEY, "silver": f"arn:aws:kms:{minio.KMS_KEY}", "gold": "unknown-to-the-store"}
    keep_on_s3(project, bucket, proxy.endpoint, kms_key=keys)
    land_noise(project, 10_000)

    report = json.loads(project.tarn("run", "--json", expect=1, env={"AWS_MAX_ATTEMPTS": "1"}).stdout)

    assert [step["status"] for step in report["steps"]] == ["done", "done", "failed"]
    starts = [r for r in proxy.requests if r.path.endswith("?uploads") or (r.method == "PUT" and "?" not in r.path)]
    zones = {"quarantine": "bronze", "state": "silver", "ops": "gold"}
    assert {r.method for r in starts} == {"PUT", "POST"}
    for request in starts:
        space = request.path.split("/")[3]
        assert request.headers[f"{ENCRYPTION}-aws-kms-key-id"] == keys[zones.get(space, space)], request.path


def test_credentials_come_from_a_profile_too(project, minio, bucket):
    profile = f"[lake]\naws_access_key_id = {minio.USER}\naws_secret_access_key = {minio.PASSWORD}\n"
    del project.env["AWS_ACCESS_KEY_ID"], project.env["AWS_SECRET_ACCESS_KEY"]
    project.env |= {"AWS_PROFILE": "lake", "AWS_SHARED_CREDENTIALS_FILE": str(project.write(".credentials", profile))}
    keep_on_s3(project, bucket, minio.endpoint)
    land_noise(project, 1)
    project.run()
    assert minio.keys(bucket, "lake/silver/noise/data")


def test_what_is_wrong_with_the_store_is_named(project, minio, bucket):
    project.env["AWS_MAX_ATTEMPTS"] = "1"
    keep_on_s3(project, "no-such-bucket", minio.endpoint)
    assert "check the bucket's name" in project.tarn("run", expect=1).stderr
    keep_on_s3(project, bucket, minio.endpoint)
    assert "check the AWS credentials" in project.tarn("run", expect=1, env={"AWS_SECRET_ACCESS_KEY": "x"}).stderr
    keep_on_s3(project, bucket, f"http://127.0.0.1:{free_port()}")
    assert "`endpoint`" in project.tarn("run", expect=1).stderr


def test_a_local_lake_reaches_s3_by_backup_and_restore_and_keeps_its_erasures(project, binary, minio, bucket, tmp_path):
    project.configure(storage={"endpoint": minio.endpoint}, token_key=TOKEN_KEY)
    project.table("people", key=["id"], source=f"s3://{bucket}/in")
    minio.s3.put_object(Bucket=bucket, Key="in/1.json", Body=json_lines([{"id": 1, "n": 5}, {"id": 2, "n": 6}]))
    project.run()
    project.tarn("backup", f"s3://{bucket}/backup")
    receipt = json.loads(project.tarn("erase", "people", "--where", "id = 1", "--yes", "--json").stdout)
    assert f"s3://{bucket}/in/1.json" in json.dumps(receipt)

    moved = Project(binary, tmp_path / "moved")
    moved.env = project.env
    moved.configure(warehouse=f"s3://{bucket}/lake", storage={"endpoint": minio.endpoint}, token_key=TOKEN_KEY)
    moved.table("people", key=["id"], source=f"s3://{bucket}/in")
    moved.tarn("restore", f"s3://{bucket}/backup")

    assert moved.run().statuses["bronze.people"] == "unchanged"
    assert moved.rows("SELECT id, n FROM silver.people") == [(2, 6)]
    moved.tarn("fsck")


def test_a_prefix_of_parquet_is_registered(project, minio, bucket):
    parquet = io.BytesIO()
    pq.write_table(pa.table({"id": [1, 2]}), parquet)
    minio.s3.put_object(Bucket=bucket, Key="old/month=5/a.parquet", Body=parquet.getvalue())
    keep_on_s3(project, bucket, minio.endpoint)
    project.tarn("register", "raw.old", f"s3://{bucket}/old/")
    assert project.rows("SELECT id, month::INT FROM raw.old ORDER BY id") == [(1, 5), (2, 5)]
