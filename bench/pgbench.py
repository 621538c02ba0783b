"""pgbench's tables in a new database, and a project that follows them."""

import json
import os
import subprocess
import uuid
from pathlib import Path

from bench.project import Project
from bench.servers import Database, Minio, Postgres

KEYS = {"accounts": ["aid"], "branches": ["bid"], "history": [], "tellers": ["tid"]}
ACCOUNTS_PER_BRANCH = 100_000


def initialize(server: Postgres, branches: int) -> Database:
    database = server.new_database()
    subprocess.run(database.pgbench("--initialize", f"--scale={branches}"), check=True, capture_output=True)
    database.execute("ALTER TABLE pgbench_history REPLICA IDENTITY FULL", "CHECKPOINT")
    return database


def transact(database: Database, *options: str) -> None:
    command = database.pgbench("--no-vacuum", "--protocol=prepared", *options)
    subprocess.run(command, check=True, capture_output=True)


class Follower(Project):
    def __init__(self, binary: Path, folder: Path, database: Database, **settings: object) -> None:
        self.database = database
        self.slot = f"s{uuid.uuid4().hex}"
        source = {"type": "postgres", "url": database.url, "slot": self.slot, "publication": "bench"}
        spelled = {key: json.dumps(value) for key, value in {"sources": {"db": source}, **settings}.items()}
        super().__init__(binary, folder, **spelled)
        for name, key in KEYS.items():
            self.write_table(name, source={"from": "db", "table": f"pgbench_{name}"}, key=key or None)

    def require_rows_of_source(self) -> None:
        self.tarn("run")
        self.tarn("check", "--reconcile")


def production(minio: Minio, catalog: Database, endpoint: str = "") -> dict[str, object]:
    """The settings of a lake on MinIO with its catalog in Postgres."""
    os.environ |= minio.environment
    return {
        "warehouse": f"s3://{minio.new_bucket()}",
        "storage": {"endpoint": endpoint or minio.endpoint},
        "catalog": {"type": "postgres", "url": catalog.url},
    }
