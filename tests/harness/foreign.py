"""Tables that PyIceberg writes into a project's catalog, for shapes that tarn's own pipeline does not make."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyiceberg.typedef import Record

from harness.lake import local_path
from harness.project import Project


def open_catalog(project: Project) -> SqlCatalog:
    lake = project.root / "lake"
    lake.mkdir(exist_ok=True)
    return SqlCatalog(project.name, uri=f"sqlite:///{lake}/catalog.db", warehouse=f"file://{lake}")


def create_table(project: Project, name: str, schema: pa.Schema, **options: Any) -> Table:
    catalog = open_catalog(project)
    catalog.create_namespace_if_not_exists(name.split(".", maxsplit=1)[0])
    return catalog.create_table(name, schema, **options)


def append(table: Table, **columns: Any) -> int:
    """Adds one file with all the table's columns, and returns the snapshot's id."""
    table.append(pa.table(columns, schema=table.schema().as_arrow()))
    return table.current_snapshot().snapshot_id


class _DeleteManifestWriter(manifest.ManifestWriterV2):
    def content(self) -> manifest.ManifestContent:
        return manifest.ManifestContent.DELETES

    @property
    def _meta(self) -> dict[str, str]:
        return {**super()._meta, "content": "deletes"}


def delete_by_equality(table: Table, **columns: Any) -> None:
    """Commits an equality delete file to an unpartitioned v2 table, as Flink would. PyIceberg has no call for it."""
    parent, id, number = table.current_snapshot(), table.metadata.new_snapshot_id(), table.last_sequence_number + 1
    schema = table.schema().select(*columns)
    rows = pa.table(columns, schema=schema.as_arrow())
    path, listing = f"{table.location()}/data/{id}.parquet", f"{table.location()}/metadata/snap-{id}.avro"
    pq.write_table(rows, local_path(path))
    file = manifest.DataFile.from_args(
        content=manifest.DataFileContent.EQUALITY_DELETES,
        file_path=path,
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=len(rows),
        file_size_in_bytes=local_path(path).stat().st_size,
        equality_ids=[field.field_id for field in schema.fields],
    )
    output = table.io.new_output(f"{table.location()}/metadata/{id}-m0.avro")
    with _DeleteManifestWriter(table.spec(), table.schema(), output, id, "deflate") as writer:
        writer.add(manifest.ManifestEntry.from_args(status=manifest.ManifestEntryStatus.ADDED, data_file=file))
    with manifest.write_manifest_list(
        2, table.io.new_output(listing), id, parent.snapshot_id, number, "deflate"
    ) as out:
        out.add_manifests([writer.to_manifest_file(), *parent.manifests(table.io)])
    snapshot = Snapshot(
        snapshot_id=id,
        parent_snapshot_id=parent.snapshot_id,
        sequence_number=number,
        manifest_list=listing,
        summary=Summary(Operation.DELETE),
        schema_id=table.schema().schema_id,
    )
    updates = (
        AddSnapshotUpdate(snapshot=snapshot),
        SetSnapshotRefUpdate(ref_name="main", type="branch", snapshot_id=id),
    )
    table.catalog.commit_table(table, (), updates)


def files_read(project: Project, query: str) -> list[int]:
    """What EXPLAIN ANALYZE says of each scan."""
    return sorted(map(int, re.findall(r"Files Read: (\d+)", project.tarn("sql", f"EXPLAIN ANALYZE {query}").stdout)))
