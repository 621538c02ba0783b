"""Reads a peer's Iceberg tables, with `tarn sql`."""

import re
from collections.abc import Iterable
from pathlib import Path

from bench.digest import Contents, Digest, contents_sql
from bench.options import Options
from bench.peers.sql import literal
from bench.project import Project
from bench.shape import ORDERS


def digests(options: Options, namespaces: Iterable[Path]) -> list[Digest]:
    """Those of the tables `raw` and `latest` in each of these folders."""
    queries = [
        query
        for folder in namespaces
        for query in contents_sql(ORDERS, _scan(folder / "raw"), _scan(folder / "latest"))
    ]
    with options.scratch() as folder:
        return Project(options.tarn, folder).digests(queries)


def contents(options: Options, namespace: Path) -> Contents:
    return Contents(*digests(options, [namespace]))


def _scan(table: Path) -> str:
    newest = max(table.glob("metadata/*.metadata.json"), key=lambda file: int(re.findall(r"\d+", file.name)[0]))
    return f"iceberg_scan({literal(newest)})"
