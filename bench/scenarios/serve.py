"""`tarn serve` under a steady pgbench load, with the lake on MinIO: how long a change takes to show in silver."""

import bisect
import json
import re
import signal
import statistics
import subprocess
import threading
import time
from collections import defaultdict
from pathlib import Path

from bench import pgbench
from bench.options import Options
from bench.report import Report
from bench.servers import Database, Minio, Postgres, wait_until

SECONDS = 20 * 60
BRANCHES = 10
TRANSACTIONS_PER_SECOND = 500


class Reader(threading.Thread):
    """Looks at the catalog as any engine would, and notes when it first sees each state of silver."""

    def __init__(self, catalog: Database, minio: Minio, pid: int) -> None:
        super().__init__()
        self.done = threading.Event()
        self.sightings: dict[str, list[tuple[int, float]]] = defaultdict(list)  # bronze's events merged, and when
        self.resident_mb: list[float] = []
        self._catalog, self._minio, self._status = catalog, minio, Path(f"/proc/{pid}/status")

    def run(self) -> None:
        seen: set[tuple[str, str]] = set()
        pointers = "SELECT table_name, metadata_location FROM iceberg_tables WHERE table_namespace = 'silver'"
        with self._catalog.connect() as connection:
            while not self.done.wait(0.1):
                self.resident_mb.append(int(re.findall(r"VmRSS:\s*(\d+)", self._status.read_text())[0]) * 1024 / 1e6)
                found, now = connection.execute(pointers).fetchall(), time.time()
                for table, location in set(found) - seen:
                    bucket, key = location.removeprefix("s3://").split("/", 1)
                    metadata = json.load(self._minio.s3.get_object(Bucket=bucket, Key=key)["Body"])
                    self.sightings[table].append(
                        (int(metadata["properties"].get("tarn.progress.bronze-events", 0)), now)
                    )
                seen = set(found)

    def events_seen(self, table: str) -> int:
        return self.sightings[table][-1][0] if self.sightings[table] else 0


def _delays(project: pgbench.Follower, reader: Reader) -> list[float]:
    delays = []
    for table, sightings in reader.sightings.items():
        numbered = f"SELECT row_number() OVER (ORDER BY _position) AS n, _op, _event_time FROM bronze.{table}"
        for event in project.rows(f"SELECT n, epoch(_event_time) AS committed FROM ({numbered}) WHERE _op <> 'r'"):
            delays.append(sightings[bisect.bisect_left(sightings, (event["n"], 0.0))][1] - event["committed"])
    return delays


def run(options: Options) -> Report:
    seconds = options.scaled(SECONDS, at_least=2)
    with Postgres() as source, Postgres() as shared, Minio() as minio, options.scratch() as folder:
        database, catalog = pgbench.initialize(source, options.scaled(BRANCHES)), shared.new_database()
        project = pgbench.Follower(options.tarn, folder, database, **pgbench.production(minio, catalog))
        project.tarn("run")
        with subprocess.Popen(project.command("serve", "--listen", "127.0.0.1:0"), stdout=subprocess.DEVNULL) as tarn:
            reader = Reader(catalog, minio, tarn.pid)
            try:
                reader.start()
                pgbench.transact(database, "--client=4", f"--rate={TRANSACTIONS_PER_SECOND}", f"--time={seconds}")
                transactions = database.value("SELECT count(*) FROM pgbench_history")
                for table in pgbench.KEYS:
                    rows = 0 if table == "history" else database.value(f"SELECT count(*) FROM pgbench_{table}")
                    wait_until(lambda: reader.events_seen(table) == rows + transactions, "the last changes")  # noqa: B023
            finally:
                reader.done.set()
                reader.join()
                tarn.send_signal(signal.SIGTERM)
        project.require_rows_of_source()
        delays = _delays(project, reader)

    report = Report()
    report.figure(f"transactions a second, for {seconds} s", round(transactions / seconds))
    report.figure("commit to silver, median, s", statistics.median(delays))
    report.figure("commit to silver, 99th percentile, s", statistics.quantiles(delays, n=100)[-1], at_most=5)
    report.figure("commit to silver, longest, s", max(delays))
    quarter = len(reader.resident_mb) // 4
    second, last = (statistics.median(reader.resident_mb[n * quarter : (n + 1) * quarter]) for n in (1, 3))
    report.figure("resident MB, second quarter", second)
    report.figure("resident MB, last quarter", last)
    report.figure("last / second", last / second, at_most=1.1)
    return report
