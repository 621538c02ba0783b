"""`tarn serve` as a catalog and a SQL endpoint: loadTable under wrk, many committers, and the price of a policy."""

import json
import re
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog as RestClient
from pyiceberg.exceptions import CommitFailedException

from bench import pgbench
from bench.install import need
from bench.options import Options
from bench.peers.rest_catalog import RestCatalog
from bench.project import Project
from bench.report import Report
from bench.servers import Minio, Postgres
from bench.workload import LOAD_EVENTS, Step, Workload

COMMITTERS = 32
COMMITS_EACH = 20
TRICKLES = 9
WRK_SECONDS = 10
ORDERS = "/v1/namespaces/silver/tables/orders"
SERVER = {"limits": {"requests_per_second": 1_000_000}}

ROWS = "country <> 'US'"
POLICY = {
    "roles": {
        "whole": {"read": ["*"], "write": ["marts.*"], "max_memory": "2GB"},
        "masked": {
            "read": ["*"],
            "masks": [{"column": "silver.orders.email", "with": "right(value, 12)"}],
            "row_filters": {"silver.orders": ROWS},
            "copies": True,
            "max_memory": "2GB",
        },
    }
}
TOTALS = "SELECT country, sum(amount) AS amount, max(email) AS email FROM {} GROUP BY 1 ORDER BY 1"


class Served:
    def __init__(self, url: str, secrets: dict[str, str]) -> None:
        self.url = url
        self.secrets = secrets

    def call(self, role: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {self.secrets[role]}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, None if body is None else json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)


@contextmanager
def _serve(options: Options, folder: Path, steps: list[Step], **settings: object) -> Iterator[Served]:
    project = Project(options.tarn, folder, **{key: json.dumps(value) for key, value in settings.items()})
    project.write_orders_table("orders")
    (folder / "policies.yml").write_text(json.dumps(POLICY))
    for step in steps:
        step.link_into(project.landing())
        project.tarn("run")
    secrets = {
        role: project.tarn("credential", "create", role, "--role", role).output.strip() for role in POLICY["roles"]
    }
    with subprocess.Popen(project.command("serve", "--listen", "127.0.0.1:0"), stdout=subprocess.PIPE) as tarn:
        try:
            assert tarn.stdout is not None
            yield Served(tarn.stdout.readline().split()[-1].decode(), secrets)
        finally:
            tarn.terminate()


def _wrk(options: Options, url: str, secret: str = "none") -> tuple[float, float]:
    """Requests a second, and their 99th percentile in milliseconds. The first round only warms the server."""
    command: list[str | Path] = [need("wrk") / "bin/wrk", "--threads=1", "--connections=16", "--latency"]
    command += [f"--duration={options.scaled(WRK_SECONDS)}", f"--header=Authorization: Bearer {secret}", url]
    rates, tails = [], []
    for _ in range(options.rounds + 1):
        output = subprocess.check_output(command, text=True)
        if "Non-2xx" in output or "Socket errors" in output:
            raise RuntimeError(f"some requests failed:\n{output}")
        [rate] = re.findall(r"Requests/sec:\s*([\d.]+)", output)
        [(tail, unit)] = re.findall(r"99%\s*([\d.]+)(us|ms|s)", output)
        rates.append(float(rate))
        tails.append(float(tail) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit])
    return statistics.median(rates[1:]), statistics.median(tails[1:])


def _load_table(options: Options, report: Report, label: str, served: Served, role: str) -> float:
    size = len(json.dumps(served.call(role, ORDERS), separators=(",", ":")))
    rate, tail = _wrk(options, served.url + ORDERS, served.secrets[role])
    report.figure(f"loadTable, {label}: KB", size / 1e3)
    report.figure(f"loadTable, {label}: a second", round(rate), at_least=5000)
    report.figure(f"loadTable, {label}: 99th percentile, ms", tail, at_most=10)
    return rate


def _reference_rate(options: Options, metadata_location: str) -> float:
    with RestCatalog(is_measured=True) as reference:
        reference.demand("POST", "/v1/namespaces", {"namespace": ["silver"]})
        table = {"name": "orders", "metadata-location": metadata_location}
        reference.demand("POST", "/v1/namespaces/silver/register", table)
        return _wrk(options, reference.url + ORDERS)[0]


def _commit_at_once(options: Options, report: Report, served: Served) -> None:
    """Changes of properties need not conflict, and appends do. It stops if any is lost."""
    catalog = RestClient("bench", uri=served.url, token=served.secrets["whole"])
    catalog.create_namespace("marts")
    catalog.create_table("marts.busy", pa.schema({"n": pa.int64()}))
    keys = {f"key{n}": "set" for n in range(COMMITTERS * options.scaled(COMMITS_EACH))}

    def set_property(key: str) -> None:
        update = {"action": "set-properties", "updates": {key: keys[key]}}
        served.call("whole", "/v1/namespaces/marts/tables/busy", {"updates": [update]})

    def append(n: int) -> None:
        while True:
            with suppress(CommitFailedException):
                catalog.load_table("marts.busy").append(pa.table({"n": [n]}))
                return

    with ThreadPoolExecutor(COMMITTERS) as pool:
        started = time.perf_counter()
        list(pool.map(set_property, keys))
        report.figure(f"commits a second, by {COMMITTERS} at once", round(len(keys) / (time.perf_counter() - started)))
        appends = options.scaled(COMMITTERS, at_least=2)
        list(pool.map(append, range(appends)))
    table = catalog.load_table("marts.busy")
    if sorted(table.scan().to_arrow()["n"].to_pylist()) != list(range(appends)) or keys.keys() - table.properties:
        raise RuntimeError("a commit that was acknowledged is lost")


def _query_under_policy(options: Options, report: Report, served: Served) -> None:
    by_hand = f"(SELECT * REPLACE (right(email, 12) AS email) FROM silver.orders WHERE {ROWS})"
    queries = {"masked": TOTALS.format("silver.orders"), "whole": TOTALS.format(by_hand)}
    seconds: dict[str, list[float]] = {role: [] for role in queries}
    answers = []
    for role in [*queries] * options.rounds * 3:
        started = time.perf_counter()
        answers.append(served.call(role, "/api/sql", {"sql": queries[role]}))
        seconds[role].append(time.perf_counter() - started)
    if any(answer != answers[0] for answer in answers):
        raise RuntimeError("the policy and the same rules by hand give different rows")
    masked, whole = (statistics.median(seconds[role]) for role in queries)
    report.figure("a query under a policy, s", masked)
    report.figure("under a policy / its rules by hand", masked / whole)


def run(options: Options) -> Report:
    workload = Workload(options, options.scaled(LOAD_EVENTS))
    steps = [workload.load(), *(workload.trickle() for _ in range(TRICKLES))]
    report = Report()
    with options.scratch() as folder, _serve(options, folder, steps, server=SERVER) as served:
        rate = _load_table(options, report, "SQLite", served, "whole")
        reference = _reference_rate(options, served.call("whole", ORDERS)["metadata-location"])
        report.figure("tarn / the reference server", rate / reference)
        _load_table(options, report, "a policy copy", served, "masked")
        _query_under_policy(options, report, served)
        _commit_at_once(options, report, served)
    with Postgres() as postgres, Minio() as minio, options.scratch() as folder:
        settings = pgbench.production(minio, postgres.new_database())
        with _serve(options, folder, steps, server=SERVER | {"sts": {}}, **settings) as served:
            _load_table(options, report, "Postgres and STS", served, "whole")
    return report
