from typing import Any


def record(name: str, /, **fields: Any) -> dict[str, Any]:
    """An Avro schema."""
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}
