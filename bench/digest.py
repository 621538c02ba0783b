"""Cheap ways to tell that tables have the right rows."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bench.events import START_MILLIS, TICK_MILLIS, Events
from bench.shape import Shape
from bench.workload import Workload


class Digest(NamedTuple):
    """A table's rows, whatever their order."""

    rows: int
    checksum: int


class Contents(NamedTuple):
    raw: Digest
    current: Digest


def require_same(what: str, found: Mapping[str, object]) -> None:
    first, *others = found.values()
    if any(other != first for other in others):
        sys.exit(f"the rows differ {what}: {dict(found)}")


def digest_sql(table: str, columns: str) -> str:
    return f"SELECT count(*) AS rows, sum(hash({columns})) AS checksum FROM {table}"


def contents_sql(shape: Shape, raw: str, current: str) -> list[str]:
    return [digest_sql(raw, f"{shape.column_names}, _op"), digest_sql(current, shape.column_names)]


class Winners(NamedTuple):
    """Which event gave each key its row. This needs no second program, and reads two columns."""

    events: int
    rows: int
    sum_of_keys: int
    sum_of_events: int


WINNERS_SQL = f"""
    SELECT (SELECT count(*) FROM bronze.orders) AS events, count(*) AS rows,
        sum((epoch_ms(created_at) - {START_MILLIS}) // {TICK_MILLIS}) AS sum_of_keys,
        sum((epoch_ms(updated_at) - {START_MILLIS}) // {TICK_MILLIS}) AS sum_of_events
    FROM silver.orders"""


def expected_winners(workload: Workload) -> Winners:
    """After all the steps that the workload has given, which include its whole load."""
    loaded = workload.stream.loaded
    changes = Events(workload.stream, loaded, workload.events)
    keys, from_the_end = np.unique(changes.keys[::-1], return_index=True)
    live = ~changes.deletes[::-1][from_the_end]
    events = changes.numbers[::-1][from_the_end]
    changed = keys[keys < loaded]
    sum_of_unchanged = loaded * (loaded - 1) // 2 - int(changed.sum())
    return Winners(
        events=workload.events,
        rows=loaded - len(changed) + int(live.sum()),
        sum_of_keys=sum_of_unchanged + int(keys[live].sum()),
        sum_of_events=sum_of_unchanged + int(events[live].sum()),
    )
