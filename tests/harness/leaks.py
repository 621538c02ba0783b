"""Searches everything that a project has stored for values that should not be there."""

import base64
import gzip
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import fastavro
import pyarrow.parquet as pq

from harness.project import Project

Value = str | int | bytes


def find_leaks(project: Project, values: Iterable[Value], output: str = "") -> dict[Value, set[str]]:
    """Each value that is found, with where: among a file's bytes, in what it decodes to, or in `output`."""
    files = [file for folder in ("lake", ".tarn") for file in (project.root / folder).rglob("*") if file.is_file()]
    places = {"output": output.encode()}
    for file in files:
        name = str(file.relative_to(project.root))
        places[name] = file.read_bytes()
        places[f"{name}, decoded"] = b"\n".join(_atoms(_decode(file)))
    found = {
        value: {place for place, content in places.items() if any(form in content for form in _forms(value))}
        for value in values
    }
    return {value: where for value, where in found.items() if where}


def _forms(value: Value) -> list[bytes]:
    """Text is also looked for by its start, which is all that a truncated bound keeps."""
    if isinstance(value, bytes):
        return [value]
    text = str(value).encode()[:12]
    forms = [text, text.lower(), text.hex().encode(), text.hex().upper().encode()]
    forms += [base64.b64encode(text[skipped:][:9]) for skipped in range(3)]
    if isinstance(value, int):
        forms += [value.to_bytes(8, "little"), value.to_bytes(8, "big"), f"{value:x}".encode()]
    return forms


def _decode(file: Path) -> Any:
    content = file.read_bytes()
    if content.startswith(b"PAR1"):
        with pq.ParquetFile(file) as parquet:
            return [parquet.read().to_pylist(), parquet.metadata.to_dict(), parquet.metadata.metadata]
    if content.startswith(b"Obj\x01"):
        with file.open("rb") as stream:
            reader = fastavro.reader(stream)
            return [reader.metadata, list(reader)]
    if content.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(file)) as db:
            return list(db.iterdump())
    if file.name.endswith(".json"):
        return json.loads(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)
    assert file.parent.name == ".tarn" or file.suffix in (".puffin", ".md"), f"{file} is of a kind that is not searched"
    return []


def _atoms(value: Any) -> Iterator[bytes]:
    if isinstance(value, dict | list | tuple):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _atoms(part)
    else:
        yield value if isinstance(value, bytes) else str(value).encode()
