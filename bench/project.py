"""A tarn project, driven through the command line."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.digest import Digest
from bench.measure import Measurement, measure
from bench.shape import ORDERS, Shape

CATALOG = "bench"


class Project:
    def __init__(self, binary: Path, folder: Path, **settings: object) -> None:
        self.folder = folder
        self._binary = binary
        (folder / "tables").mkdir(parents=True)
        lines = [f"{key}: {value}\n" for key, value in {"name": CATALOG, **settings}.items()]
        (folder / "tarn.yml").write_text("".join(lines))

    def write_table(self, name: str, **keys: object) -> None:
        (self.folder / f"tables/{name}.yml").write_text(json.dumps(keys))

    def write_orders_table(self, name: str, shape: Shape = ORDERS, tokenized: str = "", **keys: object) -> None:
        """The columns' types are declared, as they are to the peers."""
        schema = [
            {"name": column, "type": type.iceberg, "pii": "tokenize" if column == tokenized else "none"}
            for column, type in shape.columns.items()
        ]
        source = {"path": str(self.landing(name)), "format": "debezium"}
        self.write_table(name, source=source, key=["order_id"], schema=schema, **keys)

    def landing(self, table: str = "orders") -> Path:
        return self.folder / "landing" / table

    def command(self, *args: str | Path) -> list[str | Path]:
        return [self._binary, "-C", self.folder, *args]

    def tarn(self, *args: str | Path, stdin: str = "") -> Measurement:
        return measure(self.command(*args), stdin)

    def rows(self, *queries: str) -> list[dict[str, Any]]:
        output = self.tarn("sql", "--format", "jsonl", stdin=";\n".join(queries)).output
        return [json.loads(line) for line in output.splitlines()]

    def digests(self, queries: Sequence[str]) -> list[Digest]:
        return [Digest(**row) for row in self.rows(*queries)]
