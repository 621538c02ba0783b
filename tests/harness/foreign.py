"""Tables that PyIceberg writes into a project's catalog, for shapes that tarn's own pipeline does not make."""

import re
from typing import Any

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Table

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


def files_read(project: Project, query: str) -> list[int]:
    """What EXPLAIN ANALYZE says of each scan."""
    return sorted(map(int, re.findall(r"Files Read: (\d+)", project.tarn("sql", f"EXPLAIN ANALYZE {query}").stdout)))
