"""Trino: reads a step's events through the Hive connector, appends them to a raw table, and merges them."""

import uuid
from pathlib import Path

from bench.digest import Contents
from bench.measure import Measurement
from bench.options import Options
from bench.peers import iceberg_tables, sql
from bench.peers.trino_server import TrinoServer
from bench.shape import ORDERS, TIMESTAMP
from bench.workload import Step

# Hive's JSON has no timestamps with a zone, so they are read as text.
AFTER = ", ".join(f"{name} {'varchar' if type == TIMESTAMP else type.trino}" for name, type in ORDERS.columns.items())
ENVELOPE = f"before row(order_id bigint), after row({AFTER}), source row(lsn bigint, ts_ms bigint), op varchar"
CELLS = ", ".join(
    f"CAST(from_iso8601_timestamp(after.{name}) AS {type.trino}) AS {name}" if type == TIMESTAMP else f"after.{name}"
    for name, type in ORDERS.columns.items()
    if name != "order_id"
)


class TrinoJob:
    def __init__(self, options: Options, server: TrinoServer, folder: Path) -> None:
        self._options = options
        self._server = server
        self._folder = folder
        self._schema = f"s{uuid.uuid4().hex}"
        self._steps = 0
        server.execute(f"CREATE SCHEMA hive.{self._schema}", f"CREATE SCHEMA iceberg.{self._schema}")

    def apply(self, step: Step) -> Measurement:
        self._steps += 1
        lines, landing = f"hive.{self._schema}.step{self._steps}", self._folder / f"step{self._steps}"
        step.link_into(landing)
        self._server.execute(
            f"CREATE TABLE {lines} ({ENVELOPE}) WITH (format = 'JSON', external_location = {_url(landing)})"
        )

        raw, latest = f"iceberg.{self._schema}.raw", f"iceberg.{self._schema}.latest"
        decoded = f"""
            SELECT coalesce(after.order_id, before.order_id) AS order_id, {CELLS}, op AS _op, source.lsn AS _lsn,
                CAST(from_unixtime(source.ts_ms / 1e3) AS {TIMESTAMP.trino}) AS _event_time, {self._steps} AS _step
            FROM {lines}"""
        events = f"(SELECT * FROM {raw} WHERE _step = {self._steps})"
        if self._steps > 1:
            return self._server.execute(f"INSERT INTO {raw} {decoded}", sql.merge(ORDERS, latest, events))
        live = sql.live_rows(ORDERS, events)
        return self._server.execute(
            f"CREATE TABLE {raw} WITH (location = {_url(self._folder / 'raw')}) AS {decoded}",
            f"CREATE TABLE {latest} WITH (location = {_url(self._folder / 'latest')}) AS {live}",
        )

    def contents(self) -> Contents:
        return iceberg_tables.contents(self._options, self._folder)


def _url(folder: Path) -> str:
    return sql.literal(f"file://{folder}")
