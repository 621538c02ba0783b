"""A lake with some of everything, and ways to tell that another is the same."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import fastavro
import pyarrow.parquet as pq

from harness.changes import run_each
from harness.debezium import delete, update
from harness.foreign import open_catalog
from harness.project import Project, Report


def report(project: Project, *args: str | Path, expect: int = 0) -> Any:
    return json.loads(project.tarn(*args, "--json", expect=expect).stdout)


def clone(project: Project, root: Path) -> Project:
    """The project's own files and its sources, without its lake."""
    other = Project(project.binary, root)
    for name in ("tables", "models", "landing"):
        if (project.root / name).exists():
            shutil.copytree(project.root / name, root / name)
    shutil.copy(project.root / "tarn.yml", root)
    return other


def fingerprint(folder: Path) -> dict[Path, str]:
    return {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.rglob("*") if file.is_file()}


def mentions(folder: Path, text: str) -> list[Path]:
    """The files that have the text among their bytes, or in what they decode to."""
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in _with_decoded(file)]


def _with_decoded(file: Path) -> bytes:
    content = file.read_bytes()
    if content.startswith(b"PAR1"):
        return content + repr(pq.read_table(file).to_pylist()).encode()
    if content.startswith(b"Obj\x01"):
        with file.open("rb") as stream:
            return content + repr(list(fastavro.reader(stream))).encode()
    return content


class Shop:
    """Deletes in v2 and v3, history, tokens, quarantine, a view, an incremental model, a held branch and a tag."""

    TABLES = (
        "bronze.orders", "silver.orders", "silver.orders_history", "quarantine.orders", "bronze.items", "silver.items",
        "silver.log", "gold.totals", "state.orders_tombstones", "state.vault",
    )  # fmt: skip

    def __init__(self, project: Project, *, declare: bool = True) -> None:
        self.project = project
        if not declare:
            return
        project.configure(token_key="0123456789abcdef" * 4)
        email = {"name": "email", "type": "string", "pii": "tokenize"}
        project.table("orders", "debezium", key=["id"], history=True, schema=[email], partition_by=["bucket(2, id)"])
        project.table("items", "debezium", key=["id"], format_version=3)
        project.table("log", checks=["row_count < 3"])
        totals = "SELECT id, sum(n) AS n FROM silver.orders GROUP BY id"
        project.model("totals", totals, materialized="incremental", key=["id"])
        project.model("big", "SELECT id FROM silver.items WHERE n > 1", materialized="view")

    def live(self) -> None:
        project = self.project
        project.land("items", *(update({"id": id, "n": id}, id) for id in range(1, 10)))
        project.land("log", {"id": 1}, {"id": 2})
        run_each(project, "orders", [*(self._order(id, 1, id) for id in range(1, 10)), "nonsense"])
        orders = open_catalog(project).load_table("silver.orders")
        orders.manage_snapshots().create_tag(orders.current_snapshot().snapshot_id, "first").commit()
        project.land("items", update({"id": 1, "n": 5}, 11), delete({"id": 2}, 12))
        project.land("log", {"id": 3})
        project.land("orders", self._order(1, 2, 11), delete({"id": 2}, 12))
        project.run(expect=3)

    def go_on(self) -> Report:
        """Among the changes is a late one to a deleted key."""
        self.project.land("items", update({"id": 3, "n": 0}, 21), delete({"id": 4}, 22))
        self.project.land("orders", self._order(4, 7, 21), self._order(2, 9, 10))
        self.project.table("log")
        return self.project.run()

    def past(self) -> dict[str, Any]:
        """All that a restore keeps. Position deletes change in size with the paths in them."""
        snapshots = {table: self.project.snapshots(table) for table in self.TABLES}
        queries = ["SELECT _row_id, _last_updated_sequence_number, id FROM silver.items", "FROM gold.big"]
        queries += ["FROM silver.orders AT (VERSION => 'first')", "FROM silver.log AT (VERSION => 'held')"]
        for table, listed in snapshots.items():
            for snapshot in listed:
                snapshot["summary"] = {k: v for k, v in snapshot["summary"].items() if not k.endswith("files-size")}
                queries.append(f"FROM {table} AT (VERSION => {snapshot['snapshot_id']})")
        return {"snapshots": snapshots, "rows": self._rows(queries)}

    def present(self) -> list[tuple[Any, ...]]:
        """What does not depend on when it ran."""
        columns = "COLUMNS(lambda name: name NOT IN ('_run_id', '_ingest_hour', '_event_time', 'payload', '_origin'))"
        queries = [f"SELECT {columns} FROM {table}" for table in (*self.TABLES, "gold.big")]
        return self._rows([*queries, "SELECT _row_id, id FROM silver.items"])

    def _rows(self, queries: list[str]) -> list[tuple[Any, ...]]:
        parts = (
            f"SELECT {number} AS query, t::VARCHAR AS row FROM ({query}) t" for number, query in enumerate(queries)
        )
        return self.project.rows(" UNION ALL ".join(parts) + " ORDER BY ALL")

    @staticmethod
    def _order(id: int, n: int, at: int) -> Any:
        return update({"id": id, "n": n, "email": f"{chr(96 + id)}@example.com"}, at)
