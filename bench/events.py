"""Makes Debezium Postgres events of orders, a column at a time. Event n depends on n and its stream alone."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.shape import DECIMAL, INT, LONG, STRING, TIMESTAMP, UUID, Shape, Type

# Event n happens n ticks after the start. So `updated_at` tells a row's event, and `created_at` its key's number.
START_MILLIS = 1_704_067_200_000
TICK_MILLIS = 50

Numbers = NDArray[np.int64]
Pieces = list[Any]  # of a line: constant texts, and Arrow arrays of a text for each event

_STATUSES = ["new", "paid", "packed", "shipped", "delivered"]
_COUNTRIES = ["US", "CA", "GB", "DE", "FR"]
_SOURCE_FIELDS = {
    "connector": "string",
    "name": "string",
    "ts_ms": "int64",
    "snapshot": "string",
    "db": "string",
    "schema": "string",
    "table": "string",
    "txId": "int64",
    "lsn": "int64",
    "xmin": "int64",
}


@dataclass(frozen=True)
class Stream:
    """`loaded` inserts, and then 25% inserts, 70% updates and 5% deletes of the loaded keys."""

    shape: Shape
    seed: int
    loaded: int


class Events:
    """Those of a stream from `first` up to `end`."""

    def __init__(self, stream: Stream, first: int, end: int) -> None:
        self._stream = stream
        self.numbers: Numbers = np.arange(first, end, dtype=np.int64)
        share = np.where(self.numbers < stream.loaded, 0, self._below(100, "op"))
        self._inserts = share < 25
        self.deletes: NDArray[np.bool_] = share >= 95

    @cached_property
    def keys(self) -> Numbers:
        """A key's number is that of the event that inserted it."""
        loaded = self._stream.loaded
        if self._stream.shape.skewed:
            # Zipf's law, with the ranks scattered over the table by a prime.
            ranks = (float(loaded) ** (self._below(1 << 50, "key") / (1 << 50))).astype(np.int64)
            changed = ranks * 1_000_000_007 % loaded
        else:
            changed = self._below(loaded, "key")
        return np.where(self._inserts, self.numbers, changed)

    def json_lines(self) -> memoryview:
        shape = self._stream.shape
        key = self._uuid() if shape.key_type == UUID else [_text(self.keys)]
        before: Pieces = ["null"]
        after = self._image(key)
        if self.deletes.any():
            before = [pc.if_else(self.deletes, _join(['{"order_id":', *key, "}"]), "null")]
            after = [pc.if_else(self.deletes, "null", _join(after))]
        millis = START_MILLIS + self.numbers * TICK_MILLIS
        line = [
            *('{"before":', *before, ',"after":', *after),
            *(',"source":{"connector":"postgresql","name":"shop","ts_ms":', _text(millis)),
            ',"snapshot":"false","db":"shop","schema":"public","table":"orders"',
            *(',"txId":', _text(1000 + self.numbers // 4), ',"lsn":', _text(10_000_000 + self.numbers * 200)),
            *(',"xmin":null},"op":"', pc.take(["u", "c", "d"], self._inserts + 2 * self.deletes)),
            *('","ts_ms":', _text(millis + 7), "}"),
        ]
        if shape.schema_part:
            line = [f'{{"schema":{_schema_part(shape)},"payload":', *line, "}"]
        lines = _join([*line, "\n"])
        return memoryview(lines.buffers()[2])[: pc.sum(pc.binary_length(lines)).as_py()]

    def _image(self, key: Pieces) -> Pieces:
        customer = _text(1 + self._below(1_000_000, "customer_id"))
        cells = {
            "order_id": key,
            "customer_id": [customer],
            "status": self._one_of(_STATUSES, "status"),
            "country": self._one_of(_COUNTRIES, "country"),
            "email": ['"user', customer, '@example.com"'],
            "note": ['"', _rows_as_text(self._digits(self.numbers, "note")), '"'],
            "created_at": _timestamp(self.keys),
            "updated_at": _timestamp(self.numbers),
        }
        image: Pieces = []
        for name, type in self._stream.shape.columns.items():
            image += [f'{"," if image else "{"}"{name}":', *(cells.get(name) or self._any_of(type, name))]
        return [*image, "}"]

    def _any_of(self, type: Type, column: str) -> Pieces:
        if type == DECIMAL:
            cents = _text(100 + self._below(99_900, column))
            return ['"', pc.binary_replace_slice(cents, -2, -2, "."), '"']
        if type == STRING:
            # From ten different values to 100,000, by the column.
            return ['"value-', _text(self._below(10 ** (1 + zlib.crc32(column.encode()) % 5), column)), '"']
        return [_text(1 + self._below({INT: 9, LONG: 1_000_000}[type], column))]

    def _one_of(self, words: list[str], column: str) -> Pieces:
        return ['"', pc.take(words, self._below(len(words), column)), '"']

    def _uuid(self) -> Pieces:
        dashed = np.insert(self._digits(self.keys, "order_id"), [8, 12, 16, 20], ord("-"), axis=1)
        return ['"', _rows_as_text(dashed), '"']

    def _digits(self, numbers: Numbers, purpose: str) -> NDArray[np.uint8]:
        """A row of 32 random hex digits for each number."""
        bits = np.column_stack([self._bits(numbers, purpose + half) for half in "01"])
        return np.frombuffer(bits.tobytes().hex().encode(), np.uint8).reshape(-1, 32)

    def _below(self, limit: int, purpose: str) -> Numbers:
        return (self._bits(self.numbers, purpose) % np.uint64(limit)).astype(np.int64)

    def _bits(self, numbers: Numbers, purpose: str) -> NDArray[np.uint64]:
        """SplitMix64, at a place in its sequence that the seed and the purpose choose."""
        start = zlib.crc32(f"{self._stream.seed} {purpose}".encode()) << 32
        bits = (numbers.view(np.uint64) + np.uint64(start)) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return bits ^ (bits >> np.uint64(31))


def _text(numbers: Numbers) -> Any:
    return pa.array(numbers).cast(pa.string())


def _rows_as_text(rows: NDArray[np.uint8]) -> Any:
    count, width = rows.shape
    offsets = np.arange(count + 1, dtype=np.int32) * width
    return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(rows.tobytes()))


def _timestamp(numbers: Numbers) -> Pieces:
    spaced = pa.array(START_MILLIS + numbers * TICK_MILLIS, pa.timestamp("ms")).cast(pa.string())
    return ['"', pc.binary_replace_slice(spaced, 10, 11, "T"), 'Z"']


def _join(pieces: Pieces) -> Any:
    # Each piece costs a copy for each event, so neighbouring constants become one.
    fewer: Pieces = []
    for piece in pieces:
        if fewer and isinstance(piece, str) and isinstance(fewer[-1], str):
            fewer[-1] += piece
        else:
            fewer.append(piece)
    return pc.binary_join_element_wise(*fewer, "")


def _schema_part(shape: Shape) -> str:
    def field(name: str, type: str, /, **more: object) -> dict[str, object]:
        return {"type": type, "optional": True, **more, "field": name}

    zoned = {"name": "io.debezium.time.ZonedTimestamp", "version": 1}
    columns = [
        field(name, type.connect, **(zoned if type == TIMESTAMP else {})) for name, type in shape.columns.items()
    ]
    source = [field(name, type) for name, type in _SOURCE_FIELDS.items()]
    envelope = [
        field("before", "struct", fields=columns, name="shop.public.orders.Value"),
        field("after", "struct", fields=columns, name="shop.public.orders.Value"),
        field("source", "struct", fields=source, name="io.debezium.connector.postgresql.Source"),
        field("op", "string"),
        field("ts_ms", "int64"),
    ]
    schema = {"type": "struct", "fields": envelope, "optional": False, "name": "shop.public.orders.Envelope"}
    return json.dumps(schema, separators=(",", ":"))
