"""Spark and PyIceberg read what tarn has compacted and expired, whoever wrote it, and Spark writes on."""

import json
import shutil

import pytest

from harness.debezium import delete, insert, update
from harness.engines import BUT_PYICEBERG, Where


def maintain(project, *args):
    project.tarn("maintain", *args, "--older-than", "0s", "--force")


@pytest.mark.parametrize(
    ("version", "layout"),
    [(2, {"sort_by": ["v desc"], "partition_by": ["bucket(2, id)"]}), (3, {"z_order_by": ["id", "v"]})],
)
def test_own_tables_after_upkeep(project, engines, version, layout):
    project.table("t", "debezium", key=["id"], history=True, format_version=version, bloom_filters=["v"], **layout)
    for batch in range(3):
        project.land("t", *(insert({"id": id, "v": f"v{id}"}, at=id + 1) for id in range(batch * 4, batch * 4 + 4)))
        project.run()
    project.land("t", update({"id": 1, "v": "new"}, at=20), delete({"id": 6}, at=21))
    project.run()
    tables = ["bronze.t", "silver.t", "silver.t_history"]
    before = {table: sorted(engines.spark(f"SELECT * FROM {table}"), key=repr) for table in tables}
    lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM silver.t ORDER BY id"
    row_ids = engines.spark(lineage) if version == 3 else None

    maintain(project)

    for table in tables:
        assert sorted(engines.spark(f"SELECT * FROM {table}"), key=repr) == before[table]
        assert engines.spark(f"SELECT count(*) FROM {table}.delete_files") == [(0,)]
    assert engines.ids("silver.t", Where("v", "=", "new")) == [1]
    assert engines.spark("SELECT count(*) FROM silver.t.data_files") == [(len(layout),)]
    if row_ids:
        assert engines.spark(lineage) == row_ids


@pytest.mark.parametrize("version", [1, 2, 3])
def test_sparks_table_after_upkeep(project, engines, version):
    mode = "copy-on-write" if version == 1 else "merge-on-read"
    (project.root / "lake").mkdir()
    engines.catalog.create_namespace("other")
    engines.spark(
        "CREATE TABLE other.t (id BIGINT, day DATE, s STRUCT<a: INT, b: ARRAY<STRING>>, m MAP<STRING, DOUBLE>) "
        f"USING iceberg TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = '{mode}')"
    )
    for start in (0, 4, 8):
        engines.spark(
            "INSERT INTO other.t SELECT id, date_add(DATE'2024-01-30', int(id)), "
            "named_struct('a', int(id), 'b', array('x', null)), map('k', id / 2) "
            f"FROM range({start}, {start + 4}, 1, 1)"
        )
        if start == 4:
            engines.spark("ALTER TABLE other.t ADD PARTITION FIELD month(day)")
    engines.spark("DELETE FROM other.t WHERE id IN (1, 9)")
    before = engines.rows("other.t", by=BUT_PYICEBERG)

    maintain(project, "other.t")

    assert engines.rows("other.t") == before
    assert engines.spark("SELECT content, spec_id, record_count FROM other.t.files ORDER BY 3") == [
        (0, 1, 1),
        (0, 1, 9),
    ]
    assert engines.spark("SELECT operation FROM other.t.snapshots") == [("replace",)]
    engines.spark("DELETE FROM other.t WHERE id = 2")
    assert engines.ids("other.t", by=BUT_PYICEBERG) == [0, 3, 4, 5, 6, 7, 8, 10, 11]


def without_unpublished_snapshots(path, scratch):
    """A copy of a table, or its metadata file. One of them comes without an old snapshot's manifest list."""
    folder = path if path.is_dir() else path.parent.parent
    copy = shutil.copytree(folder, scratch / "published", copy_function=shutil.copyfile)
    for file in copy.glob("metadata/*.metadata.json"):
        metadata = json.loads(file.read_text())
        for snapshot in list(metadata.get("snapshots", [])):
            if not file.with_name(snapshot["manifest-list"].split("/")[-1]).exists():
                metadata["snapshots"].remove(snapshot)
        file.write_text(json.dumps(metadata))
    return copy / path.relative_to(folder)


@pytest.mark.parametrize(
    "table",
    [
        *(
            f"iceberg-impala/hadoop_catalog/ice/iceberg_v2_delete_{name}"
            for name in ("both_eq_and_pos", "equality", "equality_nulls", "equality_multi_eq_ids")
        ),
        "iceberg-impala/hadoop_catalog/ice/iceberg_v2_delete_equality_partition_evolution",
        "iceberg-duckdb/data/persistent/equality_deletes/warehouse/mydb/mytable",
        "iceberg-duckdb/data/persistent/equality_deletes/warehouse/mydb/mytable_partitioned",
        "iceberg-duckdb/data/persistent/equality_delete_cross_partition/warehouse/ns/t/metadata/vfinal.metadata.json",
        "iceberg-duckdb/data/persistent/equality_delete_extra_column/warehouse/ns/t/metadata/vfinal.metadata.json",
    ],
)
def test_published_tables_with_equality_deletes_compact_to_the_same_rows(project, engines, public_data, table):
    original = f"FROM iceberg_scan('{public_data / table}', allow_moved_paths => true) ORDER BY ALL"
    project.tarn("register", "other.t", without_unpublished_snapshots(public_data / table, project.root), "--copy")
    assert engines.spark("SELECT 1 FROM other.t.delete_files WHERE content = 2")

    maintain(project, "other.t")

    assert project.rows("FROM other.t ORDER BY ALL") == project.rows(original) != []
    assert engines.spark("SELECT count(*) FROM other.t.delete_files") == [(0,)]
    assert len(engines.rows("other.t")) == len(project.rows(original))
