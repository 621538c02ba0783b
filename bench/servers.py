"""Postgres and MinIO on loopback, each with a folder of its own that goes with it."""

import base64
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import boto3
import psycopg
from botocore.config import Config

from bench.install import need

NOBODY = 65534


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until[T](find: Callable[[], T], what: str, seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)
    return found


class Server:
    stop_signal = signal.SIGKILL

    def __init__(self) -> None:
        self.programs = need("services") / "bin"
        self.folder = Path(tempfile.mkdtemp(prefix="tarn-server-"))
        self.port = free_port()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        command, environment = self._command()
        log = self.folder / "server.log"
        with log.open("ab") as output:
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=output, stderr=output)
        self._process = process
        wait_until(lambda: process.poll() is not None or self._is_ready(), "a server to start")
        if process.poll() is not None:
            raise RuntimeError(f"{command} did not start:\n{log.read_text()[-4000:]}")

    def kill(self) -> None:
        self._end(self.stop_signal)

    def _end(self, how: signal.Signals) -> None:
        if self._process is not None:
            self._process.send_signal(how)
            self._process.wait(timeout=120)
            self._process = None

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        raise NotImplementedError

    def _is_ready(self) -> bool:
        raise NotImplementedError


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # no checkpoint, as in a crash

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.settings = {"wal_level": "logical", "max_replication_slots": 40, "max_wal_senders": 40, **settings}
        self._as_user: list[str | Path] = []
        if os.geteuid() == 0:  # which Postgres refuses
            self._as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            os.chown(self.folder, NOBODY, NOBODY)
            if subprocess.run([*self._as_user, "test", "-x", self.programs / "initdb"], check=False).returncode:
                self.programs = shutil.copytree(self.programs.parent, self.folder / "programs", symlinks=True) / "bin"
        self.data = self.folder / "data"
        self.initialize()

    def initialize(self) -> None:
        """Makes a new cluster in the place of any old one."""
        shutil.rmtree(self.data, ignore_errors=True)
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        command = [*self._as_user, self.programs / "initdb", *options, self.data]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def shut_down(self) -> None:
        self._end(signal.SIGINT)

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> "Database":
        name = f"d{uuid.uuid4().hex[:12]}"
        Database(self, "postgres").execute(f"CREATE DATABASE {name}")
        return Database(self, name)

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", **self.settings}
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [*self._as_user, self.programs / "postgres", "-D", self.data, *options], dict(os.environ)

    def _is_ready(self) -> bool:
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


class Database:
    def __init__(self, server: Postgres, name: str) -> None:
        self.server = server
        self.name = name
        self.url = server.url(name)

    def connect(self) -> psycopg.Connection[tuple[Any, ...]]:
        return psycopg.connect(self.url, autocommit=True)

    def execute(self, *statements: str) -> list[tuple[Any, ...]]:
        """Each is a transaction of its own. Returns the rows of the last."""
        with self.connect() as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def value(self, query: str) -> Any:
        return self.execute(query)[0][0]

    def pgbench(self, *options: str) -> list[str | Path]:
        return [self.server.programs / "pgbench", *options, self.url]


def aws_environment(user: str, password: str) -> dict[str, str]:
    """What a client needs to reach a stand-in for AWS on loopback, and nothing else."""
    return {
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


class Minio(Server):
    KMS_KEY = "lake-key"
    USER = "tarn-test"
    PASSWORD = "tarn-test-password"

    def __init__(self) -> None:
        super().__init__()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.environment = aws_environment(self.USER, self.PASSWORD)
        self.s3 = self.client("s3")

    def client(self, service: str) -> Any:
        return boto3.client(
            service,
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=self.USER,
            aws_secret_access_key=self.PASSWORD,
            config=Config(proxies={}, retries={"max_attempts": 0}, request_checksum_calculation="when_required"),
        )

    def new_bucket(self) -> str:
        name = f"b{uuid.uuid4().hex[:12]}"
        self.s3.create_bucket(Bucket=name)
        return name

    def keys(self, bucket: str, prefix: str = "") -> list[str]:
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        environment = {
            "HOME": str(self.folder),
            "MINIO_ROOT_USER": self.USER,
            "MINIO_ROOT_PASSWORD": self.PASSWORD,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_KMS_SECRET_KEY": f"{self.KMS_KEY}:{base64.b64encode(bytes(range(32))).decode()}",
        }
        return [self.programs / "minio", "server", "--address", f"127.0.0.1:{self.port}", "data"], environment

    def _is_ready(self) -> bool:
        try:
            self.s3.list_buckets()
        except Exception:
            return False
        return True
