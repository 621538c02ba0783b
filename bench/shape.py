"""The orders table, and the variations of it and of its events that scenarios use."""

from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple


class Type(NamedTuple):
    """A column type, as each program names it."""

    iceberg: str
    duckdb: str
    spark: str
    trino: str
    connect: str  # in Debezium's schema part


LONG = Type("long", "BIGINT", "BIGINT", "bigint", "int64")
INT = Type("int", "INTEGER", "INT", "integer", "int32")
STRING = Type("string", "VARCHAR", "STRING", "varchar", "string")
UUID = Type("uuid", "UUID", "STRING", "uuid", "string")
DECIMAL = Type("decimal(10,2)", "DECIMAL(10,2)", "DECIMAL(10,2)", "decimal(10,2)", "string")
TIMESTAMP = Type("timestamptz", "TIMESTAMPTZ", "TIMESTAMP", "timestamp(6) with time zone", "string")


@dataclass(frozen=True)
class Shape:
    name: str
    key_type: Type = LONG
    more_columns: int = 0
    schema_part: bool = False
    skewed: bool = False

    @property
    def columns(self) -> dict[str, Type]:
        more = islice(cycle([LONG, STRING, INT, DECIMAL, STRING]), self.more_columns)
        return {
            "order_id": self.key_type,
            "customer_id": LONG,
            "status": STRING,
            "amount": DECIMAL,
            "country": STRING,
            "quantity": INT,
            "email": STRING,
            "note": STRING,
            "created_at": TIMESTAMP,
            "updated_at": TIMESTAMP,
            **{f"field_{number}": type for number, type in enumerate(more)},
        }

    @property
    def column_names(self) -> str:
        return ", ".join(self.columns)


ORDERS = Shape("orders")
UUID_KEYS = Shape("uuid", key_type=UUID)
SCHEMA_PART = Shape("schema", schema_part=True)
WIDE = Shape("wide", more_columns=90)
SKEWED = Shape("skewed", skewed=True)
SHAPES = {shape.name: shape for shape in (ORDERS, UUID_KEYS, SCHEMA_PART, WIDE, SKEWED)}
