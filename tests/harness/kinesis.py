"""Kinesis on loopback, as moto imitates it."""

import json
import uuid
from typing import Any

from harness.moto_server import Moto


class Kinesis(Moto):
    """It holds its streams in memory, so they do not outlive `kill()`."""

    def __init__(self) -> None:
        super().__init__("kinesis", probe="list_streams")

    def new_stream(self, shards: int = 1) -> str:
        name = f"s{uuid.uuid4().hex[:12]}"
        self.client.create_stream(StreamName=name, ShardCount=shards)
        return name

    def send(self, stream: str, *values: Any, key: str = "k") -> None:
        for value in values:
            data = value if isinstance(value, bytes | str) else json.dumps(value)
            self.client.put_record(StreamName=stream, Data=data, PartitionKey=key)
