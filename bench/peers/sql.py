"""The SQL that the peers share. It imports no engine, so that a script's memory is that of its own."""

from pathlib import Path

from bench.shape import Shape

DUCKDB_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
}


def literal(path: Path | str) -> str:
    """Bound parameters would make DuckDB import pandas, on the clock."""
    return "'" + str(path).replace("'", "''") + "'"


def decode_in_duckdb(shape: Shape, files: list[Path]) -> str:
    """The rows of the raw table. Given types spare DuckDB sampling, and it converts only the fields it needs."""
    envelope = {
        "before": f"STRUCT(order_id {shape.key_type.duckdb})",
        "after": f"STRUCT({', '.join(f'{name} {type.duckdb}' for name, type in shape.columns.items())})",
        "source": "STRUCT(lsn BIGINT, ts_ms BIGINT)",
        "op": "VARCHAR",
    }
    fields = "*"
    if shape.schema_part:
        envelope = {"payload": f"STRUCT({', '.join(f'{name} {type}' for name, type in envelope.items())})"}
        fields = "payload.*"
    lines = f"read_json([{', '.join(map(literal, files))}], format = 'newline_delimited', columns = {envelope})"
    return f"""
        SELECT coalesce(after.order_id, before.order_id) AS order_id, after.* EXCLUDE (order_id),
            op AS _op, source.lsn AS _lsn, epoch_ms(source.ts_ms) AS _event_time
        FROM (SELECT {fields} FROM {lines})"""


def current_columns(shape: Shape) -> list[str]:
    return [*shape.columns, "_lsn", "_event_time"]


def last_events(events: str) -> str:
    """Each key's. No two share an LSN here, and this join spares a window function's sort of whole rows."""
    return f"SELECT * FROM {events} WHERE _lsn IN (SELECT max(_lsn) FROM {events} GROUP BY order_id)"


def live_rows(shape: Shape, events: str) -> str:
    return f"SELECT {', '.join(current_columns(shape))} FROM ({last_events(events)}) WHERE _op != 'd'"


def merge(shape: Shape, table: str, events: str) -> str:
    columns = current_columns(shape)
    return f"""
        MERGE INTO {table} t USING ({last_events(events)}) e ON t.order_id = e.order_id
        WHEN MATCHED AND e._op = 'd' THEN DELETE
        WHEN MATCHED THEN UPDATE SET {", ".join(f"{name} = e.{name}" for name in columns if name != "order_id")}
        WHEN NOT MATCHED AND e._op != 'd' THEN
            INSERT ({", ".join(columns)}) VALUES ({", ".join(f"e.{name}" for name in columns)})"""
