"""Editing a table's layout, and what `tarn status` says of its files."""

import json
import random

import pytest

from harness.changes import run_each
from harness.debezium import delete, update
from harness.lake import columns, local_path, metadata

TABLES = ("silver.t", "silver.t_history", "gold.whole", "gold.sliced")
LAYOUTS = [
    {},
    {"partition_by": ["g"], "sort_by": ["id desc"]},
    {"partition_by": ["bucket(2, id)", "day(ts)"]},
    {"partition_by": ["month(ts)"], "sort_by": ["g"]},
    {"partition_by": ["g"]},
    {},
]


@pytest.fixture(autouse=True)
def manual_upkeep(project):
    project.configure(upkeep="manual")


def layout_of(project, table):
    document = metadata(project, table)
    [spec] = (one for one in document["partition-specs"] if one["spec-id"] == document["default-spec-id"])
    [order] = (one for one in document["sort-orders"] if one["order-id"] == document["default-sort-order-id"])
    return len(spec["fields"]), len(order["fields"])


def status_of(project, table):
    [entry] = (entry for entry in project.status()["tables"] if entry["table"] == table)
    return entry


@pytest.mark.parametrize("format_version", [2, 3])
def test_a_new_layout_rewrites_nothing_and_rows_stay_right_across_specs(project, write_mode, format_version):
    chance = random.Random(5)
    rows = {}
    position = 0
    for layout in LAYOUTS:
        keys = {"format_version": format_version, "partition_by": [], **layout}
        schema = columns(id="long", g="string", ts="timestamp")
        project.table("t", "debezium", key=["id"], history=True, schema=schema, write_mode=write_mode, **keys)
        project.model("whole", "SELECT id, g, ts FROM silver.t", **keys)
        sliced = {"materialized": "incremental", "key": ["id"], "write_mode": write_mode}
        project.model("sliced", "SELECT id, g, ts FROM silver.t", **sliced, **keys)
        if rows:
            snapshots = [metadata(project, table)["snapshots"] for table in TABLES]
            steps = project.run().steps
            assert all("new layout" in steps[table]["notes"][0] for table in ("silver.t", "gold.whole", "gold.sliced"))
            assert [metadata(project, table)["snapshots"] for table in TABLES] == snapshots
            wanted = (len(keys["partition_by"]), len(keys.get("sort_by", [])))
            assert [layout_of(project, table) for table in TABLES] == [wanted] * len(TABLES)

        events = []
        for id in chance.sample(range(16), 5 if rows else 16):
            position += 1
            if id in rows and chance.random() < 0.3:
                del rows[id]
                events.append(delete({"id": id}, position))
            else:
                rows[id] = {
                    "id": id,
                    "g": chance.choice(["a", "b", None]),
                    "ts": f"2024-0{position % 3 + 1}-01T00:00:00",
                }
                events.append(update(rows[id], position))
        project.land("t", *events)
        notes = project.run().steps["gold.sliced"]["notes"]
        assert position == 16 or notes[0].startswith("incremental")

        sources = ("silver.t", "(FROM silver.t_history WHERE _is_current)", "gold.whole", "gold.sliced")
        for condition, test in {"true": lambda _: True, "g = 'a'": lambda row: row["g"] == "a"}.items():
            query = " UNION ALL ".join(f"SELECT id, g FROM {source} WHERE {condition}" for source in sources)
            wanted = [(id, rows[id]["g"]) for id in sorted(rows) if test(rows[id]) for _ in sources]
            assert project.rows(f"{query} ORDER BY id") == wanted


def test_a_layout_changes_in_the_same_run_as_an_incremental_models_rows(project):
    project.table("t", key=["id"])
    project.model("m", "SELECT id, g FROM silver.t", materialized="incremental", key=["id"])
    run_each(project, "t", [{"id": 1, "g": "a"}, {"id": 2, "g": "b"}])
    project.model("m", "SELECT id, g FROM silver.t", materialized="incremental", key=["id"], partition_by=["g"])
    project.land("t", {"id": 2, "g": "c"})

    assert project.run().steps["gold.m"]["notes"][0].startswith("incremental")
    assert project.rows("FROM gold.m ORDER BY id") == [(1, "a"), (2, "c")]
    assert layout_of(project, "gold.m") == (1, 0)


