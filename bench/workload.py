"""Generates the orders workload: Debezium Postgres events without the schema part, about 490 bytes each."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

import duckdb

EVENTS = {"load": 5_000_000, "batch": 500_000, "trickle": 10_000}
EVENTS_PER_FILE = 260_000  # about 128 MB

# Name, Iceberg type, DuckDB type.
COLUMNS = [
    ("order_id", "long", "BIGINT"),
    ("customer_id", "long", "BIGINT"),
    ("status", "string", "VARCHAR"),
    ("amount", "decimal(10,2)", "DECIMAL(10,2)"),
    ("country", "string", "VARCHAR"),
    ("quantity", "int", "INTEGER"),
    ("email", "string", "VARCHAR"),
    ("note", "string", "VARCHAR"),
    ("created_at", "timestamptz", "TIMESTAMPTZ"),
    ("updated_at", "timestamptz", "TIMESTAMPTZ"),
]
COLUMN_NAMES = ", ".join(name for name, _, _ in COLUMNS)

# All of them pass. The events' times start in 2024.
CHECKS = [
    "row_count > 0",
    "missing_count(customer_id) = 0",
    "missing_percent(email) < 1",
    "duplicate_count(order_id) = 0",
    "invalid_count(status) = 0: {valid values: [new, paid, packed, shipped, delivered]}",
    "invalid_percent(country) < 1: {valid values: [US, CA, GB, DE, FR]}",
    "invalid_count(amount) = 0: {valid min: 0, valid max: 1000}",
    "invalid_count(email) = 0: {valid regex: '^[^@]+@[^@]+$'}",
    "failed rows: {fail condition: quantity < 1 OR created_at IS NULL}",
    "freshness(updated_at) < 36500d",
]

# Event n depends on n and the seed alone. An insert's key is its own n, so it is new.
EVENTS_SQL = """
WITH drawn AS (
    SELECT n, md5($seed || ':' || n) AS note, md5_number_lower(note) AS a, md5_number_upper(note) AS b
    FROM range($first, $end) AS numbers(n)
), chosen AS (
    SELECT *,
        CASE WHEN n < $loaded OR a % 100 < 25 THEN 'c' WHEN a % 100 < 95 THEN 'u' ELSE 'd' END AS op,
        CASE WHEN op = 'c' THEN n ELSE (a // 100 % $loaded)::BIGINT END AS order_id,
        1 + (b % 1000000)::BIGINT AS customer_id,
        1704067200000 + n * 50 AS millis
    FROM drawn
), imaged AS (
    SELECT *, CASE WHEN op != 'd' THEN {
        order_id: order_id,
        customer_id: customer_id,
        status: ['new', 'paid', 'packed', 'shipped', 'delivered'][1 + (b >> 20)::BIGINT % 5],
        amount: ((100 + (b >> 24) % 99900)::BIGINT * 0.01)::VARCHAR,
        country: ['US', 'CA', 'GB', 'DE', 'FR'][1 + (b >> 44)::BIGINT % 5],
        quantity: 1 + (b >> 52)::BIGINT % 9,
        email: 'user' || customer_id || '@example.com',
        note: note,
        created_at: strftime(epoch_ms(1704067200000 + order_id * 50), '%Y-%m-%dT%H:%M:%S.%gZ'),
        updated_at: strftime(epoch_ms(millis), '%Y-%m-%dT%H:%M:%S.%gZ')
    } END AS image
    FROM chosen
)
SELECT
    CASE WHEN op = 'd' THEN {order_id: order_id} END AS before,
    image AS after,
    {connector: 'postgresql', name: 'shop', ts_ms: millis, snapshot: 'false', db: 'shop', schema: 'public',
     'table': 'orders', txId: 1000 + n // 4, lsn: 10000000 + n * 200, xmin: NULL} AS source,
    op,
    millis + 7 AS ts_ms
FROM imaged
"""


@dataclass(frozen=True)
class Step:
    name: str
    events: int
    files: list[Path]


def generate(cache: Path, scale: float, seed: int) -> list[Step]:
    """The steps in order. Files already in the cache are kept, unless this module has changed."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    for stale in cache.glob("input-*"):
        if not stale.name.endswith(version):
            shutil.rmtree(stale)
    folder = cache / f"input-scale{scale:g}-seed{seed}-{version}"
    folder.mkdir(parents=True, exist_ok=True)

    counts = {name: max(1, round(events * scale)) for name, events in EVENTS.items()}
    steps = []
    start = 0
    for name, count in counts.items():
        files = []
        for first in range(start, start + count, EVENTS_PER_FILE):
            file = folder / f"{first:012}-{name}.json"
            if not file.exists():
                end = min(first + EVENTS_PER_FILE, start + count)
                _write(file, {"seed": seed, "first": first, "end": end, "loaded": counts["load"]})
            files.append(file)
        steps.append(Step(name, count, files))
        start += count
    return steps


def _write(file: Path, parameters: dict[str, int]) -> None:
    unfinished = file.with_suffix(".part")
    with duckdb.connect() as db:
        db.execute(f"COPY ({EVENTS_SQL}) TO $file (FORMAT json)", {**parameters, "file": str(unfinished)})
    unfinished.rename(file)
