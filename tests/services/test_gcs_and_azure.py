import random
import uuid

import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from bench.servers import wait_until
from harness.emulators import Azurite, FakeGcs
from harness.project import json_lines

pytestmark = pytest.mark.slow  # an emulator is compiled first


@pytest.fixture(scope="module", params=[FakeGcs, Azurite])
def store(request):
    with request.param() as server:
        yield server


@pytest.fixture
def bucket(project, store):
    project.env |= store.environment
    name = f"b{uuid.uuid4().hex[:12]}"
    store.make_bucket(name)
    return name


def files_below(store, folder):
    return [info.path for info in store.files.get_file_info(fs.FileSelector(folder, recursive=True)) if info.is_file]


def put(store, path, text):
    with store.files.open_output_stream(path) as file:
        file.write(text.encode())


def test_a_lake_is_kept_compacted_and_cleaned_there(project, store, bucket):
    project.configure(warehouse=f"{store.location(bucket)}/lake/")
    project.table("items", key=["id"], history=True, checks=["row_count > 0"])
    project.model("total", "SELECT sum(n) AS n FROM silver.items")
    for batch in range(3):
        project.land("items", {"id": 1, "n": batch}, {"id": 2 + batch, "n": 10})
        project.run()
    put(store, f"{bucket}/lake/silver/items/data/orphan.parquet", "x")

    project.tarn("maintain", "--older-than", "0s", "--force")

    project.tarn("fsck", "--deep")
    assert project.value("FROM gold.total") == 32
    assert project.value("SELECT count(*) FROM silver.items_history") == 6
    [data] = [path for path in files_below(store, f"{bucket}/lake/silver/items") if path.endswith(".parquet")]
    assert sorted(pq.read_table(data, filesystem=store.files)["n"].to_pylist()) == [2, 10, 10, 10]


def test_landed_files_are_taken_once_also_if_replaced_within_a_second(project, store, bucket):
    put(store, f"{bucket}/in/day=1/a b+c%20é.json", json_lines([{"id": 1}]))
    put(store, f"{bucket}/in/empty.json", "")
    put(store, f"{bucket}/inner/other.json", json_lines([{"id": 9}]))
    project.table("items", source=f"{store.location(bucket)}/in".replace("abfss:", "abfs:"))
    for id in (2, 3, 4):
        put(store, f"{bucket}/in/b.json", json_lines([{"id": id}]))
        project.run()
    project.run()
    assert project.rows("SELECT id FROM silver.items ORDER BY id") == [(1,), (2,), (3,), (4,)]

    project.table("items", source={"path": f"{store.location(bucket)}/in", "after_ingest": "delete"})
    put(store, f"{bucket}/in/c.json", json_lines([{"id": 5}]))
    wait_until(lambda: project.run() and f"{bucket}/in/c.json" not in files_below(store, bucket), "its removal", 20)
    assert project.value("SELECT count(*) FROM silver.items") == 5


def test_large_files_reach_it_by_backup_and_restore(project, store, bucket):
    noise = random.Random(1)
    project.table("noise")
    project.land_parquet("noise", {"id": range(12_000), "bytes": [noise.randbytes(1000) for _ in range(12_000)]})
    project.run()
    digest = "SELECT sum(hash(id, bytes))::TEXT FROM silver.noise"
    before = project.value(digest)
    project.tarn("backup", f"{store.location(bucket)}/backup")

    project.configure(warehouse=f"{store.location(bucket)}/lake", catalog={"path": "other/catalog.db"})
    project.tarn("restore", f"{store.location(bucket)}/backup")

    assert project.value(digest) == before
    assert project.run().statuses["bronze.noise"] == "unchanged"


def test_a_missing_bucket_is_named(project, store, bucket):
    project.table("items", source=f"{store.location('missing')}/in")
    assert "there is no such bucket" in project.tarn("run", expect=1).stderr


def test_a_sas_token_is_used_and_never_shown(project, store, bucket):
    if not isinstance(store, Azurite):
        pytest.skip("it is Azure's")
    put(store, f"{bucket}/in/1.json", json_lines([{"id": 1}]))
    project.table("items", source=f"{store.location(bucket)}/in")
    project.env |= {"AZURE_STORAGE_KEY": "", "AZURE_STORAGE_SAS_TOKEN": store.sas_token(permissions="w")}
    errors = project.tarn("run", expect=1).stderr
    assert "cannot list" in errors
    assert store.sas_token(permissions="w").rpartition("sig=")[2][:8] not in errors + str(project.sql("FROM ops.runs"))

    project.env["AZURE_STORAGE_SAS_TOKEN"] = store.sas_token(permissions="rl")
    project.run()
    assert project.rows("SELECT id FROM silver.items") == [(1,)]