def test_keys_for_compaction_become_properties_spelled_as_the_columns_are(project):
    def stored(table):
        properties = metadata(project, table)["properties"].items()
        return {
            key: value for key, value in properties if key.startswith(("tarn.z-", "tarn.recomp", "write.parquet.b"))
        }

    keys = {"z_order_by": ["id", "A,B"], "bloom_filters": ["A,B"], "recompress_after": "1s"}
    project.table("t", key=["Id"], history=True, **keys)
    project.model("m", "FROM silver.t", **keys)
    run_each(project, "t", [{"Id": 1, "a,b": "x", "flag": True}])

    assert stored("bronze.t") == {"tarn.recompress-after-ms": "1000"}
    for table in ("silver.t", "silver.t_history", "gold.m"):
        assert stored(table) == {
            "tarn.recompress-after-ms": "1000",
            "tarn.z-order": '["Id","a,b"]',
            "write.parquet.bloom-filter-enabled.column.a,b": "true",
        }

    for mistake, message in [({"bloom_filters": ["flag"]}, "boolean"), ({"z_order_by": ["id", "nope"]}, "`nope`")]:
        project.table("t", key=["id"], history=True, **mistake)
        assert message in project.tarn("run", expect=2).stderr
    project.table("t", key=["id"], history=True)
    project.model("m", "FROM silver.t", bloom_filters=["nope"])
    assert "`nope`" in project.tarn("run", expect=2).stderr
    project.model("m", "FROM silver.t", bloom_filters=[])
    project.run()
    assert [stored(table) for table in ("bronze.t", "silver.t", "silver.t_history", "gold.m")] == [{}] * 4


def test_status_and_metrics_tell_of_small_files_and_deleted_rows(project):
    project.table("t", key=["id"], target_file_size="32KB", owner="data-platform@example.com")
    chance = random.Random(1)
    run_each(project, "t", [{"id": id, "v": chance.randbytes(200).hex()} for id in range(60)], [{"id": 0, "v": ""}])
    sizes = [local_path(file).stat().st_size for (file,) in project.rows("SELECT DISTINCT _file FROM silver.t")]
    small = sum(size < 8192 for size in sizes) / len(sizes)

    entry = status_of(project, "silver.t")
    assert (entry["files"], entry["average_file_bytes"]) == (len(sizes), sum(sizes) // len(sizes))
    assert (entry["small_file_ratio"], entry["delete_ratio"], entry["warnings"]) == (small, 1 / 61, [])
    assert 0 < small < 1
    lines = project.tarn("status").stdout.splitlines()
    assert next(line for line in lines if line.startswith("silver.t")).split()[7:9] == [f"{small:.0%}", "2%"]
    assert max(map(len, lines)) <= 120

    def metric(name):
        text = (project.root / ".tarn/metrics.prom").read_text()
        [line] = (line for line in text.splitlines() if line.startswith(f"tarn_table_{name}{{") and "silver.t" in line)
        return float(line.split()[-1])

    assert (metric("small_file_ratio"), metric("delete_ratio")) == pytest.approx((small, 1 / 61))
    project.tarn("maintain", "--compact")
    project.run()
    entry = status_of(project, "silver.t")
    assert (metric("small_file_ratio"), metric("delete_ratio")) == (entry["small_file_ratio"], entry["delete_ratio"])
    assert entry["small_file_ratio"] < small


@pytest.mark.parametrize(
    ("term", "advice"), [("hour(ts)", "use `day(ts)` instead"), ("id", "use `bucket(16, id)` instead")]
)
def test_a_spec_that_explodes_is_named_with_a_coarser_one(project, term, advice):
    schema = columns(id="long", ts="timestamp")
    project.table("t", schema=schema, partition_by=["g", term])
    project.land("t", *({"id": n, "g": n % 2, "ts": f"2024-01-{n // 24 + 1:02}T{n % 24:02}:00:00"} for n in range(500)))

    [warning] = json.loads(project.tarn("run", "--json").stdout)["warnings"]

    assert all(part in warning for part in ("silver.t has 500 partitions", f"`{term}` has 500 values", advice))
    assert status_of(project, "silver.t")["warnings"] == [warning]
    assert warning in project.tarn("status").stdout
    assert json.loads(project.tarn("run", "--json").stdout)["warnings"] == []
    project.table("t", schema=schema, partition_by=["g"])
    project.run()
    assert status_of(project, "silver.t")["warnings"] == []
