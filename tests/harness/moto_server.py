"""One AWS service on loopback, as moto imitates it once moto_launcher.py has mended it."""

from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError

from bench.servers import Minio, Server, aws_environment


class Moto(Server):
    USER = Minio.USER
    PASSWORD = Minio.PASSWORD

    def __init__(self, service: str, probe: str) -> None:
        """`probe` names a call of the service that takes no arguments."""
        super().__init__()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.environment = aws_environment(self.USER, self.PASSWORD)
        self.client = boto3.client(
            service,
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=self.USER,
            aws_secret_access_key=self.PASSWORD,
            config=Config(proxies={}, retries={"max_attempts": 0}),
        )
        self._probe = getattr(self.client, probe)

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        # -P keeps the harness's modules from hiding libraries of the same name.
        server: list[str | Path] = [self.programs / "python", "-P", Path(__file__).with_name("moto_launcher.py")]
        return [*server, "-H", "127.0.0.1", "-p", str(self.port)], {"HOME": str(self.folder), **self.environment}

    def _is_ready(self) -> bool:
        try:
            self._probe()
        except BotoCoreError:
            return False
        return True
