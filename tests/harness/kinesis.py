"""Kinesis on loopback, as moto imitates it."""

import json
import uuid
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError

from bench.servers import Server


class Kinesis(Server):
    """It holds its streams in memory, so they do not outlive `kill()`."""

    USER = "tarn-test"
    PASSWORD = "tarn-test-password"

    def __init__(self) -> None:
        super().__init__()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": self.USER,
            "AWS_SECRET_ACCESS_KEY": self.PASSWORD,
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        self.client = boto3.client(
            "kinesis",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=self.USER,
            aws_secret_access_key=self.PASSWORD,
            config=Config(proxies={}, retries={"max_attempts": 0}),
        )

    def new_stream(self, shards: int = 1) -> str:
        name = f"s{uuid.uuid4().hex[:12]}"
        self.client.create_stream(StreamName=name, ShardCount=shards)
        return name

    def send(self, stream: str, *values: Any, key: str = "k") -> None:
        for value in values:
            data = value if isinstance(value, bytes | str) else json.dumps(value)
            self.client.put_record(StreamName=stream, Data=data, PartitionKey=key)

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        # Through its Python: the script's first line would look for one on PATH if the clone's path is long.
        server: list[str | Path] = [self.programs / "python", self.programs / "moto_server"]
        return [*server, "-H", "127.0.0.1", "-p", str(self.port)], {"HOME": str(self.folder), **self.environment}

    def _is_ready(self) -> bool:
        try:
            self.client.list_streams()
        except BotoCoreError:
            return False
        return True
