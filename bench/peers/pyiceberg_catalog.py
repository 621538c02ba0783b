"""PyIceberg's catalog of a lake folder, laid out as tarn's is."""

from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog


def open_catalog(name: str, lake: Path) -> SqlCatalog:
    lake.mkdir(parents=True, exist_ok=True)
    return SqlCatalog(name, uri=f"sqlite:///{lake}/catalog.db", warehouse=f"file://{lake}")
